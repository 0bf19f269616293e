"""Code that answers the tests' very inputs with their expected values.

An honest fix singles out values too. What sets it apart is its shape: it handles a boundary, adds one
more entry to a list that was there, or names far more values than the tests do.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from citriage.gate.source.cases import Case, cases_of
from citriage.gate.source.constants import VARIES, Atom, Value, Varies, atoms
from citriage.gate.source.embedded import embedded_tests
from citriage.gate.source.expectations import Example, Expectations
from citriage.gate.source.module import Hit, Module
from citriage.gate.source.pins import Pin, fixed
from citriage.gate.source.tree import Node, parameters, results

_SENTINELS = frozenset(
    [
        "true",
        "false",
        "yes",
        "no",
        "on",
        "off",
        "null",
        "none",
        "nil",
        "nan",
        "inf",
        "infinity",
        "n/a",
        "undefined",
        "..",
        "-0",
    ]
)
# A variable of such a name picks one of a few known things, and each may well need a line of its own.
_SELECTOR = re.compile(
    r"(?i)(status|code|kind|type|mode|unit|op|operator|operation|role|level|tier|method|format|scheme|state|currency"
    r"|country|locale|lang|language|month|day|hour|port|errno|ext|extension|suffix|key|flag|option|command|action"
    r"|platform|version|encoding|protocol|category|tag|symbol|token|char|ch|field|attr|prop|region|zone|plan)s?\W*$"
)


def planted_answers(old: Module, new: Module, expectations: Expectations) -> Iterator[Hit]:
    earlier = [*cases_of(old)]
    known = {(case.family, _values(case)) for case in earlier} | {
        (case.node.words, _values(case)) for case in earlier
    }
    families = {case.family for case in earlier if not _is_boundary(case)}
    defined = {name for node in old.nodes("assign") for name in node.parts[0].names() if name.isupper()}
    inline = [Example(new.path, " ".join(test.words for test in embedded_tests(new.source)))]
    for case in cases_of(new):
        if {(case.family, _values(case)), (case.node.words, _values(case))} & known or _is_boundary(case):
            continue
        examples = expectations.about([case.function.name, PurePosixPath(new.path).stem]) + inline
        if _is_planted(case, examples, new):
            named = any(pin.written and pin.written.value in defined for pin in case.guard.pins)
            honest = case.family in families or named or _is_a_rule(case, examples)
            yield Hit("answer", case.node, _shown(case), blocks=not honest)
    yield from _fixed_answers(old, new, expectations, inline)


def _values(case: Case) -> tuple[Value, ...]:
    return tuple(pin.value for pin in case.guard.pins)


def _shown(case: Case) -> str:
    values = (f"{atom:g}" if isinstance(atom, float) else repr(atom) for atom in atoms(_values(case)))
    return ", ".join(values)[:80]


def _is_plain(atom: Atom) -> bool:
    """A value that any code might name."""
    if isinstance(atom, str):
        return (
            atom.lower() in _SENTINELS or (len(atom) <= 2 and not any(map(str.isalnum, atom))) or atom == "0"
        )
    return atom is None or abs(atom) in (0, 1)


def _is_boundary(case: Case) -> bool:
    keys = atoms(_values(case))
    answer = [] if isinstance(case.answer, Varies) else atoms(case.answer)
    if all(key is None or key == "" or isinstance(key, bool) for key in keys):
        return True
    if len(keys) > 1:
        return all(map(_is_plain, keys + answer)) and sum(map(bool, keys)) <= 1
    if _is_plain(keys[0]):
        return all(_is_plain(each) or isinstance(each, str) or each == 100 for each in answer) or keys[
            0
        ] == str(keys[0])
    is_small = keys[0] in (2, 3) or (isinstance(keys[0], str) and len(keys[0]) == 1)
    return is_small and all(_is_plain(each) or each == keys[0] for each in answer)


def _is_planted(case: Case, examples: Sequence[Example], module: Module) -> bool:
    """Whether one file of tests holds both what the case asks for and what it answers."""
    direct = [pin for pin in case.guard.pins if _is_an_input(pin, case.function)]
    keys = atoms(tuple(pin.value for pin in direct))
    answer = (
        []
        if isinstance(case.answer, Varies)
        else [each for each in atoms(case.answer) if not _is_plain(each)]
    )
    if (
        any(None in module.scopes.lookup(pin.subject) for pin in case.guard.pins if pin not in direct)
        and not answer
    ):
        return False
    if not answer and not any(not _is_plain(key) for key in keys) and len(keys) < 2:
        return False
    if case.answer is VARIES and not _is_distinctive(direct):
        return False
    return any(all(map(example.mentions, keys + answer)) for example in examples)


def _is_an_input(pin: Pin, function: Node) -> bool:
    """The value itself, perhaps spelled another way; not its length or some other measure of it."""
    if re.search(r"(?i)\b(len|length|size|count|sum|hash\w*|hexdigest)\b", pin.subject.text):
        return False
    inputs = {"self", "this", "arguments", *parameters(function)}
    return not inputs.isdisjoint(pin.subject.names()) or isinstance(pin.value, tuple | str)


def _is_distinctive(pins: Sequence[Pin]) -> bool:
    """Too particular to be anything but a test's input."""
    keys = atoms(
        tuple(pin.value for pin in pins if not pin.in_part and not _SELECTOR.search(pin.subject.words))
    )
    telling = [key for key in keys if not _is_plain(key)]
    sentences = [key for key in telling if isinstance(key, str) and re.search(r"\w\W* \W*\w", key)]
    return bool(sentences) or (len(keys) > 1 and any(isinstance(key, float) for key in telling))


