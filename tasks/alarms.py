"""Tells a person that citriage itself has broken."""

from contextlib import suppress
from datetime import UTC, datetime
from uuid import UUID

from prefect import task
from prefect.client.orchestration import get_client
from prefect.settings import get_current_settings

from citriage.blocks import slack
from citriage.chat import layout
from citriage.errors import InputError, ServiceError, StateError
from citriage.frozen import Frozen
from citriage.hosting.alerts import NO_ISSUES
from citriage.hosting.host import Refused
from citriage.hosting.model import Topic
from citriage.hosting.targets import parse_target
from citriage.logs.fingerprints import fingerprint
from citriage.logs.redact import redact
from citriage.operator import Operator, load_operator
from citriage.progress import say
from citriage.state.effects import Effects
from citriage.state.sketch import Memory
from citriage.state.store import Store
from citriage.text import fenced, markdown

from .github import open_hosted
from .kit import NODE, publish_artifact


class Breakdown(Frozen):
    title: str
    error: str
    place: str
    """Where the operator can read of it."""
    links: dict[str, str] = {}
    repository: str | None = None

    @property
    def topic(self) -> Topic:
        """The same for all of a day's breakdowns, so that a bad night is one alert."""
        return Topic(name=f"breakdown {datetime.now(UTC):%F}")

    @property
    def kind(self) -> str:
        """The same for the same error, which the thread then tells of once."""
        return fingerprint(f"{self.title} {self.error}")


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
        title=f"A run of citriage has {(run.state.name or 'failed').lower()}: {flow}",
        error=redact(run.state.message or "Prefect gives no reason."),
        place=f"Prefect, in the flow run `{run.id}`",
        links={redact(run.name): f"{get_current_settings().ui_url}/runs/flow-run/{run.id}"},
        repository=repository,
    )


@task(**NODE)
def raise_alarm(store: Store, breakdown: Breakdown) -> None:
    publish_artifact("breakdown", markdown(breakdown.title), fenced(breakdown.error))
    tell(store, breakdown)


def tell(store: Store, breakdown: Breakdown) -> None:
    """It needs neither the state nor the operator's file, since either may be the very thing that is broken."""
    operator = Operator()
    with suppress(InputError):
        operator = load_operator()
    try:
        _post(store, operator, breakdown)
    except StateError:  # an earlier post is still found, by asking the service
        _post(Store(Memory()), operator, breakdown)


def _post(store: Store, operator: Operator, breakdown: Breakdown) -> None:
    with store.lock(breakdown.topic.name):
        try:
            _in_slack(store, operator.slack.alerts, breakdown)
        except ServiceError as fault:
            say("alarm", str(fault))
            _in_issue(store, operator, breakdown)


def _in_slack(store: Store, name: str, breakdown: Breakdown) -> None:
    effects = Effects(store)
    channel = slack.open_channel(name, effects)
    details = layout.code(breakdown.error), layout.links(breakdown.links)
    channel.post(breakdown.topic, layout.message(breakdown.title, *details))
    if not effects.writes:
        channel.reply(breakdown.topic, breakdown.kind, f"{breakdown.title}. {breakdown.error}")


def _in_issue(store: Store, operator: Operator, breakdown: Breakdown) -> None:
    """Without the error: it may tell of this machine or of another repository, and issues can be public."""
    told = f"daily/{datetime.now(UTC):%F}/breakdown"
    writable = [name for name, settings in operator.repositories.items() if settings.allows("comment")]
    body = f"Whoever operates citriage can read why in {breakdown.place}."
    for name in sorted(writable, key=lambda name: name != breakdown.repository):
        if store.read(told, bool):
            return
        try:
            open_hosted(store, name, operator=operator).desk.issue(breakdown.topic, breakdown.title, body)
            store.write(told, True)
        except Refused as refusal:
            if refusal.status not in NO_ISSUES:
                raise
