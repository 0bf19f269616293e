"""Joins a hosted repository to its credentials, its operator's settings and its alerts."""

from citriage.blocks import github, slack
from citriage.chat.alerts import SlackAlerts
from citriage.hosting.alerts import IssueAlerts
from citriage.hosting.desk import Desk
from citriage.hosting.hosted import Hosted
from citriage.operator import Mode, Operator, operator_for
from citriage.state.effects import Effects
from citriage.state.store import Store


def open_hosted(
    store: Store,
    repository: str,
    *,
    operator: Operator | None = None,
    mode: Mode | None = None,
    dry_run: bool = False,
    named_host: str | None = None,
) -> Hosted:
    """Raises `Unlisted` before any request is made."""
    operator = operator or operator_for(repository, mode)
    settings, effects = operator.settings(repository), Effects(store, dry_run=dry_run)
    host = github.open_host(store, repository, named_host)
    channel, issues = (
        slack.open_channel(operator.slack.alerts, effects),
        IssueAlerts(Desk(host, settings, effects)),
    )
    alerts = SlackAlerts(channel, effects.store, issues, has_approvers=bool(operator.slack.approvers))
    return Hosted(host, operator, effects, alerts)
