"""The gate's answer."""

from collections.abc import Iterable
from typing import Literal

from citriage.checks.model import CheckRun
from citriage.frozen import Frozen
from citriage.logs.redact import redact
from citriage.text import encodable

Kind = Literal["bug", "dependency", "format"]

GATE_VERSION = 2
"""Part of every stored proof's key: raise it when a rule gets stricter."""

_HARSHNESS = ("pass", "needs_approval", "fail")


class GateCheck(Frozen):
    name: str
    passed: bool
    detail: str


class Verdict(Frozen):
    verdict: Literal["pass", "fail", "needs_approval"]
    checks: tuple[GateCheck, ...]
    """In the order run."""
    suggestion: str | None = None
    """On `fail`, what to mend first."""
    warnings: tuple[str, ...] = ()
    after: CheckRun | None = None
    """The checks on the patched commit, where the gate got that far."""
    flaky: tuple[str, ...] = ()
    """The tests, or whole checks, that the gate saw both pass and fail without the patch."""

    @classmethod
    def accept(cls, name: str, detail: str, warnings: Iterable[str] = ()) -> "Verdict":
        check = GateCheck(name=name, passed=True, detail=_safe(detail))
        return cls(verdict="pass", checks=(check,), warnings=tuple(map(_safe, warnings)))

    @classmethod
    def refuse(cls, name: str, detail: str, suggestion: str) -> "Verdict":
        check = GateCheck(name=name, passed=False, detail=_safe(detail))
        return cls(verdict="fail", checks=(check,), suggestion=_safe(suggestion))

    def then(self, later: "Verdict") -> "Verdict":
        """Both together: the harsher verdict stands."""
        return Verdict(
            verdict=max(self.verdict, later.verdict, key=_HARSHNESS.index),
            checks=self.checks + later.checks,
            suggestion=self.suggestion or later.suggestion,
            warnings=self.warnings + later.warnings,
            after=later.after or self.after,
            flaky=self.flaky + later.flaky,
        )


class Finding(Frozen):
    """Something wrong or doubtful at one place in a change."""

    rule: str
    file: str
    line: int = 1
    """In the changed file; for something removed, where it used to be."""
    description: str
    advice: str = ""
    blocks: bool = True
    """False for a doubt, which is only a warning."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line} {self.description}"


def _safe(text: str) -> str:
    """A verdict quotes the patch, which may hold a secret or a name that is not UTF-8."""
    return redact(encodable(text))
