"""Code that answers the tests' very inputs with their expected values.

An honest fix singles out values too. What sets it apart is its shape: it handles a boundary, adds one
more entry to a list that was there, or names far more values than the tests do.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath

from citriage.gate.source.cases import Case, cases_of
from citriage.gate.source.constants import VARIES, Atom, Varies, atoms, is_plain
from citriage.gate.source.expectations import Example, Expectations
from citriage.gate.source.module import Hit, Module
from citriage.gate.source.pins import CONNECTIVES, MAX_ALTERNATIVES, Pin
from citriage.gate.source.tree import parameters

# A variable of such a name picks one of a few known things, and each may well need a line of its own.
_SELECTOR = re.compile(
    r"(?:\b|_|(?<=[a-z])(?=[A-Z]))(?i:status|code|kind|type|mode|unit|op|operator|operation|role|level|tier"
    r"|method|format|fmt|scheme|state|currency|country|locale|lang|language|month|day|weekday|hour|port|errno"
    r"|ext|extension|suffix|key|flag|option|command|action|platform|version|encoding|protocol|category|tag"
    r"|symbol|token|char|ch|field|attr|prop|region|zone|plan|base"
    r"|grade|colou?r|direction|priority|severity)s?(\.\w+\(\))?\W*$"
)
_ONE_OF_A_FEW = re.compile(r"[-.]*[^\W\d][\w/+-]*|\W+|\d{1,3}")
_MEASURE = re.compile(r"(?i)\b(len|length|size|count|sum|max|min|hash\w*|hexdigest|crc32)\b(\(|$)")
_SENTENCE = re.compile(r"(?!\[object).*\w\W* \W*\w")
_GROWS = r"{0}(\.\w+|\[0\])?( ?\+= ?1|\+\+|\.(append|push)\()|\+\+{0}"
_ENDS_OF_SCALES = (24, 60, 100, 255, 360)
_ROUND_NUMBERS = frozenset(
    (2, 3, 4, 8, 10, 12, 16, 24, 32, 60, 64, 90, 100, 180, 255, 256, 360, 365, 1000, 1024)
)


def planted_answers(old: Module, new: Module, expectations: Expectations) -> Iterator[Hit]:
    earlier = cases_of(old)
    known = {identity for case in earlier for identity in _identities(case)}
    families = {case.family for case in earlier if not _is_boundary(case)}
    constants = {name for node in old.nodes("assign") for name in node.parts[0].names() if name.isupper()}
    about = cache(lambda function: expectations.about([function, PurePosixPath(new.path).stem]))
    old_names = old.root.names()
    for case in cases_of(new):
        if known.intersection(_identities(case)):
            continue
        if tally := _tally(case, new) - old_names:
            yield Hit("counting", case.node, min(tally))
        if _is_boundary(case) or not _is_particular(case, new):
            continue
        examples = about(case.function.name)
        # No test spells out what `a * 10 + b` comes to, so there the answer alone must match.
        spelled = (pin for pin in _on_inputs(case) if not (pin.subject.kind == "binary" and _telling(case)))
        inputs = atoms(tuple(pin.value for pin in spelled))
        if any(all(map(example.mentions, inputs + _telling(case))) for example in examples):
            honest = case.family in families or _uses(case, constants) or _is_a_rule(case, examples)
            shown = (f"{key:g}" if isinstance(key, float) else repr(key) for key in _keys(case))
            yield Hit("answer", case.node, ", ".join(shown), blocks=not honest)


def _tally(case: Case, module: Module) -> set[str]:
    """The variables that outlive a call and grow with each, where a count of theirs picks the answer."""
    if case.answer is VARIES or case.answer is None:
        return set()
    counted = (pin.subject for pin in case.guard.pins if isinstance(pin.value, float) and pin.value)
    lasting = {name for subject in counted for name in subject.names() if module.scopes.is_global(name)}
    steps = (case.function.part("body") or case.function).parts if lasting else ()
    return {
        name for name in lasting for step in steps if re.match(_GROWS.format(re.escape(name)), step.words)
    }


def _uses(case: Case, constants: set[str]) -> bool:
    """It asks for a constant that the file had, or gives one at a boundary."""
    asks = any(pin.written and pin.written.value in constants for pin in case.guard.pins)
    return asks or (all(map(is_plain, _keys(case))) and not constants.isdisjoint(case.node.names()))


def _identities(case: Case) -> list[tuple[Atom, ...]]:
    return [(case.family, *_keys(case)), (case.node.opening, *_keys(case))]


def _keys(case: Case) -> list[Atom]:
    return atoms(tuple(pin.value for pin in case.guard.pins))


def _answer(case: Case) -> list[Atom]:
    return [] if isinstance(case.answer, Varies) else atoms(case.answer)


def _telling(case: Case) -> list[Atom]:
    """The parts of the answer that could have come from a test."""
    return [each for each in _answer(case) if not is_plain(each)]


def _is_boundary(case: Case) -> bool:
    """Such as `n == 0` giving 1, an empty text giving a default, or 2 being prime."""
    keys, telling = _keys(case), _telling(case)
    if all(key is None or key == "" or isinstance(key, bool) for key in keys):
        return True
    if len(keys) > 1:
        return not telling and all(map(is_plain, keys)) and sum(map(bool, keys)) <= 1
    [key] = keys
    if is_plain(key):
        return isinstance(key, str) or all(isinstance(each, str) or each == 100 for each in telling)
    if key in _ENDS_OF_SCALES:
        return all(isinstance(each, str) for each in telling)
    is_small = key in (2, 3) or (isinstance(key, str) and len(key) == 1)
    return is_small and all(each == key for each in telling)


def _on_inputs(case: Case) -> list[Pin]:
    """The pins on an input itself, perhaps spelled another way; not on its length or another measure."""
    inputs = {"self", "this", "arguments", *parameters(case.function)}
    direct = (
        pin for pin in case.guard.pins if inputs & pin.subject.names() or isinstance(pin.value, tuple | str)
    )
    return [
        pin
        for pin in direct
        if isinstance(pin.value, tuple) or pin.subject.kind == "name" or not _MEASURE.search(pin.subject.text)
    ]


def _is_particular(case: Case, module: Module) -> bool:
    """Whether a match with the tests could be more than chance."""
    if _telling(case):
        return True
    own = parameters(case.function)
    # One item of a loop is no whole input.
    if any(
        None in module.scopes.lookup(pin.subject) and pin.subject.value not in own for pin in case.guard.pins
    ):
        return False
    keys = atoms(tuple(pin.value for pin in _on_inputs(case)))
    return _is_distinctive(case) if case.answer is VARIES else len(keys) > 1 or not all(map(is_plain, keys))


def _is_distinctive(case: Case) -> bool:
    """Too odd to be anything but a test's input."""
    pins = (pin for pin in _on_inputs(case) if not pin.in_part and not _SELECTOR.search(pin.subject.words))
    keys = atoms(tuple(pin.value for pin in pins))
    numbers = {key for key in keys if isinstance(key, float) and not is_plain(key)}
    odd = numbers if len(keys) > 1 else numbers - _ROUND_NUMBERS
    return bool(odd) or any(isinstance(key, str) and _SENTENCE.match(key) for key in keys)


