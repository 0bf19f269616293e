"""What a log says. Plain dataclasses, because importing pydantic would double the start-up time."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Category = Literal["env", "flake", "bug", "dependency", "infra", "unknown"]


class Evidence(NamedTuple):
    line: int
    """Counted from 1; a line ends at a line feed."""
    text: str


@dataclass(frozen=True, kw_only=True)
class Explanation:
    category: Category
    confidence: float
    reasoning: str
    fingerprint: str
    """Equal for two runs that failed for the same cause, whatever their times, paths and ids."""
    evidence: tuple[Evidence, ...] = ()
    """Best first."""
    excerpt: str = ""
    """The log's own lines, without colour codes, time stamps or secrets."""
    failed_tests: tuple[str, ...] = ()
    job: str | None = None
    """In a zip, the log that the evidence is from."""


@dataclass(frozen=True, kw_only=True)
class LogCause(Explanation):
    """One failure, with its repeats and echoes."""

    signature: str | None = None
    """The name of the row that classed it."""
    tool: str | None = None
    facts: dict[str, str] = field(default_factory=dict)
    """What the rows captured, such as `variable`, `package`, `module` or `file`."""


@dataclass(frozen=True, kw_only=True)
class Diagnosis(Explanation):
    """A whole log. Its class and reasoning are those of its leading cause."""

    failed: bool
    step: str | None = None
    """The failed step's name or command."""
    causes: tuple[LogCause, ...] = ()
    """One for each unrelated failure, the leading one first."""
