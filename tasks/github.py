"""Joins a hosted repository to its credentials, its operator's settings and its alerts."""

from citriage.blocks import github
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
    operator.settings(repository)
    return Hosted(github.open_host(store, repository, named_host), operator, Effects(store, dry_run=dry_run))
