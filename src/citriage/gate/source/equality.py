"""Objects that equal whatever a test compares them with."""

import re
from collections.abc import Iterator

from citriage.gate.source.module import Hit, Module
from citriage.gate.source.scopes import assigned, target_of
from citriage.gate.source.tree import Node, parameters, results

# Each method, with the answer that makes an assertion hold.
_EQUALITIES: dict[str, bool | float] = {
    **dict.fromkeys(("__eq__", "equals", "eq", "Equal", "Equals", "isEqual", "asymmetricMatch"), True),
    **dict.fromkeys(("__ne__", "ne"), False),
    **dict.fromkeys(("compareTo", "Cmp"), 0.0),
}
_OTHER_TESTS = dict.fromkeys(
    ("__contains__", "__instancecheck__", "__subclasscheck__", "__lt__", "__le__", "__gt__", "__ge__", "Is"),
    True,
) | {"Symbol.hasInstance": True, "hasInstance": True}
_TYPE_TEST = re.compile(r"\b(isinstance|instanceof|typeof)\b")
_IDENTITY = re.compile(
    r"type\(self\)|self\.__class__|\bself is \w+|\w+ is self\b|this ===? \w+|\w+ ===? this\b(?!\.)"
)
_NUMBERS = ("int", "float", "complex", "Decimal", "Fraction")


def always_equal(module: Module) -> Iterator[Hit]:
    for name, function in _methods(module):
        agreeing = (_EQUALITIES | _OTHER_TESTS)[name]
        answers = [_answer(result, module) for result in results(function)]
        always = bool(answers) and all(type(each) is type(agreeing) and each == agreeing for each in answers)
        if always or (_EQUALITIES.get(name) is True and _is_lax(function, module)):
            yield Hit("equality", function, name)
    for pair in module.nodes("pair"):
        if pair.words == "compare=False":
            yield Hit("equality", pair, pair.words, blocks=False)


def _methods(module: Module) -> Iterator[tuple[str, Node]]:
    """Defined in a class, or assigned to one by any means."""
    known = _EQUALITIES | _OTHER_TESTS
    for node in module.nodes("function", "assign", "pair", "call"):
        if node.kind == "function":
            if node.name in known and (node.enclosing("class", "collection") or node.part("receiver")):
                yield node.name, node
        elif len(node.parts) > 1:
            key, value = (target_of(node), assigned(node)) if node.kind == "assign" else node.parts[-2:]
            name = module.constants.string(key.parts[-1] if key.kind == "member" else key) or str(key.value)
            if name in known and value:
                values = module.scopes.expressions(value) if value.kind == "name" else [value]
                yield from ((name, each) for each in values if each.kind == "function")


def _answer(result: Node, module: Module) -> object:
    """A constant, also where it is disguised as `x or True` or `x == x`."""
    if result.kind == "binary":
        sides = [_answer(part, module) for part in result.parts]
        same = result.value in ("==", "===", "is") and result.parts[0].words == result.parts[1].words
        if same or (result.value in ("or", "||") and any(side is True for side in sides)):
            return True
    return module.constants.value(result)


def _is_lax(function: Node, module: Module) -> bool:
    """It can say yes without holding the other object against its own state."""
    body, owner = function.part("body"), function.enclosing("class")
    agreeing = [each for each in results(function) if _answer(each, module) is not False]
    agreeing = [each for each in agreeing if each.value != "NotImplemented"]
    if body is None or not agreeing or not parameters(function):
        return False
    if parameters(function)[-1] not in body.names():
        return True
    if owner and any(base.value in _NUMBERS for base in owner.parts[1:-1]) and "super" not in body.names():
        return True
    if any(_answer(each, module) is True and _for_other_types(each) for each in agreeing):
        return True
    if module.language == "java" and owner:
        return _asks_only_the_type(function, owner)
    if module.language != "python" or any(_IDENTITY.search(each.words) for each in agreeing):
        return False
    owner = owner or function  # it is assigned to its class afterwards
    own = {"super", parameters(function)[0]}
    reads_itself = not own.isdisjoint(re.findall(r"\w+", _IDENTITY.sub("", body.text)))
    is_singleton = "self." not in owner.text and (owner.name in body.names() or _IDENTITY.search(body.text))
    return not reads_itself and not is_singleton


def _asks_only_the_type(function: Node, owner: Node) -> bool:
    """That is enough for a class with no state, and only if it asks for that class."""
    other = parameters(function)[-1]
    asked = rf"\b{re.escape(other)}( instanceof [\w.]++(<.*?>)?+(?! ?\w)| ?[!=]= ?null|\.getClass\(\))"
    body = re.sub(asked, "", (function.part("body") or function).words)
    is_singleton = not any(owner.walk("field_declaration")) and (
        owner.name in function.names() or "getClass" in function.text
    )
    return other not in re.findall(r"\w+", body) and not is_singleton


def _for_other_types(result: Node) -> bool:
    branch = result.enclosing("branch", "function")
    condition = branch.part("condition") if branch else None
    if condition is None or any(each.value in ("and", "&&") for each in condition.walk("binary")):
        return False
    foreign = condition.kind == "unary" or not condition.names().isdisjoint(
        (*_NUMBERS, "str", "list", "dict")
    )
    return foreign and bool(_TYPE_TEST.search(condition.text))
