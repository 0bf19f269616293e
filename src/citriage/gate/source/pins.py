"""Reads a condition as the exact values that it lets through."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, product

from citriage.gate.source.constants import VARIES, Value, Varies
from citriage.gate.source.module import Module
from citriage.gate.source.scopes import ranged_over
from citriage.gate.source.tree import Node, last_name

MAX_ALTERNATIVES = 64
CONNECTIVES = ("and", "&&", "or", "||")

_EQUAL, _UNEQUAL = ("==", "===", "is"), ("!=", "!==", "is not")
EQUALITIES = (*_EQUAL, *_UNEQUAL)
_FOUND = re.compile(r"(>= 0|> -1|!==? -1)")
_LONGEST_PERIOD = 1_000
_MAKES_A_VALUE = re.compile(r"(^|\.|::)([A-Z]|date|time|hash$|resolve$|new$)\w*(\.of)?$")
_COMPARES = re.compile(
    r"(?i)(deep|strict|isdeepstrict)?(equals?|eq|__eq__)(fold|ignorecase)?|isclose|is|matches|fullmatch"
)
_CONTAINS = re.compile(
    r"(?i)contains(_?key)?|includes|has|starts_?with|ends_?with|has(pre|suf)fix|test|match"
)


@dataclass(frozen=True, eq=False)
class Pin:
    subject: Node
    value: Value
    among: tuple[Value, ...] = ()
    """Every value that the same list, switch or table names."""
    in_part: bool = False
    """The subject need only contain the value."""
    written: Node | None = None


@dataclass(frozen=True)
class Guard:
    """One way of meeting a condition: all of its pins hold."""

    pins: tuple[Pin, ...] = ()
    has_rule: bool = False
    """It also asks something general, such as whether a year is a leap year."""

    def __add__(self, other: "Guard") -> "Guard":
        return Guard((*dict.fromkeys(self.pins + other.pins),), self.has_rule or other.has_rule)


def fixed(node: Node, module: Module) -> Value | Varies:
    """A constant, or the constants from which an object is made, as in `date(2024, 2, 29)`."""
    value = module.constants.value(node)
    if value is not VARIES or node.kind not in ("call", "collection") or len(node.parts) < 2:
        return value
    if node.kind == "call" and not _MAKES_A_VALUE.search(node.parts[0].words):
        return VARIES
    pieces = node.parts[1:] if node.kind == "call" else node.parts
    known = fixed_among(pieces, module)
    return known if len(known) == len(pieces) else VARIES


def meant(node: Node, module: Module) -> Value | Varies:
    """A constant, or what the patch has put in a name of its own, wherever it did that."""
    value = fixed(node, module)
    is_named = value is VARIES and node.kind in ("name", "member")
    return module.introduced.get(last_name(node), VARIES) if is_named else value


def fixed_among(nodes: Iterable[Node], module: Module) -> tuple[Value, ...]:
    """The values of those that have one."""
    values = (fixed(node, module) for node in nodes)
    return tuple(value for value in values if not isinstance(value, Varies))


def guards_of(node: Node, module: Module, *, negated: bool = False, either_way: bool = False) -> list[Guard]:
    """The ways of meeting a condition. With `either_way`, also those of failing it."""
    if either_way:
        both = guards_of(node, module) + guards_of(node, module, negated=True)
        return [guard for guard in both if guard.pins]
    if node.kind == "unary" and node.value in ("not", "!"):
        return guards_of(node.parts[0], module, negated=not negated)
    if node.kind == "call" and len(node.parts) == 2 and node.parts[0].value in ("bool", "Boolean"):
        return guards_of(node.parts[1], module, negated=negated)
    if inner := _condition_on_any(node):
        return guards_of(inner, module, negated=negated)
    if node.kind == "let_condition" and not negated:  # Rust's `if let 7 = n`
        return [Guard((pin,)) for pin in _equal(node.parts[-1], node.parts[0], module)] or [
            Guard(has_rule=True)
        ]
    if node.kind == "name" and _is_a_named_condition(node, module):
        return module.once(_named_guards, module.scopes.expressions(node)[0], negated)
    if node.kind == "binary" and node.value in CONNECTIVES:
        left, right = (guards_of(part, module, negated=negated) for part in node.parts[:2])
        if (node.value in ("or", "||")) != negated:
            return (left + right)[:MAX_ALTERNATIVES]
        narrow = [] if negated else _narrow_range(node, module)
        return narrow or [one + other for one, other in islice(product(left, right), MAX_ALTERNATIVES)]
    if node.value == "== ==" and not negated:  # `a == b == 2`
        return [Guard(tuple(pin for part in node.parts[:2] for pin in _equal(part, node.parts[2], module)))]
    pins = _compared(node, module, negated) if node.kind == "binary" else _asked(node, module, negated)
    is_bound = node.kind == "binary" and node.parts[0].kind == "name" and node.parts[1].kind == "literal"
    return [Guard((pin,)) for pin in pins] or _narrow_range(node, module) or [Guard(has_rule=not is_bound)]


def _condition_on_any(call: Node) -> Node | None:
    """Of `any(n == each for each in ...)`, or `.some((each) => n === each)`."""
    is_any = call.kind == "call" and len(call.parts) == 2 and last_name(call.parts[0]) in ("any", "some")
    return call.parts[1].part("body") if is_any else None


def searched(call: Node, module: Module) -> list[Pin]:
    """Of `[7, 3].index(n)`, in the list's order."""
    is_search = call.kind == "call" and len(call.parts) == 2 and call.parts[0].kind == "member"
    if not (is_search and last_name(call.parts[0]) in ("index", "indexOf")):
        return []
    return [pin for pin in _contained(call.parts[1], call.parts[0].parts[0], module) if pin.among]


