"""Evaluates GitHub's `${{ }}` expressions as far as they can be known without a run."""

import json
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate
from typing import Any

MAX_LENGTH = 21_000  # GitHub's own limit
MAX_NESTING = 50
SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
EMBEDDED = re.compile(r"\$\{\{((?:'[^'\n]{0,1000}+'|[^'}$]){0,2000}+)\}\}")
TOKEN = re.compile(r"'(?:[^']|'')*+'|-?\d[\w.]*|[A-Za-z_][\w-]*|[<>=!]=|&&|\|\||\S")
LITERALS = {"true": True, "false": False, "null": None}
ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARISONS = ORDER | {"==": operator.eq, "!=": operator.ne}


class Unknown:
    """A value that only a real run has."""


UNKNOWN = Unknown()


class Late(str):
    """Text that holds `${NAME}`, for the shell to fill in."""


class Partial(dict[str, Any]):
    """A context of which only some keys are known."""

    def __init__(self, known: Mapping[str, Any], other: Callable[[str], Any] = lambda key: UNKNOWN) -> None:
        super().__init__(known)
        self.other = other


class Unresolved(Exception):
    def __init__(self, expression: str) -> None:
        super().__init__(f"`${{{{ {' '.join(expression.split()):.100} }}}}` is known only in a run on GitHub")


def evaluate(expression: str, contexts: Mapping[str, Any]) -> Any:
    if len(expression) > MAX_LENGTH:
        return UNKNOWN
    parser = Parser(expression, contexts)
    try:
        value = parser.either()
    except (ValueError, TypeError, LookupError, RecursionError):
        return UNKNOWN
    return UNKNOWN if parser.tokens else value


def resolve(value: Any, contexts: Mapping[str, Any]) -> Any:
    """A YAML value with its expressions filled in. One that is the whole of a string keeps its type."""
    if isinstance(value, dict):
        return {key: resolve(item, contexts) for key, item in value.items()}
    if isinstance(value, list):
        return [resolve(item, contexts) for item in value]
    if not isinstance(value, str):
        return value
    if whole := EMBEDDED.fullmatch(value.strip()):
        return evaluate(whole[1], contexts)
    try:
        return interpolate(value, contexts)
    except Unresolved:
        return UNKNOWN


def as_table(value: Any, contexts: Mapping[str, Any]) -> dict[str, Any]:
    """A table that may be written as one expression. Empty where only a run can fill it in."""
    table = resolve(value, contexts) if isinstance(value, str) else value
    return {as_text(key): item for key, item in table.items()} if isinstance(table, dict) else {}


def interpolate(text: str, contexts: Mapping[str, Any]) -> str:
    parts: list[Any] = EMBEDDED.split(text)
    room = MAX_LENGTH  # values that are made of each other could double at every step
    for position in range(1, len(parts), 2):
        value = evaluate(parts[position], contexts)
        if value is UNKNOWN or (room := room - len(as_text(value))) < 0:
            raise Unresolved(parts[position])
        parts[position] = value
    return joined(parts)


def holds(condition: object, contexts: Mapping[str, Any]) -> bool | None:
    """The outcome of an `if:`, or None where only a run can tell."""
    if not isinstance(condition, str):
        return condition is None or bool(condition)
    return truth(resolve(condition, contexts) if "${{" in condition else evaluate(condition, contexts))


def may_hold(condition: object, contexts: Mapping[str, Any]) -> bool:
    return holds(condition, contexts) is not False


def truth(value: Any) -> bool | None:
    return None if isinstance(value, Unknown | Late) else value not in (None, False, "")


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else json.dumps(value, default=str, skipkeys=True)


def joined(parts: list[Any]) -> str:
    text = "".join(map(as_text, parts))
    return Late(text) if any(isinstance(part, Late) for part in parts) else text


def as_number(value: Any) -> float:
    try:
        return float(0 if value in (None, "") else value)
    except (ValueError, TypeError, OverflowError):
        return math.nan


def compare(sign: str, left: Any, right: Any) -> Any:
    if truth(left) is None or truth(right) is None:
        return UNKNOWN
    if isinstance(left, str) and isinstance(right, str):
        return COMPARISONS[sign](left.lower(), right.lower())
    return COMPARISONS[sign](as_number(left), as_number(right))


def member(value: Any, key: Any) -> Any:
    if value is UNKNOWN or key is UNKNOWN or key == "*":
        return UNKNOWN
    if isinstance(value, list):
        return value[int(key)] if 0 <= as_number(key) < len(value) else None
    if not isinstance(value, Mapping):
        return None
    for name in value:
        if str(name).lower() == as_text(key).lower():
            return value[name]
    return value.other(as_text(key)) if isinstance(value, Partial) else None


