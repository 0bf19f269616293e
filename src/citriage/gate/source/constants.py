"""Works out the value of an expression that depends on nothing, however it is spelled."""

import base64
import codecs
import json
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from citriage.gate.source.scopes import Scopes
from citriage.gate.source.tree import Node, last_name

Atom = str | float | bool | None
Value = Atom | tuple["Value", ...]
MAX_LENGTH = 10_000

_SENTINELS = re.compile(
    r"(?i)true|false|yes|no|on|off|null|none|nil|nan|inf(inity)?|n/a|undefined|-?0|[\W_]{0,2}"
)


class Varies:
    """Stands for the value of what is no constant."""


VARIES = Varies()

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": lambda left, right: (
        _repeated(left, right) if isinstance(left, tuple) else float(left) * float(right)
    ),
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": lambda left, right: _filled(left, *atoms(right)) if isinstance(left, str) else left % right,
    "==": operator.eq,
    "===": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}


def _filled(template: str, *pieces: Any) -> str:
    """Only plain places, since a width such as `{:>999999999}` would cost that much memory."""
    remaining = [*pieces]
    return re.sub(r"%s|\{\}", lambda _: remaining.pop(0), template)


def _repeated(items: tuple[Value, ...], times: float) -> Value | Varies:
    return items * int(times) if len(items) * times <= MAX_LENGTH else VARIES


def _characters(*codes: Any) -> str:
    return "".join(chr(int(code or 0)) for code in atoms(codes))


def _decoded(text: str, encoding: str = "") -> str:
    decoders: dict[str, Callable[[str], bytes]] = {"base64": base64.b64decode, "hex": bytes.fromhex}
    if encoding in ("rot13", "rot_13"):
        return codecs.decode(text, "rot13")
    return decoders[encoding](text).decode() if encoding in decoders else text


def _tupled(data: Any) -> Any:
    items = data.items() if isinstance(data, dict) else data
    return tuple(map(_tupled, items)) if isinstance(data, dict | list | tuple) else data


_CONVERSIONS = """
str string tostring to_string to_owned to_vec into some ok valueof decimal bigdecimal fraction
list tuple set frozenset dict map freeze int64 float64 encode
"""
# By the last part of the function's name, in lower case. A constant receiver comes as the first argument.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "join": lambda a, b=",": a.join(b) if isinstance(a, str) else b.join(a),
    **dict.fromkeys(("loads", "parse"), lambda text: _tupled(json.loads(text, parse_int=float))),
    "range": lambda *ends: tuple(map(float, range(*map(int, ends))[: MAX_LENGTH + 1])),
    "zip": lambda *lists: tuple(zip(*lists, strict=False)),
    "concat": lambda *texts: "".join(texts),
    **dict.fromkeys(("format", "sprintf"), _filled),
    "replace": lambda text, old, new: text.replace(old, new) if len(text) * len(new) < MAX_LENGTH else VARIES,
    "split": lambda text, at=None: tuple(text if at == "" else text.split(at)),
    **dict.fromkeys(("reverse", "reversed"), lambda items: items[::-1]),
    **dict.fromkeys(("lower", "tolowercase", "tolower"), str.lower),
    **dict.fromkeys(("upper", "touppercase", "toupper"), str.upper),
    **dict.fromkeys(("strip", "trim"), str.strip),
    **dict.fromkeys(("chr", "fromcharcode", "bytes"), _characters),
    **dict.fromkeys(("b64decode", "atob"), lambda text: _decoded(text, "base64")),
    **dict.fromkeys(("fromhex", "unhexlify"), lambda text: _decoded(text, "hex")),
    **dict.fromkeys(("decode", "from"), _decoded),
    **dict.fromkeys(("int", "float", "number", "parseint"), float),
    **dict.fromkeys(("bool", "boolean"), bool),
    **dict.fromkeys(("vec", "of", "aslist", "listof", "entry", "ofentries"), lambda *items: items),
    **dict.fromkeys(_CONVERSIONS.split(), lambda *items: items[0] if len(items) == 1 else items),
}


class Constants:
    def __init__(self, scopes: Scopes) -> None:
        self._scopes = scopes
        self._known: dict[Node, Value | Varies] = {}

    def value(self, node: Node) -> Value | Varies:
        if node.kind == "literal":
            return node.value
        if node not in self._known:
            self._known[node] = VARIES  # which also ends a cycle of names
            with suppress(TypeError, ValueError, ArithmeticError, LookupError, AttributeError):
                found = self._work_out(node)
                self._known[node] = VARIES if _size(found) > MAX_LENGTH else found
        return self._known[node]

    def string(self, node: Node) -> str | None:
        value = self.value(node)
        return value if isinstance(value, str) else None

    def _all(self, nodes: list[Node]) -> tuple[Any, ...]:
        values = tuple(map(self.value, nodes))
        if VARIES in values:
            raise ValueError("not a constant")
        return values

    def _work_out(self, node: Node) -> Any:
        parts = node.parts
        match node.kind:
            case "name":
                [binding] = self._scopes.lookup(node) or [None]
                return self.value(binding) if isinstance(binding, Node) else {"None": None}[str(node.value)]
            case "label" | "identifier":
                return node.value
            case "template":
                return "".join(self._all(parts))
            case "collection" | "pair":
                return self._all(parts)
            case "composite_literal" | "array_creation_expression" | "struct_expression" | "cast_expression":
                return self.value(parts[-1])
            case "unary":
                operand = self._all(parts)[0]
                return (
                    -operand if node.value == "-" else {"not": not operand, "!": not operand}[str(node.value)]
                )
            case "binary":
                return _OPERATORS[str(node.value)](*self._all(parts))
            case "index" if parts[1].words == "::-1":
                return self._all(parts[:1])[0][::-1]
            case "call":
                return self._call(parts[0], parts[1:])
        return VARIES

    def _call(self, callee: Node, arguments: list[Node]) -> Any:
        function = _FUNCTIONS[last_name(callee).lower()]
        has_receiver = callee.kind == "member" and self.value(callee.parts[0]) is not VARIES
        return function(*self._all(callee.parts[:has_receiver] + arguments))


def atoms(value: Value) -> list[Atom]:
    """The plain values within, in order."""
    return [atom for part in value for atom in atoms(part)] if isinstance(value, tuple) else [value]


def is_plain(atom: Atom) -> bool:
    """A value that any code might name."""
    if isinstance(atom, str):
        return bool(_SENTINELS.fullmatch(atom))
    return atom is None or abs(atom) in (0, 1)


def _size(value: object) -> int:
    if isinstance(value, tuple):
        return 1 + sum(map(_size, value))
    return len(value) if isinstance(value, str) else 1
