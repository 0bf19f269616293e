"""Looks at every listed repository: the poll, and with a longer look back the sweep."""

import importlib
from collections.abc import Callable
from datetime import timedelta
from typing import Annotated, Any

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Completed, Failed
from prefect.task_runners import ThreadPoolTaskRunner
from pydantic import Field

from citriage import defaults
from citriage.blocks import results
from citriage.hosting.docket import Incident
from citriage.operator import load_operator
from citriage.state.approvals import Approval, Approvals
from citriage.state.store import Store
from citriage.tasks import rounds, starting

from .approval import collect_form


@flow(task_runner=ThreadPoolTaskRunner(max_workers=defaults.PARALLEL_PATHS), persist_result=False)
def poll(
    look_back_days: Annotated[
        float | None, Field(gt=0, le=90, description="Read this far back, and not only since the last poll.")
    ] = None,
    inline: Annotated[
        bool, Field(description="Triage within this run: for where there are no deployments.")
    ] = False,
) -> State[Any]:
    """Finds the failures that no webhook told of, keeps open incidents up to date, and starts what is due."""
    store, operator = results.open_store(), load_operator()
    carry_on_approvals(store, _carry_on_here if inline else starting.carry_on)
    due: list[Incident] = []
    look_back = timedelta(days=look_back_days) if look_back_days else None
    round_ = rounds.Round(store, operator, due.append if inline else starting.announce, look_back)
    visits = [rounds.visit_repository.submit(round_, name) for name in operator.repositories]
    standings = [visit.result() for visit in visits]
    headline = rounds.record_round(standings)
    if look_back:
        rounds.forget_the_past()
    triaged = [_run_here("triage", {"target": incident.run.target}) for incident in due]
    if broken := next((state for state in triaged if not state.is_completed()), None):
        return Failed(message=broken.message)
    return (Failed if any(standing.fault for standing in standings) else Completed)(message=headline)


def carry_on_approvals(store: Store, carry_on: Callable[[Approval], object] = starting.carry_on) -> None:
    """Those whose waiting process has gone."""
    approvals = Approvals(store)
    for asked in approvals.unclosed():
        if not approvals.is_attended(asked.request.id):
            collect_form(approvals, asked)
            if starting.needs_new_run(approval := approvals.get(asked.request.id)):
                carry_on(approval)


def _carry_on_here(approval: Approval) -> None:
    _run_here(approval.request.continuation.flow, approval.request.continuation.parameters)


def _run_here(name: str, parameters: dict[str, Any]) -> State[Any]:
    subflow = getattr(importlib.import_module(f"citriage.flows.{name}"), name)
    state: State[Any] = subflow(**parameters | {"wait_for_approval": False}, return_state=True)
    return state