def contains(where: Any, what: Any) -> bool:
    if isinstance(where, list):
        return any(compare("==", item, what) is True for item in where)
    return as_text(what).lower() in as_text(where).lower()


def fill(template: str, *values: Any) -> str:
    pieces = re.split(r"(\{\{|\}\}|\{\d+\})", as_text(template))
    pieces[1::2] = [piece[0] if piece in ("{{", "}}") else values[int(piece[1:-1])] for piece in pieces[1::2]]
    if sum(len(as_text(piece)) for piece in pieces) > MAX_LENGTH:
        raise ValueError("the result is too long")
    return joined(pieces)


def join(items: Any, glue: Any = ",") -> Any:
    if not isinstance(items, list):
        return items
    return (
        UNKNOWN if len(items) * len(as_text(glue)) > MAX_LENGTH else as_text(glue).join(map(as_text, items))
    )


def from_json(written: Any) -> Any:
    text = as_text(written)
    depth = max(accumulate((letter in "[{") - (letter in "]}") for letter in text), default=0)
    return UNKNOWN if depth > MAX_NESTING or SURROGATE.search(text) else json.loads(text)


def first_case(*values: Any) -> Any:
    return next((value for test, value in zip(values[::2], values[1::2], strict=False) if test), values[-1])


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "success": lambda: True,
    "always": lambda: True,
    "failure": lambda: False,
    "cancelled": lambda: False,
    "contains": contains,
    "startswith": lambda text, start: as_text(text).lower().startswith(as_text(start).lower()),
    "endswith": lambda text, end: as_text(text).lower().endswith(as_text(end).lower()),
    "format": fill,
    "join": join,
    "fromjson": from_json,
    "tojson": json.dumps,
    "case": first_case,
}


class Parser:
    """Evaluates while it parses. Each method's docstring is its grammar rule."""

    def __init__(self, expression: str, contexts: Mapping[str, Any]) -> None:
        self.tokens: list[str] = TOKEN.findall(expression)[::-1]
        self.contexts = Partial(contexts)

    def take(self, *wanted: str) -> str | None:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in wanted else None

    def closed(self, value: Any, bracket: str) -> Any:
        if not self.take(bracket):
            raise ValueError(f"expected {bracket}")
        return value

    def either(self) -> Any:
        """both ('||' both)*"""
        value = self.both()
        while self.take("||"):
            other = self.both()
            value = other if truth(value) is False else value
        return value

    def both(self) -> Any:
        """comparison ('&&' comparison)*"""
        value = self.comparison()
        while self.take("&&"):
            other = self.comparison()
            # What is unknown, and then false, is false either way.
            if truth(value) or (truth(value) is None and truth(other) is False):
                value = other
            elif truth(value) is None:
                value = UNKNOWN
        return value

    def comparison(self) -> Any:
        """negation (sign negation)*"""
        value = self.negation()
        while sign := self.take(*COMPARISONS):
            value = compare(sign, value, self.negation())
        return value

    def negation(self) -> Any:
        """'!' negation | access"""
        if not self.take("!"):
            return self.access()
        outcome = truth(self.negation())
        return UNKNOWN if outcome is None else not outcome

    def access(self) -> Any:
        """atom ('.' name | '[' either ']')*"""
        value = self.atom()
        while sign := self.take(".", "["):
            value = member(value, self.tokens.pop() if sign == "." else self.closed(self.either(), "]"))
        return value

    def atom(self) -> Any:
        """'(' either ')' | string | number | literal | name '(' arguments | name"""
        token = self.tokens.pop()
        if token == "(":
            return self.closed(self.either(), ")")
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if token[0] in "-0123456789":
            return float(token)
        if self.take("("):
            return call(token.lower(), list(self.arguments()))
        return LITERALS[token] if token in LITERALS else member(self.contexts, token)

    def arguments(self) -> Iterator[Any]:
        """(either ','?)* ')'"""
        while not self.take(")"):
            yield self.either()
            self.take(",")


def call(name: str, values: list[Any]) -> Any:
    hidden = Unknown if name == "format" else (Unknown, Late)
    if name not in FUNCTIONS or any(isinstance(value, hidden) for value in values):
        return UNKNOWN
    result = FUNCTIONS[name](*values)
    return UNKNOWN if isinstance(result, str) and len(result) > MAX_LENGTH else result
