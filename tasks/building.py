"""The nodes of the build graph."""

from collections.abc import Sequence
from queue import Empty, SimpleQueue

from prefect import task
from prefect.futures import PrefectFuture

from citriage.errors import InputError
from citriage.plans import integrating, orchestrating, planning
from citriage.plans.board import Board
from citriage.plans.delivering import Line
from citriage.plans.order import Yard
from citriage.plans.outcome import Outcome
from citriage.plans.plan import Plan, Task
from citriage.plans.rulings import MAX_STARTS
from citriage.plans.working import Assignment
from citriage.progress import say
from citriage.workspace.repository import Conflict

from .kit import NODE


@task(**NODE)
def write_plan(yard: Yard, earlier: Plan | None = None, note: str = "") -> Plan:
    if yard.order.plan and not note:
        return yard.order.plan
    if not yard.agents:
        raise InputError("planning needs ANTHROPIC_API_KEY; with no key, give a plan file with --plan")
    say("plan", "exploring the repository")
    facts = planning.explore(yard, yard.agents)
    say("plan", "writing the tasks")
    plan = planning.write_plan(yard, yard.agents, facts, earlier, note)
    say("plan", f"{len(plan.tasks)} tasks", done=True)
    return plan


@task(task_run_name="{job.id}", **NODE)
def work(yard: Yard, job: Task, needed: Sequence[str], terms: str, guidance: str, start: int) -> Outcome:
    """`needed` holds the commits of the tasks that it needs."""
    try:
        base = yard.base_for(needed)
    except Conflict as conflict:
        return Outcome(
            kind="collision", summary=f"In the tasks that it needs, {conflict}.", paths=conflict.paths
        )
    outcome = yard.carry_out(Assignment(task=job, base=base, terms=terms, guidance=guidance), start)
    if outcome.piece:
        yard.repository.git(
            "update-ref", f"refs/tasks/{yard.journal.run}/{job.id.replace('.', '%')}", outcome.piece.commit
        )
    return outcome


class Crew:
    """The tasks that are running."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._running: dict[PrefectFuture[Outcome], str] = {}
        self._finished: SimpleQueue[PrefectFuture[Outcome]] = SimpleQueue()

    def __len__(self) -> int:
        return len(self._running)

    def start(self, job: Task) -> None:
        graph = self._board.graph
        needed = [graph.progress[need].pieces[0].commit for need in job.needs]
        terms, progress = graph.plan.terms(job), graph.progress[job.id]
        future = work.submit(self._board.yard, job, needed, terms, progress.guidance, progress.starts)
        self._running[future] = job.id
        future.add_done_callback(self._finished.put)

    def next_report(self) -> tuple[str, Outcome] | None:
        """None after a second, so that the page is drawn while long tasks run."""
        try:
            future = self._finished.get(timeout=1 if self._running else 0)
        except Empty:
            return None
        return self._running.pop(future), future.result()


def settle(board: Board, name: str, outcome: Outcome) -> None:
    """Takes a worker's report into the graph."""
    graph = board.graph
    if outcome.kind == "collision":
        may_retry = graph.progress[name].starts < MAX_STARTS
        if not (may_retry and orchestrating.serialise(graph, graph.upstream([name]), outcome.paths)):
            outcome = outcome.but(kind="failed")
    graph.finish(name, outcome)
    if graph.state(name) == "failed":
        board.unruled.append(name)
        say(name, f"failed: {outcome}".partition("\n")[0], done=True)
    proven, running = graph.in_state("proven"), ", ".join(graph.in_state("running")) or "none"
    say("build", f"{len(proven)} of {len(graph.tasks)} proven; running: {running}")


@task(**NODE)
def orchestrate(board: Board) -> None:
    """Rules on each failed task in turn."""
    while board.unruled:
        name = board.unruled[0]
        if board.graph.state(name) == "failed" and (
            pending := orchestrating.rule_on(board.yard, board.graph, name)
        ):
            board.pending.append(pending)
        board.unruled.pop(0)
        board.save()


@task(**NODE)
def integrate(board: Board) -> Line | None:
    """The proven tasks as one line of commits on which every check passes. None: the graph has changed."""
    yard, graph = board.yard, board.graph
    say("build", "integrating")
    board.remember_lengths()
    graph.withdraw_unfounded()
    try:
        line = integrating.stack(yard, graph, set(graph.in_state("proven")))
    except integrating.Collision as collision:
        earlier = graph.order[: graph.order.index(collision.task) + 1]
        if not orchestrating.serialise(graph, earlier, collision.paths):
            graph.fail(
                collision.task, "It collides with other tasks.", orchestrating.collision_in(collision.paths)
            )
        return None
    if not line or not (fault := integrating.first_fault(yard, graph, line[-1][1])):
        return line
    _mend(board, line[-1][1], fault)
    return None


def _mend(board: Board, tip: str, fault: integrating.Fault) -> None:
    """Only the task at fault works again, on top of everyone's work."""
    yard, graph, evidence = board.yard, board.graph, fault.evidence
    blame = orchestrating.blame(yard, graph, integrating.suspects(yard, graph, fault), evidence)
    job, progress = graph.tasks[blame.task], graph.progress[blame.task]
    graph.record("orchestrator", f"rework {job.id}", blame.diagnosis, str(evidence), [job.id])
    say(job.id, "reworking it, since integration failed")
    mending = Assignment(
        task=job.but(premises=()),
        base=tip,
        terms=graph.plan.terms(job),
        guidance=f"{blame.diagnosis}\n{evidence}",
        also_pass=(evidence.command,),
    )
    outcome = yard.carry_out(mending, progress.starts + 1) if progress.starts < MAX_STARTS else None
    if outcome and outcome.piece and outcome.patch:
        graph.mend(job.id, outcome)
    else:
        graph.fail(
            job.id, "It passes alone, but not with the other tasks, and reworking it did not help.", evidence
        )
        board.unruled.append(job.id)
    say(job.id, graph.state(job.id), done=True)