def _named_guards(condition: Node, negated: bool, module: Module) -> list[Guard]:
    return guards_of(condition, module, negated=negated)


def _is_a_named_condition(name: Node, module: Module) -> bool:
    """Defined once, and earlier, which rules out a cycle."""
    found = module.scopes.expressions(name)
    return (
        len(found) == 1
        and found[0].kind == "binary"
        and found[0].line < name.line
        and len(found[0].span) < 500
    )


def _compared(node: Node, module: Module, negated: bool) -> list[Pin]:
    left, right = node.parts[:2]
    if node.value in (_UNEQUAL if negated else _EQUAL):
        return _equal(left, right, module)
    if node.value in ("-", "^") and negated:
        return _equal(left, right, module)
    if node.value == ("not in" if negated else "in"):
        return _contained(left, right, module)
    if _FOUND.fullmatch(f"{node.value} {right.opening}") and not negated:
        return searched(left, module)
    nearly = node.value in ("<", "<=") and isinstance(limit := fixed(right, module), float) and limit < 0.1
    if nearly and not negated and re.search(r"(?i)abs\(", left.text):
        gaps = [each for each in left.walk("binary") if each.value == "-"]
        return _equal(gaps[0].parts[0], gaps[0].parts[1], module) if gaps else []
    return []


def _asked(call: Node, module: Module, negated: bool) -> list[Pin]:
    if call.kind != "call" or negated or len(call.parts) < 2:
        return []
    callee = call.parts[0]
    method = last_name(callee)
    operands = (
        call.parts[1:3]
        if len(call.parts) > 2 or callee.kind != "member"
        else [callee.parts[0], call.parts[1]]
    )
    if len(operands) == 2 and _COMPARES.fullmatch(method):
        return _equal(operands[0], operands[1], module)
    if len(operands) == 2 and _CONTAINS.fullmatch(method):
        pair = operands if method in ("test", "match") else operands[::-1]
        return _contained(pair[0], pair[1], module)
    return []


def _equal(one: Node, other: Node, module: Module) -> list[Pin]:
    for subject, written in ((one, other), (other, one)):
        value = meant(written, module)
        if (
            not isinstance(value, Varies)
            and fixed(subject, module) is VARIES
            and not _is_periodic(subject, module)
        ):
            return [Pin(subject, value, written=written)]
        if (items := ranged_over(written)) and (pins := _contained(subject, items, module)):
            return [pin for pin in pins if pin.among]
    return []


def _is_periodic(subject: Node, module: Module) -> bool:
    """Endlessly many inputs give each value of `n % 3`."""
    sources = [subject, *(module.scopes.expressions(subject) if subject.kind == "name" else ())]
    steps = (each for source in sources for each in source.walk("binary", "unary"))
    return any(each.value in ("%", "&", "typeof") and not _is_long(each.parts[-1].value) for each in steps)


def _is_long(period: object) -> bool:
    """`year % 10000 == 1900` is one year, for all that."""
    return isinstance(period, float) and period > _LONGEST_PERIOD and period % 10 == 0


def _contained(item: Node, container: Node, module: Module) -> list[Pin]:
    piece, whole = fixed(item, module), meant(container, module)
    piece = meant(item, module) if whole is VARIES else piece
    if isinstance(whole, tuple) and piece is VARIES and not _is_periodic(item, module):
        return [Pin(item, value, among=whole, written=container) for value in whole]
    if isinstance(piece, float) and whole is VARIES:
        return [Pin(container, piece, in_part=True, written=item)]
    if isinstance(piece, str) and whole is VARIES:
        is_exact = piece.startswith("^") and piece.endswith("$")
        return [Pin(container, piece.strip("^$"), in_part=not is_exact, written=item)]
    return []


def _narrow_range(node: Node, module: Module) -> list[Guard]:
    """`99 < n < 101` is `n == 100`."""
    comparisons = node.parts if node.value in ("and", "&&") else [node]
    if not all(each.kind == "binary" and set(str(each.value)) <= set("<>= ") for each in comparisons):
        return []
    operands = [part for each in comparisons for part in each.parts]
    bounds = [value for each in operands if isinstance(value := fixed(each, module), float)]
    subjects = {each.words: each for each in operands if fixed(each, module) is VARIES}
    strict = "=" not in "".join(str(each.value) for each in comparisons)
    if len(bounds) != 2 or len(subjects) != 1 or abs(bounds[0] - bounds[1]) > 2 * strict:
        return []
    return [Guard((Pin(subject, sum(bounds) / 2),)) for subject in subjects.values()]
