"""The nodes of the flows that run by the clock."""

import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from prefect import task
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import DeploymentFilter, DeploymentFilterTags, FlowRunFilter
from prefect.exceptions import ObjectNotFound

from citriage.blocks import slack
from citriage.chat.model import NoChat
from citriage.errors import CitriageError
from citriage.frozen import Frozen
from citriage.hosting.chronicle import happenings
from citriage.hosting.model import Topic
from citriage.hosting.visiting import visit
from citriage.logs.redact import redact
from citriage.operator import Operator
from citriage.progress import say
from citriage.state.effects import Effects
from citriage.state.retention import forget_old_records
from citriage.state.store import Store
from citriage.text import counted, markdown
from citriage.unattended.summary import Summary, summarise

from .github import open_hosted
from .kit import NODE, publish_artifact
from .starting import Start, start_due

DAYS_OF_RUNS_KEPT = 90


class Standing(Frozen):
    """Of one repository, after a visit."""

    repository: str
    incidents: tuple[str, ...] = ()
    """Those that are open, each as markdown."""
    fault: str = ""


class Round:
    __slots__ = ("look_back", "operator", "start", "store")  # so that Prefect looks into none of it

    def __init__(self, store: Store, operator: Operator, start: Start, look_back: timedelta | None) -> None:
        self.store, self.operator, self.start, self.look_back = store, operator, start, look_back


@task(task_run_name="visit {repository}", **NODE)
def visit_repository(round_: Round, repository: str) -> Standing:
    """A fault here holds up no other repository, nor the incidents that were found before it."""
    try:
        hosted = open_hosted(round_.store, repository, operator=round_.operator)
        try:
            seen = visit(hosted, look_back=round_.look_back)
        finally:
            start_due(hosted, round_.start)
    except CitriageError as fault:
        return Standing(repository=repository, fault=redact(str(fault)))
    lines = [f"[{markdown(f'{each.place}: {each.name}')}]({each.latest.link})" for each in seen.incidents]
    return Standing(repository=repository, incidents=tuple(lines))


def record_round(standings: list[Standing]) -> str:
    """Returns its headline."""
    incidents = sum(len(standing.incidents) for standing in standings)
    faults = [f"{standing.repository}: {standing.fault}" for standing in standings if standing.fault]
    news = f"{counted(incidents, 'incident')} open" if incidents else "All green"
    headline = f"Could not visit {'; '.join(faults[:3])}" if faults else news
    rows = [
        f"| {markdown(each.repository)} | {markdown(each.fault) or ' · '.join(each.incidents) or 'all green'} |"
        for each in standings
    ]
    publish_artifact(
        "ci-standing", markdown(headline), "\n".join(["| repository | standing |", "| --- | --- |", *rows])
    )
    return headline


@task(**NODE)
def forget_the_past() -> None:
    """Of Prefect's runs, only our deployments' and their subflows: the server may hold other people's too."""
    forget_old_records(sample=sys.maxsize)
    oldest = datetime.now(UTC) - timedelta(days=DAYS_OF_RUNS_KEPT)
    with get_client(sync_client=True) as client:
        tagged = client.read_deployments(
            deployment_filter=DeploymentFilter(tags=DeploymentFilterTags(all_=["citriage"]))
        )
    if ours := [each.id for each in tagged if (each.entrypoint or "").startswith("citriage.flows.")]:
        _forget_runs({"deployment_id": {"any_": ours}, "end_time": {"before_": oldest}})


def _forget_runs(criteria: dict[str, object]) -> None:
    with get_client(sync_client=True) as client:
        while runs := client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(criteria)):
            _forget_runs({"parent_flow_run_id": {"any_": [run.id for run in runs]}})
            for run in runs:
                with suppress(ObjectNotFound):
                    client.delete_flow_run(run.id)


@task(**NODE)
def draw_summary(store: Store, operator: Operator, days: float) -> Summary:
    now = datetime.now(UTC)
    since = now - timedelta(days=days)
    dockets = (open_hosted(store, name, operator=operator).docket() for name in operator.repositories)
    still_open = sum(len(docket.incidents) for docket in dockets)
    return summarise(f"CI health, {since:%F} to {now:%F}", list(happenings(store, since)), still_open)


@task(**NODE)
def post_summary(store: Store, channel: str, summary: Summary) -> None:
    publish_artifact("ci-health", summary.title, summary.as_page())
    try:
        slack.open_channel(channel, Effects(store)).post(Topic(name=summary.title), summary.as_message())
    except NoChat:
        say("summary", "Slack is not set up, so the summary is only in the artifact ci-health")
