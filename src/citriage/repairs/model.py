"""A patch that has not been judged yet."""

from typing import Literal

from citriage.frozen import Frozen
from citriage.gate.model import Kind


class Proposal(Frozen):
    kind: Kind
    """Chooses the scope that the gate allows."""
    method: Literal["formatter", "pin", "lock", "revert", "model", "workflow"]
    patch: str
    """As `Repository.diff` gives it, against the commit under repair."""
    title: str
    """The subject of its commit."""
    explanation: str
    """For a person: what it does and, for a revert, what it takes away."""
