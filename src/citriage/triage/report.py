"""What a triage tells a person."""

from collections.abc import Iterable
from typing import Literal

from pydantic import computed_field

from citriage.agents.budget import Cost
from citriage.experiments.model import FlakyTest
from citriage.frozen import Frozen
from citriage.gate.model import GateCheck
from citriage.recipe.model import NotRun
from citriage.state.effects import Write
from citriage.text import sentences
from citriage.triage.cause import Category, Cause, EvidenceLine

Outcome = Literal["fixed", "flaky", "escalated", "awaiting_approval", "unverified"]
Status = Literal["green", "fixed", "partly_fixed", "needs_human"]


class Fix(Frozen):
    method: str
    title: str
    explanation: str
    diff: str
    """For reading: secrets are redacted, so it may not apply."""
    proof: tuple[GateCheck, ...]
    warnings: tuple[str, ...] = ()
    commit: str | None = None
    """On the branch."""


class Refusal(Frozen):
    title: str
    reason: str

    @property
    def first_line(self) -> str:
        return self.reason.partition("\n")[0].removesuffix(":")


class Failure(Frozen):
    """One distinct cause, and how it ended."""

    name: str
    """Its first failed test, or else its check."""
    fingerprint: str
    category: Category
    confidence: float
    outcome: Outcome = "escalated"
    culprit: str | None = None
    failed_tests: tuple[str, ...] = ()
    summary: str
    next_steps: tuple[str, ...] = ()
    evidence: tuple[EvidenceLine, ...] = ()
    hunks: str = ""
    """The guilty part of the culprit's change."""
    fix: Fix | None = None
    refusals: tuple[Refusal, ...] = ()
    """The patches that were tried and turned down."""
    flaky: tuple[FlakyTest, ...] = ()
    approval: str | None = None
    """The id to give to `citriage approve`."""
    excused: bool = False
    """It is in hand elsewhere, or is the base branch's, so nothing was tried."""

    @classmethod
    def of(cls, cause: Cause, name: str) -> "Failure":
        """As its log tells it."""
        told = {"fingerprint", "category", "confidence", "failed_tests", "evidence"}
        return cls(name=name, summary=cause.reasoning, **cause.model_dump(include=told))

    def with_outcome(self, outcome: Outcome, *next_steps: str, why: str = "") -> "Failure":
        return self.but(outcome=outcome, next_steps=next_steps, summary=sentences(self.summary, why))


class Report(Frozen):
    model_config = Frozen.model_config | {"extra": "ignore"}  # a stored report also holds the computed fields

    run: str
    repository: str
    commit: str
    """The failing commit."""
    branch: str | None = None
    tip: str | None = None
    """The commit that holds every fix."""
    failures: tuple[Failure, ...] = ()
    costs: dict[str, Cost] = {}
    """By node."""
    alerts: tuple[str, ...] = ()
    checks: str = ""
    """Where the checks came from."""
    not_run: tuple[NotRun, ...] = ()
    links: dict[str, str] = {}
    """To the run, and to what was posted, by label."""
    writes: tuple[Write, ...] = ()
    """What a dry run would have written."""

    def with_alert(self, alert: str) -> "Report":
        return self.but(alerts=(*self.alerts, alert))

    def with_link(self, label: str, link: str | None) -> "Report":
        return self.but(links=self.links | {label: link}) if link else self

    @computed_field  # type: ignore[prop-decorator]
    @property
    def status(self) -> Status:
        return status_of(failure.outcome for failure in self.failures)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def tokens(self) -> int:
        return sum(cost.tokens for cost in self.costs.values())

    @computed_field  # type: ignore[prop-decorator]
    @property
    def spend_usd(self) -> float:
        return round(sum(cost.usd for cost in self.costs.values()), 6)

    @property
    def is_waiting(self) -> bool:
        return any(failure.outcome == "awaiting_approval" for failure in self.failures)

    @property
    def needs_person(self) -> bool:
        return self.status not in ("green", "fixed")


def status_of(outcomes: Iterable[Outcome]) -> Status:
    seen = set(outcomes) - {"flaky"}
    if not seen:
        return "green"
    if seen == {"fixed"}:
        return "fixed"
    return "partly_fixed" if "fixed" in seen else "needs_human"
