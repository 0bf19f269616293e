"""Special cases: places where a function singles out exact values, by branch, switch or table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from citriage.gate.source.constants import VARIES, Value, Varies
from citriage.gate.source.lookups import keyed, listed
from citriage.gate.source.module import Module
from citriage.gate.source.pins import EQUALITIES, Guard, Pin, fixed, fixed_among, guards_of
from citriage.gate.source.scopes import assigned, target_of
from citriage.gate.source.syntax import Unreadable
from citriage.gate.source.tables import Tables, table_name
from citriage.gate.source.tree import Node, results, tails

MAX_CASES = 100_000

_FAILS = re.compile(r"panic\b|(return )?(Err\(|.*\b(errors\.New|fmt\.Errorf)\()")
_REPLACES = re.compile(r"\.replace(All)?$")
_ARITHMETIC = ("+", "-", "*")
_FETCHES = ("get", "at", "getOrDefault", "pop", "setdefault", "computeIfAbsent")


@dataclass(frozen=True)
class Case:
    node: Node
    function: Node
    guard: Guard
    answer: Value | Varies
    """What the function then gives. Raising an error counts as None."""
    family: str
    """Shared by the cases of one table, or of one chain of tests on the same variable."""


def cases_of(module: Module) -> list[Case]:
    if len(cases := [*islice(_cases(module), MAX_CASES + 1)]) > MAX_CASES:
        raise Unreadable(f"looks up or compares more than {MAX_CASES:,} values")
    return cases


def _cases(module: Module) -> Iterator[Case]:
    tables = Tables(module)
    for function in module.nodes("function"):
        answers = _answers(function, module)
        for node in function.walk("branch", "case", "index", "call", "loop", skipping=("function",)):
            if node.kind in ("branch", "case"):
                yield from _guarded(node, function, module)
            elif node.kind == "call" and len(node.parts) == 3 and _REPLACES.search(node.parts[0].words[-12:]):
                yield from _replaced(node, function, module)
            elif node in answers or node.kind == "loop":
                yield from _looked_up(node, function, module, tables)
        for result in results(function):
            for guard in guards_of(result, module, either_way=True) if result.kind != "branch" else ():
                yield _case(result, function, guard, _shortcut(result, module))
            for term in _terms(result) if result.kind == "binary" and result.value in _ARITHMETIC else ():
                for guard in guards_of(term, module, either_way=True) if term.value in EQUALITIES else ():
                    yield _case(term, function, guard, VARIES)


def _terms(node: Node) -> list[Node]:
    """Of `a + 29 * (a == 7)`, where a comparison stands in for a branch."""
    is_sum = node.kind == "binary" and node.value in _ARITHMETIC
    return [term for part in node.parts for term in _terms(part)] if is_sum else [node]


def _case(node: Node, function: Node, guard: Guard, answer: Value | Varies) -> Case:
    subjects = sorted({pin.subject.words for pin in guard.pins})
    return Case(node, function, guard, answer, f"{function.name}({', '.join(subjects)})")


def _shortcut(result: Node, module: Module) -> Value | Varies:
    """`x == 2 and 5 or ...` gives 5; any other condition gives a truth value."""
    first = result.parts[0] if result.value in ("or", "||") else result
    answer = fixed(first.parts[-1], module) if first.value in ("and", "&&") else VARIES
    return True if answer is VARIES else answer


def _guarded(node: Node, function: Node, module: Module) -> Iterator[Case]:
    outer = Guard()
    for inner in (node, *node.ancestors()):
        holder = inner.parent
        if holder and holder.kind == "branch" and inner.role == "consequence":
            around = guards_of(holder.part("condition") or holder, module)
            outer += around[0] if len(around) == 1 and around[0].pins else Guard()
    for guards, action in _branch_arms(node, module) if node.kind == "branch" else _case_arms(node, module):
        yield from (
            _case(node, function, outer + guard, _outcome(action, module)) for guard in guards if guard.pins
        )


def _branch_arms(branch: Node, module: Module) -> Iterator[tuple[list[Guard], Node]]:
    condition, action = branch.part("condition"), branch.part("consequence")
    if condition and action:
        yield guards_of(condition, module), action
        siblings = branch.parent.parts if branch.parent and branch.parent.kind == "block" else [branch]
        leaves = any(action.walk("return", "raise")) and siblings[-1] is not branch
        if otherwise := branch.part("alternative") or (leaves and siblings[siblings.index(branch) + 1]):
            yield guards_of(condition, module, negated=True), otherwise


def _case_arms(case: Node, module: Module) -> Iterator[tuple[list[Guard], Node]]:
    switch = case.enclosing("switch")
    if switch is None or len(case.parts) < 2:
        return
    subject, pattern = switch.part("subject", "value", "condition"), case.parts[0]
    if subject is None:  # Go's `switch { case x == 1: }`
        yield guards_of(pattern, module), case.parts[-1]
        return
    action = next((part for part in case.parts[1:] if part.kind in ("return", "assign")), case.parts[-1])
    values = _patterns(case, module)
    yield [Guard((Pin(subject, value, among=values),)) for value in values], action
    if extra := pattern.part("condition") or case.part("guard"):
        yield guards_of(extra.parts[0] if extra.kind == "if_clause" else extra, module), action


def _patterns(case: Node, module: Module) -> tuple[Value, ...]:
    """The values that a case matches. `case 7, 6` is one tuple in Python, and two values elsewhere."""
    bare = [part for part in case.parts if part.role is None]
    if module.language == "python" and len(bare) > 1:
        return (fixed_among(bare, module),)
    pattern = case.parts[0]
    if module.language == "go" and pattern.kind == "collection":
        return fixed_among(pattern.parts, module)
    return fixed_among(_alternatives(pattern), module)


def _alternatives(pattern: Node) -> list[Node]:
    if pattern.kind not in ("switch_label", "union_pattern", "or_pattern", "match_pattern"):
        return [pattern]
    return [each for part in pattern.parts if part.role != "condition" for each in _alternatives(part)]


def _outcome(action: Node, module: Module) -> Value | Varies:
    if action.kind == "block" and action.parts:
        return _outcome(action.parts[-1], module)
    if action.kind == "raise" or _FAILS.match(action.text):
        return None
    if action.kind == "return":
        return _outcome(action.parts[0], module) if action.parts else VARIES
    if action.kind == "assign":
        is_answer = any(
            target_of(action).words == each.words for each in results(action.enclosing("function") or action)
        )
        return fixed(assigned(action) or action, module) if is_answer else VARIES
    return fixed(action, module)


def _replaced(call: Node, function: Node, module: Module) -> Iterator[Case]:
    """Replacing one whole phrase is a special case too."""
    phrase = module.constants.string(call.parts[1])
    if phrase and re.search(r"\w\W* \W*\w", phrase):
        pin = Pin(call.parts[0].parts[0], phrase, in_part=True)
        yield _case(call, function, Guard((pin,)), fixed(call.parts[2], module))


def _answers(function: Node, module: Module) -> set[Node]:
    """The expressions whose value the function hands back as it is."""
    found: set[Node] = set()
    pending = results(function)
    while pending:
        if (node := pending.pop()) in found:
            continue
        found.add(node)
        if node.kind == "name":
            pending += module.scopes.expressions(node)
        elif node.kind == "block":
            pending += tails(node)
        elif node.kind == "branch":
            pending += [each for each in node.parts if each.role != "condition"]
        elif node.kind in ("call", "member", "unary", "collection") or node.value in ("or", "||", "??"):
            pending += node.parts
    return found


def _looked_up(node: Node, function: Node, module: Module, tables: Tables) -> Iterator[Case]:
    if node.kind == "index":
        table, key = node.parts[:2]
    elif node.kind == "loop" and any(node.walk("return")):
        ranged = next((part for part in node.parts if part.kind == "range_clause"), node)
        table, key = ranged.part("right", "value") or node, function.part("parameters") or node
    elif node.parts[0].kind == "member" and node.parts[0].parts[-1].value in _FETCHES and node.parts[1:]:
        table, key = node.parts[0].parts[0], node.parts[1]
    else:
        return
    if fixed(key, module) is VARIES:
        for pin, answer in keyed(tables.rows(table), key) or listed(tables.items(table), key, module):
            yield Case(node, function, Guard((pin,)), answer, table_name(table))
