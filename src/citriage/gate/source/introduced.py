"""Constants that a patch brings in at a distance from their use: in another file, a field or an argument."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from citriage.gate.source.constants import Value, Varies
from citriage.gate.source.module import Module
from citriage.gate.source.pins import fixed
from citriage.gate.source.scopes import assigned, target_of
from citriage.gate.source.tree import Node, last_name, parameters


def introduced_constants(versions: Sequence[tuple[Module, Module]]) -> dict[str, Value]:
    """By name, over the old and new version of each file. Only a new name with one value counts."""
    known = {last_name(node) for old, _ in versions for node in old.nodes("name", "label")}
    values: dict[str, set[Value | Varies]] = defaultdict(set)
    for _, new in versions:
        for name, value in (*_assignments(new), *_arguments(new)):
            if name not in known:
                values[name].add(fixed(value, new))
    single = ((name, found.pop()) for name, found in values.items() if len(found) == 1)
    return {name: value for name, value in single if not isinstance(value, Varies)}


def _assignments(module: Module) -> Iterator[tuple[str, Node]]:
    for node in module.nodes("assign", "default_parameter", "typed_default_parameter", "assignment_pattern"):
        if (value := assigned(node)) and target_of(node).kind in ("name", "label", "member"):
            yield last_name(target_of(node)), value
    yield from ((last_name(node.parts[0]), node) for node in module.nodes("update") if node.parts)


def _arguments(module: Module) -> Iterator[tuple[str, Node]]:
    """What the file's own calls give to each parameter."""
    signatures = {function.name: parameters(function) for function in module.nodes("function")}
    for call in module.nodes("call"):
        names = [name for name in signatures.get(last_name(call.parts[0]), ()) if name not in ("self", "cls")]
        for name, argument in zip(names, call.parts[1:], strict=False):
            is_keyword = argument.kind == "pair"
            yield (last_name(argument.parts[0]), argument.parts[1]) if is_keyword else (name, argument)
