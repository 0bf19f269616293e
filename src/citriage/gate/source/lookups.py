"""Reads a look-up as special cases: for each row, the input that picks it and the answer that it gives."""

import re
from collections.abc import Sequence

from citriage.gate.source.constants import Value
from citriage.gate.source.module import Module
from citriage.gate.source.pins import Pin, searched
from citriage.gate.source.tables import Row
from citriage.gate.source.tree import Node, last_name, parameters

_NAME = re.compile(r"(?!True|False|None)\D*")
_KEEPS_ITS_PLACE = ("int", "abs", "min", "Number", "floor", "trunc")
_MOST_STEPS = 6


def keyed(rows: Sequence[Row], key: Node) -> list[tuple[Pin, Value]]:
    keys = tuple(row[0] for row in rows)
    return [(Pin(key, value, among=keys), answer) for value, answer in rows]


def listed(items: tuple[Value, ...], key: Node, module: Module) -> list[tuple[Pin, Value]]:
    """A plain list is a table too, where an input says which item to take: `answers[n - 1]`."""
    if not items:
        return []
    if pins := searched(key, module):  # `answers[inputs.index(n)]`
        return [*zip(pins, items, strict=False)]
    subject, first = _input_of(key, module)
    # Names, such as those of the planets, can only be listed. Other answers prove nothing by being many.
    are_names = len(set(items)) == len(items) and all(_NAME.fullmatch(str(item)) for item in items)
    among = items if are_names else ()
    return [(Pin(subject, first + at, among=among), item) for at, item in enumerate(items)] if subject else []


def _input_of(key: Node, module: Module) -> tuple[Node | None, float]:
    """The parameter or field that an index comes from, and its value for the first item."""
    function, first = key.enclosing("function"), 0.0
    inputs = {"self", "this", *(parameters(function) if function else ())}
    for _ in range(_MOST_STEPS):
        owner = key.parts[0] if key.kind == "member" and last_name(key) != "length" else key
        if owner.kind == "name" and owner.value in inputs:
            return key, first
        if (
            key.kind == "binary"
            and key.value in ("-", "+")
            and isinstance(shift := key.parts[1].value, float)
        ):
            key, first = key.parts[0], first + (shift if key.value == "-" else -shift)
        elif key.kind == "call" and key.parts[1:] and last_name(key.parts[0]) in _KEEPS_ITS_PLACE:
            key = key.parts[1]
        elif key.kind == "type_cast_expression":
            key = key.parts[0]
        elif key.kind == "name" and len(module.scopes.lookup(key)) == 1:
            key = next(iter(module.scopes.expressions(key)), key)
    return None, first
