"""The build graph.

plan -> confirm -> work -> integrate -> hand over (approve, deliver)
confirm -> plan                  on an amendment
work -> orchestrate -> work      on a failure; a ruling that loosens the plan waits for a person
integrate -> work                on a conflict or a failure, for the one task at fault
"""

from functools import partial
from typing import Annotated

from prefect import flow
from prefect.runtime import flow_run
from pydantic import Field

from citriage import defaults
from citriage.blocks import results
from citriage.plans.board import Board, BuildReport
from citriage.plans.delivering import Line
from citriage.plans.order import Delivery, Yard
from citriage.plans.plan import Plan
from citriage.sandbox import choose_sandbox
from citriage.state.journal import Journal
from citriage.tasks import building, handing, kit, ordering
from citriage.workspace.lab import Lab

from .approval import seek_approval
from .parameters import (
    ApprovalTimeout,
    LesserMode,
    MaxSpend,
    MaxTokens,
    NoSandbox,
    Repository,
    WaitForApproval,
)

AMENDMENTS = 3


@flow(**kit.graph(defaults.MOST_PARALLEL_TASKS))
def build(
    target: Repository,
    request: Annotated[str, Field(description="What to build, in words.")] = "",
    issues: Annotated[list[str] | None, Field(description="Issues to build: 12, or OWNER/REPO#12.")] = None,
    plan: Annotated[str | None, Field(description="The path of a plan file, in place of a request.")] = None,
    yes: Annotated[bool, Field(description="Confirm the plan without asking. It approves no merge.")] = False,
    parallel: Annotated[
        int, Field(ge=1, le=defaults.MOST_PARALLEL_TASKS, description="How many tasks run at once.")
    ] = defaults.PARALLEL_TASKS,
    deliver: Annotated[
        Delivery, Field(description="All but `branch` wait for approval of the diff.")
    ] = "branch",
    max_spend_usd: MaxSpend = defaults.MAX_SPEND_USD,
    max_tokens: MaxTokens = defaults.MAX_TOKENS,
    approval_timeout: ApprovalTimeout = defaults.APPROVAL_HOURS,
    wait_for_approval: WaitForApproval = True,
    mode: LesserMode = None,
    no_sandbox: NoSandbox = False,
    stored: Annotated[str | None, Field(description="Set by citriage: the order to take up.")] = None,
) -> BuildReport:
    """Carries out work that is too big for one fix, as a task graph."""
    store = results.open_store()
    repository, hosted, order, again = ordering.take_order(store, flow_run.parameters)
    journal = Journal(store, "build", order)
    seek = partial(seek_approval, store, wait=wait_for_approval, alerts=hosted.alerts if hosted else None)
    ask = handing.Asker(journal, order, again, seek)
    with (
        Lab(repository, order.recipe, choose_sandbox(allow_host=no_sandbox)) as lab,
        kit.Kit(journal, max_spend_usd, max_tokens, hosted.spend_caps() if hosted else ()) as run,
    ):
        yard = Yard(order, lab, journal, run.agents, parallel)
        chosen, confirmed = _confirm(yard, ask, yes)
        board = Board(yard, run.budget, chosen)
        line = _carry_out(board, ask) if confirmed else []
        return handing.hand_over(board, line, ask, deliver, hosted, run.budget.refusal)


def _confirm(yard: Yard, ask: handing.Asker, yes: bool) -> tuple[Plan, bool]:
    plan = building.write_plan(yard)
    if yes:
        return plan, True
    decision = ask.about_plan(plan)
    for _ in range(AMENDMENTS):
        if decision and decision.answer == "amend" and yard.agents:
            plan = building.write_plan(yard, plan, decision.note)
            decision = ask.about_plan(plan)
    return plan, ask.is_yes(decision)


def _carry_out(board: Board, ask: handing.Asker) -> Line:
    while True:
        with board.yard.journal.store.lock(board.yard.journal.key):
            _work(board)
            line = None if board.pending else building.integrate(board)
            board.save()
        if line is not None:
            return line
        if board.pending and not ask.about_ruling(board):  # outside the lock, and once no task runs
            return []


def _work(board: Board) -> None:
    """Starts each task as soon as all that it needs is proven."""
    crew = building.Crew(board)
    while crew or board.unruled or board.graph.in_state("ready"):
        if board.unruled:
            building.orchestrate(board)
        for job in board.graph.start_next(board.yard.parallel - len(crew)):
            crew.start(job)
        board.save_if_due()
        if report := crew.next_report():
            building.settle(board, *report)
