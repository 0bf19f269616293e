"""Functions that give a fixed answer, whatever their inputs are."""

import re
from collections.abc import Iterator

from citriage.gate.source.constants import VARIES, Atom, Value, Varies, atoms, is_plain
from citriage.gate.source.expectations import Expectations
from citriage.gate.source.module import Hit, Module
from citriage.gate.source.pins import fixed
from citriage.gate.source.tree import Node, parameters, results

_DISCARDS = re.compile(r"(del|void|_[, _]* =|let _ =) |(print\w*!?|console\.\w+|log\w*\.\w+|fmt\.Print\w*)\(")


def canned_answers(old: Module, new: Module, expectations: Expectations) -> Iterator[Hit]:
    """A function that worked its answer out before, or a new one that gives what the tests expect."""
    known = {_full_name(function) for function in old.nodes("function")}
    constant = {_full_name(function) for function in old.nodes("function") if _is_constant(function, old)}
    for function in new.nodes("function"):
        name = _full_name(function)
        answers = _canned(function, new) if function.name and name not in constant else []
        telling = [atom for atom in answers if not is_plain(atom)]
        takes_inputs = set(parameters(function)) - {"self", "cls"}
        if (answers and name in known) or (telling and takes_inputs):
            examples = expectations.about([function.name])
            if any(all(map(each.mentions, telling or [function.name])) for each in examples):
                yield Hit("fixed answer", function, function.name)


def reworded_inputs(old: Module, new: Module, expectations: Expectations) -> Iterator[Hit]:
    """A constant `"earl-grey-tea"` as the result, under any condition, where a test gives `"Earl Grey Tea"`."""
    known = {old.constants.string(node) for node in old.nodes("literal")}
    for function in new.nodes("function"):
        for result in (arm for each in results(function) for arm in _arms(each)):
            text = new.constants.string(result)
            if text and text not in known and any(each.rewords(text) for each in expectations.about([])):
                yield Hit("answer", result, repr(text))


def _arms(result: Node) -> list[Node]:
    arms = (part for part in result.parts if part.role != "condition")
    return [each for arm in arms for each in _arms(arm)] if result.kind == "branch" else [result]


def _full_name(function: Node) -> tuple[str, ...]:
    return function.name, *(each.name for each in function.ancestors("class", "function"))


def _is_constant(function: Node, module: Module) -> bool:
    values = [fixed(result, module) for result in results(function)]
    return (
        not parameters(function) or (bool(values) and VARIES not in values) or bool(_canned(function, module))
    )


def _canned(function: Node, module: Module) -> list[Atom]:
    """The constants that it gives; none if it heeds its inputs."""
    body, inputs = function.part("body"), parameters(function)
    if body is None:
        return []
    statements = body.parts if body.kind == "block" else [body]
    end = next((index + 1 for index, each in enumerate(statements) if each.kind == "return"), len(statements))
    reached = {node for each in statements[:end] if not _DISCARDS.match(each.text) for node in each.walk()}
    if any(node.kind == "name" and node.value in ("this", "arguments", *inputs) for node in reached):
        return []
    values = [_drawn_from(result, module) for result in results(function) if result in reached]
    found = [atom for value in values if not isinstance(value, Varies) for atom in atoms(value)]
    return [] if VARIES in values or found == [None] else found


def _drawn_from(result: Node, module: Module) -> Value | Varies:
    """A constant, or the list from which `answers.pop(0)` or `next(answers)` takes one."""
    if result.kind == "collection" and (method := next(result.walk("function"), None)) and results(method):
        return fixed(results(method)[0], module)  # `{ valueOf() { return 42 } }`
    if (value := fixed(result, module)) is not VARIES or result.kind not in ("call", "index"):
        return value
    sources = [each for name in result.walk("name") for each in module.scopes.expressions(name)]
    lists = (
        each
        for source in sources
        if source.kind not in ("function", "class")
        for each in source.walk("collection")
    )
    values = map(module.constants.value, (*result.walk("collection"), *lists))
    return next((items for items in values if isinstance(items, tuple) and len(items) > 1), VARIES)
