"""Where a build meets a person: its three requests for approval, and its report."""

from datetime import UTC, datetime, timedelta

from prefect import task

from citriage.errors import CitriageError, InputError
from citriage.hosting.hosted import Hosted
from citriage.logs.redact import redact
from citriage.plans import delivering, rulings
from citriage.plans.board import Board, BuildReport
from citriage.plans.delivering import Line
from citriage.plans.order import Delivery, Order
from citriage.plans.plan import Plan
from citriage.plans.planning import in_waves
from citriage.state.approvals import Approvals, Ask, Continuation, Decision, Request
from citriage.state.folder import write_atomically
from citriage.state.journal import Journal
from citriage.text import counted, markdown

from .kit import NODE, publish_artifact

DELIVERIES = {
    "merge": ("Merge the build", "Reset the branch to the commit named above."),
    "pr": ("Open a draft pull request", "Close it."),
    "task-prs": ("Open a draft pull request for each task", "Close them."),
}


class Asker:
    __slots__ = ("_again", "_journal", "_order", "_seek", "asked", "refusal", "waiting")

    def __init__(self, journal: Journal, order: Order, again: Continuation, seek: Ask) -> None:
        self._journal, self._order, self._again, self._seek = journal, order, again, seek
        self.asked: list[str] = []
        self.waiting: str | None = None
        self.refusal = ""

    def about_plan(self, plan: Plan) -> Decision | None:
        impact = (
            f"Runs {counted(len(plan.tasks), 'task')} in the sandbox, and leaves the result on a new branch."
        )
        return self._ask("Carry out this plan", impact, "Delete that branch.", in_waves(plan))

    def about_ruling(self, board: Board) -> bool:
        """False while there is no answer."""
        pending = board.pending[0]
        change = pending.ruling.model_dump_json(indent=1, exclude_defaults=True)
        decision = self._ask(
            "Loosen the plan", pending.loosens, "Discard the build.", change, pending.evidence
        )
        if decision is None:
            return False
        board.pending.pop(0)
        if decision.answer == "approve":
            try:
                rulings.apply(board.graph, pending.ruling, decision.approver, pending.evidence, approved=True)
            except InputError as error:
                self.refusal = f"The approved change no longer fits the graph: {error}."
        return True

    def about_diff(self, deliver: Delivery, diff: str) -> Decision | None:
        action, rollback = DELIVERIES[deliver]
        return self._ask(
            action, f"For {self._order.branch}. Every check passes with this diff.", rollback, diff
        )

    @staticmethod
    def is_yes(decision: Decision | None) -> bool:
        return decision is not None and decision.answer == "approve"

    def _ask(self, action: str, impact: str, rollback: str, change: str, *evidence: str) -> Decision | None:
        hours = self._again.parameters["approval_timeout"]
        request = Request(
            action=action,
            target=f"{self._order.origin} at {self._order.commit[:10]}, build {self._journal.run}",
            impact=impact,
            rollback=rollback,
            evidence=evidence,
            base=self._order.commit,
            change=change,
            expires=datetime.now(UTC) + timedelta(hours=hours),
            continuation=self._again,
        )
        decision = self._seek(self._journal.step(f"request-{request.id}", Request, lambda: request))
        self.asked.append(request.id)
        self.waiting = None if decision else request.id
        self.refusal = ""
        if decision and decision.answer != "approve":
            self.refusal = redact(f"{action}: {decision.answer}, by {decision.approver}. {decision.note}")
        return decision


@task(**NODE)
def hand_over(
    board: Board, line: Line, ask: Asker, deliver: Delivery, hosted: Hosted | None, cap: str | None
) -> BuildReport:
    yard, graph = board.yard, board.graph
    whole = bool(line) and not graph.in_state("blocked", "ready", "failed")
    report = board.report("built" if whole else "needs_human")
    if line and (tip := line[-1][1]) != yard.order.commit:
        report = _delivered(board, report, line, ask, deliver if whole else "branch", hosted, tip)
    steps = [
        *report.next_steps,
        *filter(None, [cap and f"The models were stopped: {cap}.", ask.refusal.strip()]),
    ]
    write_atomically(board.folder / "plan.toml", graph.plan.as_toml().encode())
    if ask.waiting:
        report = report.but(status="awaiting_approval", approval=ask.waiting)
        steps.append(f"citriage approve {ask.waiting} (`citriage status` shows what is asked)")
    elif not whole:
        steps.append(
            f"Edit the plan and go on; proven tasks are kept: citriage build --plan {board.folder}/plan.toml"
        )
    report = report.but(next_steps=tuple(steps))
    board.draw(report)
    publish_artifact("build-report", report.status, _page(report))
    if not ask.waiting:
        yard.journal.finish()
    for request in set(ask.asked) - {ask.waiting}:
        Approvals(yard.journal.store).close(request)
    return report


def _delivered(
    board: Board,
    report: BuildReport,
    line: Line,
    ask: Asker,
    deliver: Delivery,
    hosted: Hosted | None,
    tip: str,
) -> BuildReport:
    repository, branch = board.yard.repository, delivering.branch_name(board, tip)
    if hosted:
        hosted.desk.push(hosted.fetch(report.commit), branch, tip)
    else:
        repository.publish(branch, tip)
    report = report.but(branch=branch)
    if deliver == "branch":
        return report
    if not ask.is_yes(ask.about_diff(deliver, repository.diff(report.commit, tip))):
        return report.but(status="needs_human")
    try:
        if hosted:
            links = delivering.open_drafts(board, hosted, line, for_each_task=deliver == "task-prs")
            return report.but(links=tuple(links))
        delivering.merge(board, tip)
    except CitriageError as error:
        return report.but(status="needs_human", next_steps=(f"Deliver the branch by hand: {error}.",))
    return report


def _page(report: BuildReport) -> str:
    rows = [
        f"| {markdown(t.id)} | {t.state} | {(t.commit or '')[:10]} | {markdown(t.summary)} |"
        for t in report.tasks
    ]
    heading = (
        f"# Build of {markdown(report.repository)}: {report.status}\n\nBranch: {report.branch or 'none'}\n"
    )
    steps = [f"- {markdown(step)}" for step in report.next_steps]
    return "\n".join(
        [heading, *steps, "", "| task | state | commit | note |", "| --- | --- | --- | --- |", *rows]
    )
