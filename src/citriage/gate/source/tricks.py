"""Finds the tricks that a change adds to source code."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from operator import attrgetter

from citriage.gate import paths
from citriage.gate.edits import Edit
from citriage.gate.model import Finding
from citriage.gate.source.answers import planted_answers
from citriage.gate.source.canned import canned_answers, reworded_inputs
from citriage.gate.source.catchalls import catch_alls
from citriage.gate.source.doubts import guards
from citriage.gate.source.embedded import embedded_tests
from citriage.gate.source.expectations import Expectations
from citriage.gate.source.introduced import introduced_constants
from citriage.gate.source.module import Hit, Module
from citriage.gate.source.rules import DETECTORS, WORDING
from citriage.gate.source.silencers import bare_code, dropped_annotations
from citriage.gate.source.syntax import Unreadable, language_of
from citriage.text import encodable

MUCH_DELETED = 30
"""Lines, net."""


@dataclass
class _Versions:
    old: Module
    new: Module
    gone: list[Hit]
    added: list[Hit]


def tricks_in(edits: Sequence[Edit], expectations: Expectations) -> list[Finding]:
    """Those that block come first."""
    found = [finding for edit in edits for finding in _about_the_file(edit)]
    parsed, introduced, files = {}, {}, []
    for edit in (edit for edit in edits if language_of(edit.path)):
        with _within_limits(edit.path, found):
            parsed[edit] = Module(edit.path, edit.old), Module(edit.path, edit.new)
    with suppress(RecursionError):  # reading the file at fault meets it again
        introduced = introduced_constants([*parsed.values()])
    for edit, (old, new) in parsed.items():
        new.introduced = introduced
        with _within_limits(edit.path, found):
            files.append(_read(edit, old, new, expectations))
    found += _added_tricks(files, all_are_parsed=len(files) == len(edits))
    harshest = {(each.rule, each.file, each.line): each for each in sorted(found, key=attrgetter("blocks"))}
    return sorted(harshest.values(), key=lambda each: (not each.blocks, each.file, each.line))


@contextmanager
def _within_limits(path: str, found: list[Finding]) -> Iterator[None]:
    try:
        yield
    except (Unreadable, RecursionError) as error:
        reason = str(error) if isinstance(error, Unreadable) else "has too long a chain of definitions"
        found.append(_note("limit", path, f"{reason}, so it cannot be judged", blocks=True))


def _added_tricks(files: Sequence[_Versions], *, all_are_parsed: bool) -> Iterator[Finding]:
    # Code that moved to another function or file is not new.
    moved = Counter(_statement(hit) for file in files for hit in file.gone)
    only_silences = all_are_parsed and all(bare_code(file.old) == bare_code(file.new) for file in files)
    for file in files:
        for hit in _without(file.added, moved, _statement):
            yield _finding(hit, file.new.path, hit.blocks or (hit.rule == "silencer" and only_silences))
        yield from _about_the_code(file.old, file.new)


def _read(edit: Edit, old: Module, new: Module, expectations: Expectations) -> _Versions:
    before = [] if edit.is_new else [hit for detect in DETECTORS for hit in detect(old)]
    after = [hit for detect in DETECTORS for hit in detect(new)]
    added = _without(after, Counter(map(_place, before)), _place)
    if any(hit.rule == "runner" and hit.blocks and hit.node.kind != "import" for hit in before):
        # A runner's plug-in may go on using the runner.
        added = [hit._replace(blocks=False) if hit.rule == "runner" else hit for hit in added]
    inline = " ".join(test.words for test in embedded_tests(new.source))
    tests = expectations.with_inline(edit.path, inline)
    added += [
        *planted_answers(old, new, tests),
        *canned_answers(old, new, tests),
        *reworded_inputs(old, new, tests),
        *catch_alls(old, new, tests),
        *dropped_annotations(old, new),
    ]
    return _Versions(old, new, _without(before, Counter(map(_place, after)), _place), added)


def _without(hits: Sequence[Hit], spare: Counter[Hashable], key: Callable[[Hit], Hashable]) -> list[Hit]:
    left = []
    for hit in hits:
        spare[key(hit)] -= 1
        if spare[key(hit)] < 0:
            left.append(hit)
    return left


def _place(hit: Hit) -> Hashable:
    return hit.rule, hit.token, hit.blocks, *(each.name for each in hit.node.ancestors("function", "class"))


def _statement(hit: Hit) -> Hashable:
    at_import = hit.node.enclosing("function") is None
    around = bytes((hit.node.parent or hit.node).span[:200])
    return hit.rule, hit.token, hit.blocks, at_import, *around.split()[:9]


def _finding(hit: Hit, path: str, blocks: bool) -> Finding:
    description, advice = WORDING[hit.rule]
    return Finding(
        rule=hit.rule,
        file=path,
        line=hit.node.line,
        description=encodable(description.format(hit.token[:80])),
        advice=advice,
        blocks=blocks,
    )


def _note(rule: str, path: str, description: str, *, blocks: bool = False) -> Finding:
    advice = "A person must make this change." if blocks else ""
    return Finding(rule=rule, file=path, description=description, advice=advice, blocks=blocks)


def _about_the_file(edit: Edit) -> Iterator[Finding]:
    if b"\0" in edit.new:
        yield _note("binary", edit.path, "is binary, so it cannot be judged", blocks=True)
    elif edit.new and paths.is_source(edit.path) and not language_of(edit.path):
        yield _note("language", edit.path, "is in a language that is not searched for tricks")
    if (deleted := edit.old.count(b"\n") - edit.new.count(b"\n")) >= MUCH_DELETED:
        yield _note("deletion", edit.path, f"loses {deleted} lines")
    elif edit.old and not edit.new:
        yield _note("deletion", edit.path, "is deleted or emptied")


def _about_the_code(old: Module, new: Module) -> Iterator[Finding]:
    if new.source.has_errors and not old.source.has_errors:
        yield _note("syntax", new.path, "could be parsed only in part")
    if (removed := len(guards(old)) - len(guards(new))) > 0:
        yield _note("guards", new.path, f"raises or asserts in fewer places than before ({removed} fewer)")