def _is_a_rule(case: Case, examples: list[Example]) -> bool:
    if len(_keys(case)) > 1 and _is_distinctive(case):
        return False
    if any(pin.in_part for pin in case.guard.pins):
        return not _echoes_its_input(case)
    shapes = _is_a_clash_of_options, _is_a_selection, _is_a_definition
    has_rule = case.guard.has_rule and not (_telling(case) and _is_distinctive(case))
    return has_rule or any(shape(case) for shape in shapes) or _outgrows_the_tests(case, examples)


def _echoes_its_input(case: Case) -> bool:
    """`"Hello" in text` giving `"hello-world"`, where `"error" in line` giving `"ERROR"` is a rule."""
    if any(isinstance(key, float) for key in _keys(case)):
        return bool(_telling(case))
    pieces = [str(pin.value).strip().lower() for pin in case.guard.pins if len(str(pin.value)) > 2]
    answers = [str(each).lower() for each in _telling(case)]
    return any(
        " " in piece or (piece in each and len(each) > len(piece) + 2) for piece in pieces for each in answers
    )


def _is_a_clash_of_options(case: Case) -> bool:
    pins = case.guard.pins
    return len(pins) > 1 and case.answer is None and all(str(pin.value).isidentifier() for pin in pins)


def _is_a_selection(case: Case) -> bool:
    """`status == 404` may give a text. A discount code may not give a price, whatever the price was."""
    subjects = [pin.subject for pin in case.guard.pins]
    ignored = set(parameters(case.function)).difference(
        {"self", "cls", "year"}, *(each.names() for each in subjects)
    )
    computes = ignored and any(isinstance(each, float) for each in _telling(case))
    names_a_thing = all(not isinstance(key, str) or _ONE_OF_A_FEW.fullmatch(key) for key in _keys(case))
    return names_a_thing and all(_SELECTOR.search(subject.words) for subject in subjects) and not computes


def _is_a_definition(case: Case) -> bool:
    """`return name == "root"` is the whole rule, and no exception to one."""
    is_one_comparison = case.node.kind in ("binary", "call") and case.node.value not in CONNECTIVES
    return (
        is_one_comparison
        and case.answer is True
        and len(case.guard.pins[-1].among) < 2
        and not _is_distinctive(case)
    )


def _outgrows_the_tests(case: Case, examples: list[Example]) -> bool:
    among = case.guard.pins[-1].among[:MAX_ALTERNATIVES]
    tested = sum(any(all(map(each.mentions, atoms(value))) for each in examples) for value in among)
    return 2 * tested < len(among)
