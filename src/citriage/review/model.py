"""What is reviewed, what the reviewers say of it, and the report."""

from typing import Literal, get_args

from pydantic import computed_field

from citriage.agents.budget import Cost
from citriage.frozen import Frozen, digest
from citriage.recipe.model import Recipe
from citriage.state.effects import Write

Severity = Literal["critical", "major", "minor"]
Verdict = Literal["ship", "fix first", "rewrite"]

WORST_FIRST: tuple[Severity, ...] = get_args(Severity)
FIRST_FIXES = 3


class Subject(Frozen):
    """Equal subjects are the same piece of work."""

    origin: str
    title: str
    """Such as "the uncommitted change"."""
    base: str
    head: str
    whole: tuple[str, ...] = ()
    """Where there are any, these files are reviewed in full, and no others."""
    pull: int | None = None
    recipe: Recipe | None = None
    """The base's. None where no code may or can be run."""
    no_recipe: str = ""
    """Why that is."""
    notes: tuple[str, ...] = ()


class Demonstration(Frozen):
    """A test that fails because of the bug."""

    path: str
    """A new file, where the repository's test runner will find it."""
    content: str
    prediction: str
    """Words that its failure message will hold, such as the name of the exception."""


class Finding(Frozen):
    file: str
    line: int
    severity: Severity
    description: str
    reviewers: tuple[str, ...]
    quote: str = ""
    removed: bool = False
    """It is about code that the change removes, so `line` counts in the base's file."""
    also: tuple[str, ...] = ()
    """How its duplicates put it."""
    test: Demonstration | None = None
    proven: bool = False
    proof: str = ""
    """What came of the test."""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}{' (removed)' if self.removed else ''}"

    @property
    def blocks(self) -> bool:
        return self.proven or self.severity != "minor"

    @property
    def fingerprint(self) -> str:
        """Stays the same when lines above it move, or a model chooses other words."""
        return digest(self.file, self.reviewers[0], "".join(self.quote.split()) or self.description)


class Attendance(Frozen):
    name: str
    state: Literal["ran", "failed", "not run"]
    """`failed`: it was started and gave no answer, so the change cannot ship."""
    detail: str = ""


class Opinion(Frozen):
    """What one reviewer says of the change, or of one part of it."""

    reviewer: Attendance
    findings: tuple[Finding, ...] = ()
    is_claim: bool = False
    """A model's findings, whose quotations are yet to be checked."""

    @classmethod
    def of(cls, name: str, findings: list[Finding], detail: str = "") -> "Opinion":
        return cls(reviewer=Attendance(name=name, state="ran", detail=detail), findings=tuple(findings))

    @classmethod
    def lacking(cls, name: str, state: Literal["failed", "not run"], reason: str) -> "Opinion":
        return cls(reviewer=Attendance(name=name, state=state, detail=reason))


class ReviewReport(Frozen):
    repository: str
    change: str
    base: str
    head: str
    files: int
    verdict: Verdict
    findings: tuple[Finding, ...]
    """Proven ones first, then by severity."""
    dropped: int
    """Claims whose quoted code was not at their place."""
    reviewers: tuple[Attendance, ...]
    notes: tuple[str, ...] = ()
    cost: Cost = Cost()
    link: str | None = None
    """To the review on GitHub."""
    writes: tuple[Write, ...] = ()
    """What a dry run would have written."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def totals(self) -> dict[Severity, int]:
        return {level: sum(each.severity == level for each in self.findings) for level in WORST_FIRST}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def fix_first(self) -> list[str]:
        return [f"{each.place}: {each.description}" for each in self.findings[:FIRST_FIXES]]

    @property
    def failures(self) -> list[Attendance]:
        return [each for each in self.reviewers if each.state == "failed"]
