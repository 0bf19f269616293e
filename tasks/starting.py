"""Starts the flows that are due, through Prefect's automations and deployments."""

from collections.abc import Callable
from datetime import timedelta
from uuid import UUID

from prefect.client.orchestration import get_client
from prefect.deployments import run_deployment
from prefect.events import Event
from prefect.exceptions import ObjectNotFound

from citriage.hosting import duties
from citriage.hosting.docket import Incident
from citriage.hosting.hosted import Hosted
from citriage.hosting.targets import parse_target
from citriage.state.approvals import Approval

Start = Callable[[Incident], object]

# prefect.yaml has a trigger for each.
INCIDENT_DUE = "citriage.incident.due"
PULL_CHANGED = "citriage.pull-request.changed"


def emit(name: str, repository: str, **payload: str) -> None:
    """Not by `emit_event`, which sends later and tells of no failure."""
    resource = {
        "prefect.resource.id": f"citriage.repository.{repository}",
        "prefect.resource.name": repository,
    }
    event = Event.model_validate({"event": name, "resource": resource, "payload": payload})
    with get_client(sync_client=True) as client:
        client.request("POST", "/events", json=[event.model_dump(mode="json")])


def announce(incident: Incident) -> None:
    emit(INCIDENT_DUE, incident.run.repository_name.lower(), target=incident.run.target)


def start_due(hosted: Hosted, start: Start = announce, patience: timedelta = duties.CLAIM) -> None:
    """What could not be started is due again at once."""
    due = duties.claim_due(hosted, patience=patience)
    try:
        while due:
            start(due[-1])
            due.pop()
    finally:
        for incident in due:
            hosted.note(incident, claimed=None)


def needs_new_run(approval: Approval) -> bool:
    """Of one that no process waits for. An incident's flow is left to `start_due`."""
    continuation = approval.request.continuation
    is_incident = continuation.flow == "triage" and parse_target(continuation.parameters["target"])
    return bool(approval.outcome) and not is_incident and not _was_heard(approval)


def _was_heard(approval: Approval) -> bool:
    """A flow that got its answer closes the approval only when it ends."""
    if not approval.paused_run:
        return False
    with get_client(sync_client=True) as client:
        try:
            state = client.read_flow_run(UUID(approval.paused_run)).state
        except ObjectNotFound:
            return False
    return bool(approval.decision and state and state.is_completed())


def carry_on(approval: Approval) -> None:
    """One run for an answer, however often this is called."""
    request = approval.request
    run_deployment(
        f"{request.continuation.flow}/by-hand",
        parameters=request.continuation.parameters | {"wait_for_approval": False},
        idempotency_key=f"{request.id} {request.expires.isoformat()}",
        as_subflow=False,
        timeout=0,
    )
