"""Tells a person that a run of citriage's own has broken."""

from contextlib import suppress
from datetime import UTC, datetime
from uuid import UUID

from prefect import task
from prefect.client.orchestration import get_client
from prefect.settings import get_current_settings

from citriage.blocks import slack
from citriage.chat import layout
from citriage.errors import InputError, ServiceError
from citriage.frozen import Frozen
from citriage.hosting.alerts import NO_ISSUES
from citriage.hosting.host import Refused
from citriage.hosting.model import Topic
from citriage.hosting.targets import parse_target
from citriage.logs.fingerprints import fingerprint
from citriage.logs.redact import redact
from citriage.operator import Operator
from citriage.progress import say
from citriage.state.effects import Effects
from citriage.state.store import Store
from citriage.text import fenced, markdown

from .github import open_hosted
from .kit import NODE, publish_artifact


class Breakdown(Frozen):
    topic: Topic
    """The same for all of a flow's breakdowns in a day, so that a bad night is one alert."""
    run: str
    title: str
    reason: str
    kind: str
    """The same for the same error, which the thread then tells of once."""
    link: str
    repository: str | None


@task(**NODE)
def read_breakdown(run_id: UUID) -> Breakdown | None:
    """None for a subflow, which its parent answers for."""
    with get_client(sync_client=True) as client:
        run = client.read_flow_run(run_id)
        flow = client.read_flow(run.flow_id).name
    if run.parent_task_run_id or not run.state:
        return None
    repository = None
    with suppress(InputError):
        target = parse_target(str(run.parameters.get("target", "")))
        repository = target.repository if target else None
    return Breakdown(
        topic=Topic(name=f"breakdown {flow} {datetime.now(UTC):%F}"),
        run=str(run.id),
        title=f"A run of citriage has {(run.state.name or 'failed').lower()}: {flow}",
        reason=redact(f"{run.name}: {run.state.message or 'Prefect gives no reason.'}"),
        kind=fingerprint(run.state.message or ""),
        link=f"{get_current_settings().ui_url}/runs/flow-run/{run.id}",
        repository=repository,
    )


@task(**NODE)
def raise_alarm(store: Store, operator: Operator, breakdown: Breakdown) -> None:
    publish_artifact("breakdown", markdown(breakdown.title), fenced(breakdown.reason))
    try:
        _in_slack(store, operator.slack.alerts, breakdown)
    except ServiceError as fault:
        say("alarm", str(fault))
        _in_issue(store, operator, breakdown)


def _in_slack(store: Store, name: str, breakdown: Breakdown) -> None:
    channel = slack.open_channel(name, Effects(store))
    with store.lock(breakdown.topic.name):
        if channel.has_posted(breakdown.topic):
            channel.reply(breakdown.topic, breakdown.kind, f"Again. {breakdown.reason}")
        else:
            details = layout.code(breakdown.reason), layout.links({"The run, in Prefect": breakdown.link})
            channel.post(breakdown.topic, layout.message(breakdown.title, *details))


def _in_issue(store: Store, operator: Operator, breakdown: Breakdown) -> None:
    """Without the reason: it may tell of this machine or of another repository, and issues can be public."""
    writable = [name for name, settings in operator.repositories.items() if settings.allows("comment")]
    body = f"Whoever operates citriage can read why in Prefect, in the flow run `{breakdown.run}`."
    for name in sorted(writable, key=lambda name: name != breakdown.repository):
        desk = open_hosted(store, name, operator=operator).desk
        try:
            if not desk.known_issue(breakdown.topic):
                desk.issue(breakdown.topic, breakdown.title, body)
            return
        except Refused as refusal:
            if refusal.status not in NO_ISSUES:
                raise
