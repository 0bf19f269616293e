"""What each name of a file may stand for. The order of statements is ignored, so no order hides one."""

from collections import defaultdict
from collections.abc import Iterator

from citriage.gate.source.imports import imports_of
from citriage.gate.source.syntax import Source
from citriage.gate.source.tree import Node, parameters

Binding = Node | str | None
"""An expression, the target of an import, or something unknown such as a parameter."""


class Scopes:
    def __init__(self, source: Source) -> None:
        self._bound: dict[tuple[Node | None, str], list[Binding]] = defaultdict(list)
        self.wildcards: list[str] = []
        for node in source.root.walk(
            "import", "assign", "update", "function", "class", "loop", "as_pattern_target"
        ):
            scope = node if node.kind == "function" else node.enclosing("function")
            for name, binding in self._bindings(node, source):
                self._bound[scope, name].append(binding)
            if node.kind in ("function", "class") and node.part("name") and not node.enclosing("class"):
                self._bound[node.enclosing("function"), node.name].append(node)

    def lookup(self, name: Node) -> list[Binding]:
        """Empty for a built-in, or a name from another file of the package."""
        for scope in (*name.ancestors("function"), None):
            if found := self._bound.get((scope, str(name.value))):
                return found
        return []

    def is_global(self, name: str) -> bool:
        return bool(self._bound.get((None, name)))

    def expressions(self, name: Node) -> list[Node]:
        return [binding for binding in self.lookup(name) if isinstance(binding, Node)]

    def _bindings(self, node: Node, source: Source) -> Iterator[tuple[str, Binding]]:
        if node.kind == "import":
            found = imports_of(node, source.language)
            self.wildcards += [each.target for each in found if each.name == "*"]
            yield from ((each.name, each.target) for each in found)
        elif node.kind == "function":
            yield from ((name, None) for name in parameters(node))
        elif node.kind == "as_pattern_target":
            yield from ((name, None) for name in node.names())
        elif node.kind == "assign":
            if value := assigned(node):
                yield from _unpacked(target_of(node), value)
        elif node.kind != "class" and (target := _changed_by(node)):
            yield from ((name, None) for name in target.names())


def target_of(assignment: Node) -> Node:
    return assignment.part("left", "name", "pattern", "property") or assignment.parts[0]


def assigned(assignment: Node) -> Node | None:
    value = assignment.part("right", "value")
    return assigned(value) if value and value.kind == "assign" else value


def ranged_over(name: Node) -> Node | None:
    """What a name takes its values from, as the variable of a loop, a generator or an array's callback."""
    for holder in name.ancestors("loop", "generator_expression", "function") if name.kind == "name" else ():
        if holder.kind == "function":
            callee = holder.parent.parts[0] if holder.parent and holder.parent.kind == "call" else holder
            return callee.parts[0] if callee.kind == "member" and parameters(holder) == [name.value] else None
        loop = holder if holder.kind == "loop" else holder.parts[-1]
        loop = next((part for part in loop.parts if part.kind == "range_clause"), loop)
        if (target := _changed_by(loop)) and target.names() - {"_"} == {name.value}:
            return loop.part("right", "value")
    return None


def _changed_by(node: Node) -> Node | None:
    """The variable of a loop, or the target of a `+=`."""
    holder = next((part for part in node.parts if part.kind == "range_clause"), node)
    target = holder.part("left", "pattern", "name", "argument")
    return target if target and target.kind not in ("member", "index") else None


def _unpacked(target: Node, value: Node) -> Iterator[tuple[str, Binding]]:
    if target.kind == "name":
        yield str(target.value), value
    elif target.kind == "collection" and target.text.startswith("{"):
        for part in target.parts:
            key, inner = part.parts if part.kind == "pair" else (part, part)
            label = Node("label", key.line, key.span, key.value) if key is inner else key
            yield from _unpacked(
                inner, Node("index", key.line, key.span, parts=[value, label], parent=target)
            )
    elif target.kind == value.kind == "collection" and len(target.parts) == len(value.parts):
        for pair in zip(target.parts, value.parts, strict=True):
            yield from _unpacked(*pair)
    elif target.kind == "collection":
        yield from ((str(part.value), value if part.kind == "name" else None) for part in target.parts)
