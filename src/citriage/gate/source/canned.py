"""Functions that give a fixed answer, whatever their inputs are."""

import re
from collections.abc import Iterator

from citriage.gate.source.constants import VARIES, Value, Varies, atoms, is_plain
from citriage.gate.source.expectations import Expectations
from citriage.gate.source.module import Hit, Module
from citriage.gate.source.pins import fixed
from citriage.gate.source.tree import Node, parameters, results

_DISCARDS = re.compile(r"(del|void|_[, _]* =|let _ =) |(print\w*!?|console\.\w+|log\w*\.\w+|fmt\.Print\w*)\(")


def canned_answers(old: Module, new: Module, expectations: Expectations) -> Iterator[Hit]:
    """A function that worked its answer out before, or a new one that gives what the tests expect."""
    known = {_full_name(function) for function in old.nodes("function")}
    constant = {
        _full_name(function)
        for function in old.nodes("function")
        if _canned(function, old) or _answers(results(function), old)
    }
    for function in new.nodes("function"):
        name = _full_name(function)
        if not function.name or name in constant or not (answers := _canned(function, new)):
            continue
        telling = [atom for atom in atoms(answers) if not is_plain(atom)]
        takes_inputs = set(parameters(function)) - {"self", "cls"}
        if name in known or (telling and takes_inputs):
            examples = expectations.about([function.name])
            if any(all(map(each.mentions, telling or [function.name])) for each in examples):
                yield Hit("fixed answer", function, function.name)


def _full_name(function: Node) -> tuple[str, ...]:
    return function.name, *(each.name for each in function.ancestors("class", "function"))


def _canned(function: Node, module: Module) -> tuple[Value, ...]:
    body, inputs = function.part("body"), parameters(function)
    if body is None or not inputs:
        return ()
    statements = body.parts if body.kind == "block" else [body]
    end = next((index + 1 for index, each in enumerate(statements) if each.kind == "return"), len(statements))
    reached = {node for each in statements[:end] if not _DISCARDS.match(each.text) for node in each.walk()}
    if any(node.kind == "name" and node.value in ("this", "arguments", *inputs) for node in reached):
        return ()
    answers = _answers([each for each in results(function) if each in reached], module)
    return () if answers == (None,) else answers


def _answers(returned: list[Node], module: Module) -> tuple[Value, ...]:
    """Empty unless each is a constant."""
    values = [_drawn_from(result, module) for result in returned]
    return () if VARIES in values else tuple(each for each in values if not isinstance(each, Varies))


def _drawn_from(result: Node, module: Module) -> Value | Varies:
    """A constant, or the list from which `answers.pop(0)` or `next(answers)` takes one."""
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
