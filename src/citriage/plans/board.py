"""Keeps a build's state, and draws `state.json` and `graph.html` from it."""

import time
from pathlib import Path
from typing import Literal

from citriage.agents.budget import Budget, Cost
from citriage.frozen import Frozen
from citriage.home import home
from citriage.logs.redact import redact
from citriage.plans import lengths
from citriage.plans.graph import Event, Graph, Snapshot, State
from citriage.plans.orchestrating import Pending
from citriage.plans.order import Yard
from citriage.plans.outcome import Evidence
from citriage.plans.plan import Plan
from citriage.state.folder import write_atomically

Status = Literal["running", "built", "awaiting_approval", "needs_human"]

LEAST_SECONDS = 0.5
REST_FACTOR = 30
"""Drawing takes longer as the graph grows, so it is done less often: a fixed share of the time."""


class Saved(Frozen):
    graph: Snapshot
    pending: tuple[Pending, ...] = ()
    unruled: tuple[str, ...] = ()
    """Failed tasks that the orchestrator has yet to see."""


class TaskReport(Frozen):
    id: str
    state: State
    needs: tuple[str, ...]
    wave: int
    work: str
    starts: int
    commit: str | None
    tokens: int
    summary: str
    evidence: tuple[Evidence, ...]


class BuildReport(Frozen):
    status: Status
    repository: str
    commit: str
    branch: str | None = None
    tasks: tuple[TaskReport, ...]
    history: tuple[Event, ...] = ()
    tokens: int = 0
    spend_usd: float = 0
    next_steps: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    approval: str | None = None
    folder: str
    """Holds `graph.html`, `state.json` and `plan.toml`."""


class Board:
    __slots__ = ("_budget", "_due", "_key", "folder", "graph", "pending", "unruled", "yard")

    def __init__(self, yard: Yard, budget: Budget, plan: Plan) -> None:
        """Goes on from the stored state of this plan, if there is one."""
        self.yard, self._budget, self._due = yard, budget, 0.0
        self.folder, self._key = home() / "builds" / yard.journal.run, f"{yard.journal.key}/graph"
        saved = yard.journal.store.read(self._key, Saved)
        if not (saved and self._has_commits(saved.graph)):
            saved = Saved(graph=Snapshot(plan=plan, confirmed=len(plan.tasks)))
        self.graph = Graph(saved.graph, lengths.recall(yard.journal.store, yard.order.origin))
        self.pending, self.unruled = [*saved.pending], [*saved.unruled]

    def save_if_due(self) -> None:
        """Nothing is lost in between: each task's own outcome is stored at once."""
        if time.monotonic() >= self._due:
            self.save()

    def save(self) -> None:
        start = time.monotonic()
        saved = Saved(graph=self.graph.snapshot(), pending=tuple(self.pending), unruled=tuple(self.unruled))
        self.yard.journal.store.write(self._key, saved)
        self.draw(self.report("running"))
        self._due = time.monotonic() + max(LEAST_SECONDS, REST_FACTOR * (time.monotonic() - start))

    def remember_lengths(self) -> None:
        outcomes = {task: self.graph.progress[task].outcome for task in self.graph.in_state("proven")}
        taken = {self.graph.tasks[task]: outcome.seconds for task, outcome in outcomes.items() if outcome}
        lengths.remember(self.yard.journal.store, self.yard.order.origin, taken)

    def report(self, status: Status) -> BuildReport:
        costs, waves = self._budget.by_node(), self.graph.plan.waves()
        total = sum(costs.values(), Cost())
        return BuildReport(
            status=status,
            repository=self.yard.repository.name,
            commit=self.yard.order.commit,
            tasks=tuple(
                self._task(task, number, costs) for number, wave in enumerate(waves, 1) for task in wave
            ),
            history=tuple(self.graph.history),
            tokens=total.tokens,
            spend_usd=round(total.usd, 6),
            folder=str(self.folder),
        )

    def draw(self, report: BuildReport) -> None:
        page = Path(__file__).with_name("graph.html").read_text(encoding="utf-8")
        data = report.model_dump_json().replace("<", "\\u003c")  # so that no text can close the script
        write_atomically(self.folder / "graph.html", page.replace("REPORT_JSON", data).encode())
        write_atomically(self.folder / "state.json", report.model_dump_json(indent=1).encode())

    def _task(self, name: str, wave: int, costs: dict[str, Cost]) -> TaskReport:
        task, progress = self.graph.tasks[name], self.graph.progress[name]
        return TaskReport(
            id=name,
            state=progress.state,
            needs=task.needs,
            wave=wave,
            work=redact(task.goal or f"$ {task.run}"),
            starts=progress.starts,
            commit=progress.pieces[-1].commit if progress.state == "proven" else None,
            tokens=costs.get(f"task {name}", Cost()).tokens,
            summary=progress.outcome.summary if progress.outcome else "",
            evidence=progress.outcome.evidence if progress.outcome else (),
        )

    def _has_commits(self, snapshot: Snapshot) -> bool:
        """On another machine they are made again, from each task's stored patch."""
        commits = [piece.commit for progress in snapshot.progress.values() for piece in progress.pieces]
        return " missing" not in self.yard.repository.git(
            "cat-file", "--batch-check", input="\n".join(commits)
        )
