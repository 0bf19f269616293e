"""What one triage was given, and the tools that it works with."""

from collections.abc import Sequence
from threading import Lock

from citriage import defaults
from citriage.agents.loop import Agents
from citriage.checks.model import CheckRun
from citriage.experiments.history import Searches
from citriage.frozen import Frozen
from citriage.state.journal import Journal
from citriage.triage.collecting import Collected, first_run
from citriage.triage.finding import Attempt, Finding
from citriage.triage.intake import Intake
from citriage.triage.memory import Memory
from citriage.triage.runs import RunLog
from citriage.workspace.lab import Lab


class Rules(Frozen):
    max_retries: int = defaults.MAX_RETRIES
    min_confidence: float = defaults.MIN_CONFIDENCE
    approval_timeout: float = defaults.APPROVAL_HOURS


class Case:
    # These classes have slots so that Prefect neither walks through them nor stores them as parameters.
    __slots__ = ("agents", "intake", "journal", "lab", "log", "memory", "rules")

    def __init__(
        self, intake: Intake, rules: Rules, lab: Lab, journal: Journal, agents: Agents | None
    ) -> None:
        self.intake, self.rules, self.lab, self.journal, self.agents = intake, rules, lab, journal, agents
        self.memory = Memory(journal.store, lab.repository.key)
        self.log = RunLog(journal, lab.repository, intake.commit)

    def collected(self) -> Collected:
        return self.journal.step("collect", Collected, lambda: first_run(self.lab, self.intake))


class Stage:
    """A commit under repair: the failing one, or one that already holds fixes."""

    __slots__ = ("case", "checks", "commit", "earlier", "findings", "searches", "shared")

    def __init__(
        self, case: Case, checks: CheckRun, findings: Sequence[Finding] = (), earlier: Sequence["Stage"] = ()
    ) -> None:
        self.case, self.checks, self.commit, self.earlier = case, checks, checks.commit, earlier
        self.findings = findings
        """Of all passes so far."""
        self.shared: dict[str, tuple[Lock, list[Attempt]]] = {}
        """By culprit: whose turn it is, and the patches that have passed."""
        self.searches = Searches()

    def then(self, checks: CheckRun, findings: Sequence[Finding]) -> "Stage":
        return Stage(self.case, checks, findings, [*self.earlier, self])

    @property
    def first(self) -> "Stage":
        return self.earlier[0] if self.earlier else self

    @property
    def runs(self) -> list[CheckRun]:
        return [stage.checks for stage in (*self.earlier, self)]
