"""One distinct reason for a red run."""

from citriage.checks.model import Target
from citriage.frozen import Frozen
from citriage.logs.model import Category as Category


class EvidenceLine(Frozen):
    line: int
    text: str


class Cause(Frozen):
    fingerprint: str
    category: Category
    confidence: float
    reasoning: str
    evidence: tuple[EvidenceLine, ...] = ()
    excerpt: str = ""
    """The redacted part of the output that shows this cause."""
    failed_tests: tuple[str, ...] = ()
    targets: tuple[Target, ...] = ()
    """Where it shows in our own run of the checks. Empty if it was seen only in CI's log."""