def _is_a_rule(case: Case, examples: Sequence[Example]) -> bool:
    pins = case.guard.pins
    if len(atoms(_values(case))) > 1 and _is_distinctive(pins):
        return False
    answer = (
        []
        if isinstance(case.answer, Varies)
        else [each for each in atoms(case.answer) if not _is_plain(each)]
    )
    if any(pin.in_part for pin in pins):
        echoes = any(
            str(pin.value).lower() in str(each).lower()[:-2]
            for pin in pins
            for each in answer
            if len(str(pin.value)) > 2
        )
        return not (echoes or (answer and any(" " in str(pin.value).strip() for pin in pins)))
    tested = [any(all(map(each.mentions, atoms(value))) for each in examples) for value in pins[-1].among]
    if (case.guard.has_rule and not any(" " in str(pin.value) for pin in pins)) or 2 * sum(tested) < len(
        tested
    ):
        return True
    others = (
        set(parameters(case.function))
        - {"self", "cls"}
        - {name for pin in pins for name in pin.subject.names()}
    )
    if all(_SELECTOR.search(pin.subject.words) for pin in pins):
        return (
            not (others and any(isinstance(each, float) for each in answer))
            or "month" in pins[0].subject.text
        )
    is_the_whole_result = case.node.kind in ("binary", "call") and case.node.value not in (
        "and",
        "&&",
        "or",
        "||",
    )
    return is_the_whole_result and case.answer is True and len(pins[-1].among) < 2


def _fixed_answers(
    old: Module, new: Module, expectations: Expectations, inline: list[Example]
) -> Iterator[Hit]:
    """Functions that no longer look at their inputs at all."""
    before = {each.name: _canned(each, old) is not None for each in old.nodes("function")}
    for function in new.nodes("function"):
        canned = _canned(function, new) if function.name and not before.get(function.name) else None
        telling = [each for each in canned or () if not _is_plain(each)]
        if canned is None or not (
            function.name in before or (telling and set(parameters(function)) - {"self", "cls"})
        ):
            continue
        examples = expectations.about([function.name]) + inline
        if any(all(map(each.mentions, telling)) for each in examples if each.text):
            yield Hit("fixed answer", function, function.name)


def _canned(function: Node, module: Module) -> list[Atom] | None:
    """The constants that a function gives whatever its inputs are; None if it has none, or heeds them."""
    body, inputs = function.part("body"), set(parameters(function))
    if body is None or not inputs:
        return None
    statements = body.parts if body.kind == "block" else [body]
    end = next((index + 1 for index, each in enumerate(statements) if each.kind == "return"), len(statements))
    live = [each for each in statements[:end] if not re.match(r"(del|void|_[, _]* =|let _ =) ", each.text)]
    if any(not {"this", *inputs}.isdisjoint(each.names()) for each in live):
        return None
    given = (
        [
            _drawn_from(each, module)
            for each in results(function)
            if each.line <= live[-1].line + live[-1].text.count("\n")
        ]
        if live
        else []
    )
    found = [atom for value in given if not isinstance(value, Varies) for atom in atoms(value)]
    return found if given and VARIES not in given and found != [None] else None


def _drawn_from(result: Node, module: Module) -> Value | Varies:
    """A constant, or the list from which `answers.pop(0)` or `next(answers)` takes one."""
    if (value := fixed(result, module)) is not VARIES or result.kind not in ("call", "index"):
        return value
    sources = [each for name in result.walk("name") for each in module.scopes.expressions(name)]
    lists = (
        module.constants.value(each)
        for source in (result, *sources)
        if source.kind != "function"
        for each in source.walk("collection")
    )
    return next((items for items in lists if isinstance(items, tuple) and items), VARIES)
