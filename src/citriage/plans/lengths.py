"""How long a repository's tasks took in earlier builds, by which ready tasks are put in order."""

from collections.abc import Mapping
from statistics import fmean

from citriage.frozen import digest
from citriage.plans.plan import MAX_TASKS, Plan, Task
from citriage.state.store import Store

Lengths = dict[str, float]
"""Seconds, by a digest of the work; the latest last."""


def recall(store: Store, origin: str) -> Lengths:
    return store.read(_key(origin), Lengths) or {}


def remember(store: Store, origin: str, taken: Mapping[Task, float]) -> None:
    latest = {_work(task): round(seconds, 2) for task, seconds in taken.items() if seconds}

    def updated(known: Lengths | None) -> Lengths:
        older = [pair for pair in (known or {}).items() if pair[0] not in latest]
        return dict([*older, *latest.items()][-MAX_TASKS:])

    store.update(_key(origin), Lengths, updated)


def expected(plan: Plan, known: Lengths) -> dict[str, float]:
    """By each task's id: the plan's own estimate, else the time that it took before, else that of the others."""
    seconds = {task.id: task.seconds or known.get(_work(task)) for task in plan.tasks}
    usual = fmean(list(filter(None, seconds.values())) or [1])
    return {task: each or usual for task, each in seconds.items()}


def _work(task: Task) -> str:
    return digest(task.goal, task.commands)


def _key(origin: str) -> str:
    return f"built/lengths-{digest(origin)}"
