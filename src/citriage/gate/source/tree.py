"""One tree for every language, so that each rule is written once."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

Language = Literal["python", "javascript", "go", "rust", "java"]
"""TypeScript counts as JavaScript."""


@dataclass(eq=False, slots=True)
class Node:
    kind: str
    """A key of `syntax.KINDS`, or else the grammar's own name."""
    line: int
    span: memoryview
    value: str | float | bool | None = None
    """A name, an operator, or the value of a literal."""
    role: str | None = None
    """The grammar's name for its place in the parent."""
    parts: list["Node"] = field(default_factory=list)
    """For a call, what is called and then the arguments. For a member, the owner and then the name."""
    parent: "Node | None" = field(default=None, repr=False)

    @property
    def text(self) -> str:
        return str(self.span, "utf-8", "replace")

    @property
    def words(self) -> str:
        """The text, whatever its layout."""
        return " ".join(self.text.split())

    @property
    def opening(self) -> str:
        """Its first words, at a cost that its size does not change."""
        return " ".join(str(self.span[:1_000], "utf-8", "replace").split())[:200]

    @property
    def name(self) -> str:
        """What a function or class is called, or the name that it is assigned to."""
        named = self.part("name")
        if named is None and self.parent and self.parent.kind in ("assign", "pair"):
            named = self.parent.parts[0]
        if named and named.kind in ("member", "index"):
            named = named.parts[-1]
        return str(named.value or named.text) if named else ""

    def part(self, *roles: str) -> "Node | None":
        return next((part for part in self.parts if part.role in roles), None)

    def walk(self, *kinds: str, skipping: tuple[str, ...] = ()) -> Iterator["Node"]:
        """Itself and all within, in the order written, without entering the kinds to skip."""
        pending = [self]
        while pending:
            node = pending.pop()
            if not kinds or node.kind in kinds:
                yield node
            if node is self or node.kind not in skipping:
                pending += reversed(node.parts)

    def ancestors(self, *kinds: str) -> Iterator["Node"]:
        node = self.parent
        while node:
            if not kinds or node.kind in kinds:
                yield node
            node = node.parent

    def enclosing(self, *kinds: str) -> "Node | None":
        return next(self.ancestors(*kinds), None)

    def names(self) -> set[str]:
        """The variables that it mentions."""
        return {str(node.value) for node in self.walk("name")}


def last_name(node: Node) -> str:
    """Of `a.b.c`, `c`."""
    return str((node.parts[-1] if node.kind == "member" else node).value)


def parameters(function: Node) -> list[str]:
    """With Go's receiver first."""
    lists = [part for part in function.parts if part.role in ("receiver", "parameters", "parameter")]
    found = (node for each in lists for node in each.walk("name", skipping=("type",)))
    return [str(node.value) for node in found if not _is_default(node, function)]


def _is_default(name: Node, function: Node) -> bool:
    for node in (name, *name.ancestors()):
        if node is function:
            break
        if node.role in ("value", "right", "type"):
            return True
    return False


def results(function: Node) -> list[Node]:
    """The expressions that a function may return."""
    returns = function.walk("return", skipping=("function",))
    body = function.part("body")
    return [node.parts[0] for node in returns if node.parts] + (tails(body) if body else [])


def tails(node: Node) -> list[Node]:
    """What a body evaluates to with no `return`: a lambda's expression, or the end of a Rust block."""
    if node.kind == "block":
        return tails(node.parts[-1]) if node.value == "has a value" else []
    return [] if node.kind in ("return", "raise") else [node]
