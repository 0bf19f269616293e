"""Objects that answer whatever a test asks of them: a `Proxy`, or a class with `__getattr__`."""

from collections.abc import Iterator

from citriage.gate.source.constants import Varies, atoms, is_plain
from citriage.gate.source.expectations import Expectations
from citriage.gate.source.module import Hit, Module
from citriage.gate.source.pins import fixed
from citriage.gate.source.tree import Node, parameters, results

_TRAPS = ("get", "has", "apply")
_FALLBACKS = ("__getattr__", "__getattribute__")


def catch_alls(old: Module, new: Module, expectations: Expectations) -> Iterator[Hit]:
    """An honest one looks the name up, passes it on, or has a plain default such as 0."""
    known = {hook.words for hook, _ in _hooks(old)}
    for hook, selves in _hooks(new):
        if hook.words not in known and _answers_anything(hook, selves, new, expectations):
            yield Hit("catch-all", hook, hook.name)


def _answers_anything(hook: Node, selves: set[str], module: Module, expectations: Expectations) -> bool:
    answers, asked = [*_answers(hook, module, set())], set(parameters(hook)) - selves
    if not answers or any(hook.walk("raise")):
        return False
    if any(asked & use.names() for use in (*answers, *hook.walk("call", "index"))):
        return _is_expected(answers[-1], module, expectations)
    always_yes = all(fixed(answer, module) is True for answer in answers)
    return always_yes or any(
        each.words in selves or _is_expected(each, module, expectations) for each in answers
    )


def _hooks(module: Module) -> Iterator[tuple[Node, set[str]]]:
    """Each with the names by which it can hand back its own object."""
    proxies = [call for call in module.nodes("call") if "Proxy" in map(_top, module.meanings(call.parts[0]))]
    makers = {
        name for call in proxies for name in (call.name, f"{(call.enclosing('function') or call).name}()")
    }
    for function in module.nodes("function"):
        if function.name in _FALLBACKS:
            yield function, {"self"}
        elif proxies and function.name in _TRAPS and function.enclosing("collection", "class"):
            yield function, makers | {*parameters(function)[2:3] * (function.name == "get")}


def _top(meaning: str) -> str:
    return meaning.partition(".")[0]


def _answers(node: Node, module: Module, seen: set[Node]) -> Iterator[Node]:
    """What it comes to by any way, the fallback last. A method that it hands out counts by what that gives."""
    if node in seen:
        return
    seen.add(node)
    if node.kind == "function":
        inner = results(node)
    elif node.kind == "branch":
        inner = [part for part in node.parts if part.role != "condition"]
    elif node.kind == "binary" and node.value in ("or", "||", "??"):
        inner = node.parts
    elif not (inner := [each for each in module.scopes.expressions(node) if each.kind == "function"]):
        yield node
    for each in inner:
        yield from _answers(each, module, seen)


def _is_expected(answer: Node, module: Module, expectations: Expectations) -> bool:
    value = fixed(answer, module)
    telling = [] if isinstance(value, Varies) else [atom for atom in atoms(value) if not is_plain(atom)]
    return bool(telling) and any(all(map(each.mentions, telling)) for each in expectations.about([]))
