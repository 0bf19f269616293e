"""What is open in one repository."""

from typing import Literal

from pydantic import AwareDatetime

from citriage.frozen import Frozen, digest
from citriage.hosting.model import Facts, Ref, Run, Topic
from citriage.operator import Mode
from citriage.triage.cause import Category

State = Literal["new", "started", "waiting", "rerun", "handled"]
Order = tuple[int, int]

GREEN_LANES_KEPT = 500


class Place(Frozen):
    """A shared branch, or a pull request into one."""

    branch: str
    pull: int | None = None

    def __str__(self) -> str:
        return f"#{self.pull}" if self.pull else self.branch


class OwnPull(Frozen):
    topic: Topic
    ref: Ref
    branch: str
    commit: str
    memory: str
    """The key of the repository's lessons."""
    state: Literal["open", "closing", "merged", "rejected"] = "open"
    merged: AwareDatetime | None = None
    red_run: Run | None = None
    """A run of its own CI that disproves it."""
    withdrawn: bool = False


class Incident(Frozen):
    """The causes that first showed together in one place. It owns the outside effects, until that place is green."""

    place: Place
    fingerprints: tuple[str, ...]
    name: str
    category: Category
    tests: tuple[str, ...] = ()
    opened: AwareDatetime
    run: Run
    """The one that is triaged."""
    latest: Run
    runs: tuple[int, ...] = ()
    """The ids of the runs that have shown it."""
    red: dict[str, Order] = {}
    """The latest run that has shown it, in each lane that has not been green since."""
    state: State = "new"
    mode: Mode = "observe"
    """In which it was last worked on."""
    claimed: AwareDatetime | None = None
    """When it was last handed to a flow that has not begun."""
    tries: int = 0
    approvals: tuple[str, ...] = ()
    """The requests that it waits for, or whose outcome has yet to be shown."""
    reran: Order | None = None
    """The run whose failed jobs we started again."""
    escalated: bool = False
    runs_told: int = 1
    fix: OwnPull | None = None

    @property
    def topic(self) -> Topic:
        return Topic(
            name=digest(self.run.repository_name.lower(), self.place, self.fingerprints), since=self.opened
        )

    @property
    def id(self) -> str:
        return digest(self.topic)

    @property
    def key(self) -> str:
        """Its records are stored below this, and whoever acts on it holds the lock of this name."""
        return f"incidents/{self.id}"

    @property
    def flow_lock(self) -> str:
        """Held by its flow alone, for as long as that lives."""
        return f"{self.key}/flow"

    @property
    def open_fix(self) -> OwnPull | None:
        return self.fix if self.fix and self.fix.state in ("open", "closing") else None

    def seen_in(self, run: Run) -> "Incident":
        return self.but(
            latest=max(self.latest, run, key=lambda each: each.order),
            runs=tuple(dict.fromkeys([*self.runs, run.id]))[-1000:],
            red=self.red | {run.lane: max(run.order, self.red.get(run.lane, run.order))},
        )

    def gone_from(self, run: Run) -> "Incident":
        is_later = self.red.get(run.lane, run.order) < run.order
        return self.but(red={lane: at for lane, at in self.red.items() if lane != run.lane or not is_later})

    def taken_up_again(self, run: Run) -> "Incident":
        return self.but(run=run, state="new", claimed=None, tries=0)


class Docket(Frozen):
    facts: Facts | None = None
    incidents: dict[str, Incident] = {}
    green: dict[str, Order] = {}
    """The latest green run of each lane."""
    visited: AwareDatetime | None = None
    unfinished_since: AwareDatetime | None = None
    """The start of the oldest run that was still going at that visit."""
    read_issues: dict[int, str] = {}
    """How each issue that asks for approval stood when its comments were last read."""

    def at(self, place: Place) -> list[Incident]:
        return [incident for incident in self.incidents.values() if incident.place == place and incident.red]

    def with_incidents(self, *incidents: Incident) -> "Docket":
        return self.but(incidents=self.incidents | {incident.id: incident for incident in incidents})

    def without(self, incident: Incident) -> "Docket":
        return self.but(incidents={id_: other for id_, other in self.incidents.items() if id_ != incident.id})

    def is_past(self, run: Run) -> bool:
        """Whether its lane has been green since."""
        return self.green.get(run.lane, (0, 0)) >= run.order

    def with_green(self, run: Run) -> "Docket":
        if self.is_past(run):
            return self
        green = [*(item for item in self.green.items() if item[0] != run.lane), (run.lane, run.order)]
        cleared = [incident.gone_from(run) for incident in self.incidents.values()]
        return self.but(green=dict(green[-GREEN_LANES_KEPT:])).with_incidents(*cleared)
