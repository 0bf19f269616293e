"""Puts the proven tasks together, runs every check, and finds the task at fault."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from citriage.checks.model import CheckRun
from citriage.checks.running import run_checks
from citriage.experiments.searching import shrink
from citriage.frozen import Frozen
from citriage.gate.comparison import compare
from citriage.gate.proof import run_all
from citriage.gate.wording import listed
from citriage.logs.fingerprints import fingerprint
from citriage.plans.evidence import as_evidence, gather, pass_together
from citriage.plans.graph import Graph
from citriage.plans.order import Yard
from citriage.plans.outcome import Evidence, Piece
from citriage.workspace.lab import Tree
from citriage.workspace.repository import Conflict

QUICK_SECONDS = 1
"""The commands of a task this quick cost less than their sandboxes, so they share one."""


class Collision(Exception):
    def __init__(self, task: str, paths: Collection[str]) -> None:
        self.task, self.paths = task, paths


class Fault(Frozen):
    evidence: Evidence
    owner: str | None = None
    """The task whose acceptance command it is; None for one of the repository's own checks."""
    check: str | None = None


def stack(yard: Yard, graph: Graph, tasks: Collection[str]) -> list[tuple[str, str]]:
    """Each task with the commit that adds its change, on one line. Raises `Collision`."""
    own = [(task, graph.progress[task].pieces[0]) for task in graph.order if task in tasks]
    mends = [
        (task, piece) for task, piece in graph.mends if task in tasks and piece in graph.progress[task].pieces
    ]
    line, tip = [], yard.order.commit
    for task, piece in [*own, *mends]:
        try:
            tip = _added(yard, tip, piece)
        except Conflict as conflict:
            raise Collision(task, conflict.paths) from conflict
        line.append((task, tip))
    return line


def first_fault(yard: Yard, graph: Graph, tip: str) -> Fault | None:
    """Runs the proven tasks' commands, in as many trees as tasks may run at once, and then the repository's."""
    # A task's commands stay together, since one may need what the one before it built.
    owners = {
        tuple(command for _, command in graph.tasks[task].acceptance): task
        for task in graph.in_state("proven")
    }
    lanes = [[*owners.items()][lane :: yard.parallel] for lane in range(min(yard.parallel, len(owners)))]
    with ThreadPoolExecutor(yard.parallel) as pool:
        try:
            fault = next(filter(None, pool.map(partial(_fault_in, yard, graph, tip), lanes)), None)
        except BaseException:
            yard.lab.cancel()  # else an interrupt would wait for the other lanes
            raise
    if fault or not yard.lab.recipe.checks:
        return fault
    with yard.lab.tree(tip) as tree:
        return next(_regressions(yard, tree), None)


def suspects(yard: Yard, graph: Graph, fault: Fault) -> list[str]:
    """The fewest tasks that fail in this very way by themselves, the likeliest first."""
    proven, owners = graph.in_state("proven"), [fault.owner] if fault.owner else []
    symptom = fingerprint(fault.evidence.detail)
    with yard.lab.tree(yard.order.commit) as tree:

        def fails_alike(some: list[str]) -> bool:
            with suppress(Collision):
                tree.move_to(stack(yard, graph, graph.upstream([*some, *owners]))[-1][1])
                return any(fingerprint(seen.detail) == symptom for seen in _repeated(yard, tree, fault))
            return False

        # The owner and all that it needs have passed this command together.
        cleared = graph.upstream(owners)
        others = [task for task in proven if task not in cleared]
        needed = shrink(others, fails_alike) if others else [task for task in proven if task in cleared]

    def latest_mention(task: str) -> int:
        return max((fault.evidence.detail.rfind(path) for path in graph.progress[task].paths), default=-1)

    return sorted(needed, key=latest_mention)[::-1]


def _fault_in(yard: Yard, graph: Graph, tip: str, lane: Sequence[tuple[Sequence[str], str]]) -> Fault | None:
    owners = {command: task for commands, task in lane for command in commands}
    outcomes = (graph.progress[task].outcome for _, task in lane)
    are_quick = len(lane) > 1 and all(outcome and outcome.seconds < QUICK_SECONDS for outcome in outcomes)
    if are_quick:
        with yard.lab.tree(tip, recycled=True) as tree:
            if pass_together(tree, owners):
                return None
    with yard.lab.tree(tip, recycled=True) as tree:
        last = gather(tree, [("integration", command) for command in owners])[-1]
    return None if last.passed else Fault(evidence=last, owner=owners[last.command])


def _added(yard: Yard, tip: str, piece: Piece) -> str:
    if piece.base in (piece.commit, tip):
        return tip if piece.base == piece.commit else piece.commit
    return yard.repository.merge(
        piece.base, tip, piece.commit, yard.repository.git("log", "-1", "--format=%B", piece.commit)
    )


def _regressions(yard: Yard, tree: Tree) -> Iterator[Fault]:
    """What was red before the build may stay so; nothing else may be red, and no test may be lost."""
    before = yard.journal.step("checks", CheckRun, lambda: run_all(yard.lab, yard.order.commit))
    after = run_checks(tree, yard.lab.recipe.checks)
    already_red = {(result.name, test) for result in before.red for test in [None, *result.failed_tests]}
    shortfalls = [
        each for each in compare(before, after, None) if not (each.is_failure and each.subject in already_red)
    ]
    for check in yard.lab.recipe.checks:
        if mine := [each for each in shortfalls if each.subject.check == check.name]:
            shown = as_evidence("integration", check.command, after.result(check.name) or after.results[0])
            evidence = shown.but(passed=False, detail=f"{listed(mine)}\n{shown.detail}".strip())
            yield Fault(evidence=evidence, check=check.name)


def _repeated(yard: Yard, tree: Tree, fault: Fault) -> list[Evidence]:
    if fault.check:
        return [each.evidence for each in _regressions(yard, tree) if each.check == fault.check]
    return [each for each in gather(tree, [("integration", fault.evidence.command)]) if not each.passed]
