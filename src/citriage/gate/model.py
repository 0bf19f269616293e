"""The gate's answer."""

from typing import Literal

from citriage.checks.model import CheckRun
from citriage.frozen import Frozen

Kind = Literal["bug", "dependency", "format"]

GATE_VERSION = 1
"""Part of every stored proof's key: raise it when a rule gets stricter."""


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
