"""Asks a person. Every flow does it here, after its fan-out and outside any lock."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from datetime import UTC, datetime
from uuid import UUID

from prefect import flow
from prefect.client.orchestration import get_client
from prefect.exceptions import FlowPauseTimeout, ObjectNotFound
from prefect.flow_runs import pause_flow_run, resume_flow_run
from prefect.input import RunInput, keyset_from_base_key
from prefect.runtime import flow_run
from pydantic import Field

from citriage.errors import InputError
from citriage.hosting.alerts import Alerts
from citriage.logs.redact import redact
from citriage.progress import say
from citriage.state.approvals import Answer, Approval, Approvals, Decision, Request, attendance
from citriage.state.store import Store
from citriage.tasks import kit
from citriage.text import fenced, markdown

POLL_SECONDS = 1


class ApprovalForm(RunInput):
    answer: Answer = Field(description="Amend sends the change back with your note.")
    note: str = Field("", description="For an amendment, what should change.")
    approver: str = Field("", description="Your name, for the record.")


def seek_approval(
    store: Store, request: Request, *, wait: bool, alerts: Alerts | None = None
) -> Decision | None:
    """None where there is no answer yet. Call `Approvals.close` once the decision is acted on."""
    approvals = Approvals(store)
    collect_form(approvals, approvals.ask(request))
    if alerts and not approvals.get(request.id).outcome:
        alerts.ask(request)
    if wait and not approvals.get(request.id).outcome:
        with store.lock(attendance(request.id)):
            if not approvals.get(request.id).outcome:
                # A pause that expires fails its subflow; the stored decision rules either way.
                approval(approvals, request.id, return_state=True)
    if (asked := approvals.get(request.id)).outcome and alerts:
        alerts.answered(asked)
    return asked.outcome


@flow(name="approval", flow_run_name="approval {request_id}", **kit.SUBFLOW)
def approval(approvals: Approvals, request_id: str) -> None:
    """Pauses until a person answers, in this run's form or anywhere else."""
    request = approvals.get(request_id).request
    approvals.note_pause(request_id, str(flow_run.id))
    kit.publish_artifact(f"approval-{request_id}", "What is asked", _describe(request))
    say("approval", f"{request.action}: waiting for `citriage approve {request_id}`", approval=request_id)
    seconds = max(1, int((request.expires - datetime.now(UTC)).total_seconds()) + 1)
    form = ApprovalForm.with_initial_data(description=redact(_describe(request)))
    with _resumed_by_decision(approvals, request_id), suppress(FlowPauseTimeout):
        pause_flow_run(wait_for_input=form, timeout=seconds, poll_interval=POLL_SECONDS, key=request_id)
    collect_form(approvals, approvals.get(request_id))
    say("approval", f"{request.action}: answered", done=True)


def collect_form(approvals: Approvals, asked: Approval) -> None:
    """Stores an answer given in the UI, even one given after the waiting process died."""
    if asked.outcome or not asked.paused_run:
        return
    key = keyset_from_base_key(f"paused-{asked.request.id}")["response"]
    with get_client(sync_client=True) as client, suppress(ObjectNotFound, InputError):
        if given := client.filter_flow_run_input(UUID(asked.paused_run), key, limit=1, exclude_keys=set()):
            form = ApprovalForm.model_validate(given[0].decoded_value)
            note = form.note or ("(no note was given)" if form.answer == "amend" else "")
            approvals.decide(asked.request.id, form.answer, form.approver or "the Prefect UI", note)


@contextmanager
def _resumed_by_decision(approvals: Approvals, request_id: str) -> Iterator[None]:
    """The terminal, the command line and Slack only store their answer; this ends the pause for them."""
    over, paused_run = threading.Event(), UUID(flow_run.id)

    def watch() -> None:
        while not over.wait(POLL_SECONDS / 2):
            with suppress(Exception):  # not paused yet, or the server is restarting: try again
                if decision := approvals.get(request_id).decision:
                    resume_flow_run(paused_run, decision.model_dump(include={"answer", "note", "approver"}))
                    return

    threading.Thread(target=copy_context().run, args=(watch,), daemon=True).start()
    try:
        yield
    finally:
        over.set()


def _describe(request: Request) -> str:
    facts = [f"**{name}:** {markdown(value)}" for name, value in request.facts().items()]
    return "\n\n".join([*facts, fenced(request.change, "diff")])
