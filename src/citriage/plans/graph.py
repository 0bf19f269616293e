"""The state of each task, and the only moves between states."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal

from citriage.errors import CitriageError
from citriage.frozen import Frozen
from citriage.plans.lengths import Lengths, expected
from citriage.plans.outcome import Evidence, Outcome, Piece
from citriage.plans.plan import Plan, Task

State = Literal["blocked", "ready", "running", "proven", "failed", "superseded"]

MOVES: dict[State, set[State]] = {
    "blocked": {"ready", "superseded"},
    "ready": {"running", "blocked", "superseded"},
    "running": {"proven", "failed", "blocked"},
    "proven": {"blocked", "failed", "superseded"},
    "failed": {"blocked", "superseded"},
    "superseded": set(),
}


class IllegalMove(CitriageError):
    """The table has no such move."""


class Progress(Frozen):
    state: State = "blocked"
    starts: int = 0
    outcome: Outcome | None = None
    """Of its latest start."""
    pieces: tuple[Piece, ...] = ()
    """Its work, then any mending that integration called for."""
    paths: tuple[str, ...] = ()
    guidance: str = ""
    """Why it was reopened."""


class Event(Frozen):
    at: datetime
    who: str
    what: str
    why: str
    evidence: str = ""
    tasks: tuple[str, ...] = ()


class Snapshot(Frozen):
    plan: Plan
    confirmed: int
    """How many tasks the plan had when it was confirmed."""
    progress: dict[str, Progress] = {}
    history: tuple[Event, ...] = ()
    mends: tuple[tuple[str, Piece], ...] = ()


class Graph:
    """Changed by one thread only: the flow's."""

    __slots__ = (
        "confirmed",
        "dependents",
        "history",
        "lengths",
        "mends",
        "order",
        "plan",
        "progress",
        "tasks",
        "urgency",
    )

    def __init__(self, snapshot: Snapshot, lengths: Lengths | None = None) -> None:
        self.lengths = lengths or {}
        self.confirmed, self.history, self.mends = snapshot.confirmed, [*snapshot.history], [*snapshot.mends]
        self.progress = dict(snapshot.progress)
        self.adopt(snapshot.plan)
        for task in self.in_state("running"):  # the process that ran them has gone
            self.move(task, "blocked", starts=self.progress[task].starts - 1)

    def snapshot(self) -> Snapshot:
        history, mends = tuple(self.history), tuple(self.mends)
        return Snapshot(
            plan=self.plan, confirmed=self.confirmed, progress=self.progress, history=history, mends=mends
        )

    def adopt(self, plan: Plan) -> None:
        self.plan, self.tasks = plan, {task.id: task for task in plan.tasks}
        self.order = [task for wave in plan.waves() for task in wave]
        self.progress = {task: self.progress.get(task, Progress()) for task in self.tasks}
        self.dependents: dict[str, list[str]] = defaultdict(list)
        self.urgency = expected(plan, self.lengths)
        """How long the longest chain that starts with each task is expected to take."""
        for task in reversed(self.order):
            self.urgency[task] += max((self.urgency[later] for later in self.dependents[task]), default=0)
            for need in self.tasks[task].needs:
                self.dependents[need].append(task)
        self._release(self.order)

    def state(self, task: str) -> State:
        return self.progress[task].state

    def in_state(self, *states: State) -> list[str]:
        return [task for task in self.order if self.progress[task].state in states]

    def move(self, task: str, to: State, **changes: object) -> None:
        if to not in MOVES[self.state(task)]:
            raise IllegalMove(f"task {task} cannot go from {self.state(task)} to {to}")
        self.progress[task] = self.progress[task].but(state=to, **changes)
        self._release([task, *self.dependents[task]])

    def start_next(self, room: int) -> list[Task]:
        """Those at the head of the longest chains go first."""
        chosen = sorted(self.in_state("ready"), key=self.urgency.__getitem__, reverse=True)[:room]
        for task in chosen:
            self.move(task, "running", starts=self.progress[task].starts + 1)
        return [self.tasks[task] for task in chosen]

    def finish(self, task: str, outcome: Outcome) -> None:
        """Only evidence proves a task: every acceptance command ran on its commit, and passed."""
        shown = {(each.level, each.command) for each in outcome.evidence if each.passed}
        if outcome.kind == "proven" and outcome.piece and shown.issuperset(self.tasks[task].acceptance):
            lean = outcome.but(patch="")
            self.move(task, "proven", outcome=lean, pieces=(outcome.piece,), paths=outcome.paths, guidance="")
        else:
            self.move(task, "blocked" if outcome.kind == "collision" else "failed", outcome=outcome)

    def mend(self, task: str, outcome: Outcome) -> None:
        """Adds a proven task's rework, which was made on top of all the others."""
        assert outcome.piece
        old = self.progress[task]
        more = {"pieces": (*old.pieces, outcome.piece), "paths": old.paths + outcome.paths}
        self.progress[task] = old.but(starts=old.starts + 1, outcome=outcome.but(patch=""), **more)
        self.mends.append((task, outcome.piece))

    def fail(self, task: str, summary: str, evidence: Evidence) -> None:
        """Takes a proof back."""
        self.move(task, "failed", outcome=Outcome(kind="failed", summary=summary, evidence=(evidence,)))

    def withdraw_unfounded(self) -> None:
        """A proof stands only while those of all that it needs do."""
        for task in self.in_state("proven"):
            if any(self.state(need) != "proven" for need in self.tasks[task].needs):
                self.move(task, "blocked")

    def downstream(self, tasks: Iterable[str]) -> set[str]:
        """These tasks, and all that need them."""
        found = set(tasks)
        for task in self.order:
            if found.intersection(self.tasks[task].needs):
                found.add(task)
        return found

    def upstream(self, tasks: Iterable[str]) -> set[str]:
        """These tasks, and all that they need."""
        found = set(tasks)
        for task in reversed(self.order):
            if task in found:
                found.update(self.tasks[task].needs)
        return found

    def record(self, who: str, what: str, why: str, evidence: str, tasks: Iterable[str]) -> None:
        event = Event(
            at=datetime.now(UTC), who=who, what=what, why=why, evidence=evidence, tasks=tuple(tasks)
        )
        self.history.append(event)

    def _release(self, tasks: Iterable[str]) -> None:
        """A task is ready exactly while all that it needs is proven."""
        for task in tasks:
            if self.state(task) in ("blocked", "ready"):
                free = all(self.state(need) == "proven" for need in self.tasks[task].needs)
                self.progress[task] = self.progress[task].but(state="ready" if free else "blocked")
