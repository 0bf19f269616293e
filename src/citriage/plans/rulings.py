"""The one way to change the graph. A ruling is checked whole, then applied whole or not at all."""

from collections.abc import Iterator

from citriage.errors import InputError
from citriage.frozen import Frozen
from citriage.plans.graph import Graph
from citriage.plans.plan import Plan, Task, checked
from citriage.plans.scope import is_sensitive

MAX_GROWTH = 20
"""Tasks beyond the confirmed plan."""
MAX_STARTS = 4
"""Of one task, each of up to three rounds."""


class Rewire(Frozen):
    task: str
    needs: tuple[str, ...]
    """All that it needs from now on."""


class Ruling(Frozen):
    why: str
    insert: tuple[Task, ...] = ()
    rewire: tuple[Rewire, ...] = ()
    supersede: tuple[str, ...] = ()
    """Each is dropped, with every task that still needs it."""
    revise: tuple[Task, ...] = ()
    """New definitions of tasks that are not yet proven."""
    reopen: tuple[str, ...] = ()
    """Tasks to start again, with `guidance`. A failed task that is rewired or revised is reopened anyway."""
    guidance: str = ""
    """The diagnosis, or the answer to a worker's question."""

    def __str__(self) -> str:
        return "; ".join([
            *(f"insert {task.id}" for task in self.insert),
            *(f"rewire {each.task} to need {', '.join(each.needs) or 'nothing'}" for each in self.rewire),
            *(f"supersede {task}" for task in self.supersede),
            *(f"revise {task.id}" for task in self.revise),
            *(f"reopen {task}" for task in self.reopen),
        ])  # fmt: skip

    @property
    def changed(self) -> list[str]:
        return [*(each.task for each in self.rewire), *(task.id for task in self.revise)]


class NeedsPerson(Exception):
    """The ruling is valid, but loosens what a person confirmed."""


def apply(graph: Graph, ruling: Ruling, who: str, evidence: str, *, approved: bool = False) -> None:
    """Raises `InputError` for a ruling that breaks a rule, or `NeedsPerson`."""
    if fault := next(_faults(graph, ruling), None):
        raise InputError(fault)
    plan = checked(_changed_plan(graph, ruling))
    future = Graph(graph.snapshot().but(plan=plan))
    dropped = future.downstream([*ruling.supersede, *graph.in_state("superseded")]) - {
        *graph.in_state("superseded")
    }
    if busy := [
        task for task in [*dropped, *ruling.changed, *ruling.reopen] if task in graph.in_state("running")
    ]:
        raise InputError(f"task {busy[0]} is running")
    if not approved and (loosened := list(_loosenings(graph, future, ruling, dropped))):
        raise NeedsPerson("; ".join(loosened))
    graph.adopt(plan)
    for task in dropped:
        graph.move(task, "superseded")
    for task in dict.fromkeys([*ruling.reopen, *ruling.changed]):
        if graph.state(task) in ("failed", "proven"):
            graph.move(task, "blocked", guidance=ruling.guidance or ruling.why)
    touched = [*(task.id for task in ruling.insert), *ruling.changed, *sorted(dropped), *ruling.reopen]
    graph.record(who, str(ruling), ruling.why, evidence, dict.fromkeys(touched))


def _faults(graph: Graph, ruling: Ruling) -> Iterator[str]:
    if not str(ruling) or not ruling.why.strip():
        yield "a ruling must change something, and say why"
    for task in [*ruling.changed, *ruling.supersede, *ruling.reopen]:
        if task not in graph.tasks or graph.state(task) == "superseded":
            yield f"there is no task {task!r} in the graph"
    if len(graph.tasks) + len(ruling.insert) > graph.confirmed + MAX_GROWTH:
        yield f"the graph may grow by {MAX_GROWTH} tasks at most"
    for task in [*ruling.changed, *ruling.reopen]:
        if graph.progress[task].starts >= MAX_STARTS:
            yield f"task {task} has been started {MAX_STARTS} times"
    for task in set(ruling.reopen) - set(ruling.changed):
        if graph.tasks[task].run or not ruling.guidance.strip():
            yield f"reopening {task} unchanged and with no guidance for an agent would be a blind retry"


def _changed_plan(graph: Graph, ruling: Ruling) -> Plan:
    tasks = graph.tasks | {task.id: task for task in ruling.revise}
    tasks |= {each.task: tasks[each.task].but(needs=each.needs) for each in ruling.rewire}
    return graph.plan.but(tasks=(*tasks.values(), *ruling.insert))


def _loosenings(graph: Graph, future: Graph, ruling: Ruling, dropped: set[str]) -> Iterator[str]:
    for new in ruling.revise:
        old = graph.tasks[new.id]
        lost = {*old.premises} - {*new.premises} | _commands(old) - _commands(new)
        yield from (f"{new.id} loses `{command}`" for command in sorted(lost))
        yield from (f"{new.id} may also write {path}" for path in new.writes if path not in old.writes)
    for new in ruling.insert:
        yield from (f"{new.id} may write {path}" for path in new.writes if is_sensitive(path))
    # Dropping a task that cannot pass would loosen its checks too. A premise that a command showed false is a reason.
    baseless = future.downstream(task for task in graph.tasks if _has_false_premise(graph, task))
    kept = {
        command for task in future.tasks.values() if task.id not in dropped for command in _commands(task)
    }
    for task in sorted(dropped.intersection(graph.tasks) - baseless):
        yield from (
            f"`{command}` goes with {task}" for command in sorted(_commands(graph.tasks[task]) - kept)
        )


def _commands(task: Task) -> set[str]:
    return {command for _, command in task.acceptance}


def _has_false_premise(graph: Graph, task: str) -> bool:
    outcome = graph.progress[task].outcome
    failed = [each for each in outcome.evidence if not each.passed] if outcome else []
    return graph.state(task) == "failed" and any(each.level == "premises" for each in failed)
