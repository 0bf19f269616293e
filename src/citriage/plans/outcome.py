"""What a worker reports. It decides nothing."""

from typing import Literal

from citriage.frozen import Frozen


class Evidence(Frozen):
    level: str
    """`premises`, `work`, `scope`, `checks`, `behaviour`, `audit` or `integration`."""
    command: str
    passed: bool
    detail: str = ""
    """For a failure, its diagnosis."""

    def __str__(self) -> str:
        return (
            f"{self.level}: `{self.command}` {'passed' if self.passed else 'failed'}\n{self.detail}".strip()
        )


class Piece(Frozen):
    """One task's own change."""

    base: str
    commit: str


class Outcome(Frozen):
    kind: Literal["proven", "false_premise", "question", "failed", "collision"]
    summary: str = ""
    evidence: tuple[Evidence, ...] = ()
    patch: str = ""
    piece: Piece | None = None
    paths: tuple[str, ...] = ()
    """What it changed; for a collision, where the tasks that it needs conflict."""
    seconds: float = 0
    """How long the work and its evidence took."""

    def __str__(self) -> str:
        return "\n".join([self.summary, *(str(each) for each in self.evidence if not each.passed)]).strip()
