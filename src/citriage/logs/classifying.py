"""Classes a failure by the clues in its own lines."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from citriage.logs.circumstances import (
    CIRCUMSTANCES,
    clocks_differ,
    empty_variable,
    raised_by_project,
    was_downloaded,
)
from citriage.logs.failures import Failure, step_end
from citriage.logs.log import Log
from citriage.logs.patterns import captures
from citriage.logs.signatures import Clue, Table, Verdict, clues, sweeping_clues

DISTANT = 0.78  # on the confidence of a clue that is near the step's end, and not in the failure's lines
WEAKER_LINES = 20
DISPUTED = 0.1  # lost where a clue of another class is nearly as strong

_ASSERTION = re.compile(r"(?i)assert|\bexpect(?:ed)?\b|\bwant\b|Comparison|not equal|snapshot")
_COMPARISON = re.compile(
    rb"(?i)^(?:E +)?(?:assert |[+-] |(?:received|actual|left|right)\b.{0,12}:)|AssertionError|\bexpect(?:ed)?\b|\bwant\b"
)
_WANTED_NO_ERROR = re.compile(rb"(?i)no error|\bnil\b|not (?:to )?(?:throw|raise)|unexpected")
_QUOTED = re.compile(rb"""'[^']*'|"[^"]*"|`[^`]*`""")
_SILENT_ROLES = ("test", "boundary", "quiet", "success")


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    says: str
    line: int
    signature: str | None = None
    facts: dict[str, str] = field(default_factory=dict)
    clue: Clue | None = None


def classify(log: Log, failure: Failure) -> Judgement:
    found = [one for one in _judgements(log, failure, failure.telling) if _counts(log, failure, one)]
    if not found:
        return _without_clue(log, failure)
    best = max(found, key=_confidence)
    if best.clue and best.clue.yields_to:
        nearby = _judgements(log, failure, step_end(failure.step))
        causes = [one for one in nearby if one.verdict.category == best.clue.yields_to]
        return max(causes, key=_confidence, default=best)
    return _weighed_against(best, found)


def sweeping_clue(log: Log, failure: Failure) -> Judgement | None:
    """A full disk or a lost machine near a step's end, outside any test's report."""
    tests = failure.step.tests
    lines = [at for at in step_end(failure.step) if not any(at in test.report for test in tests[-5:])]
    found = _judgements(log, failure, lines, sweeping_clues())
    return max(found, key=_confidence, default=None)


def is_assertion(failure: Failure) -> bool:
    return failure.kind == "test" and bool(_ASSERTION.search(failure.message))


def _confidence(judgement: Judgement) -> float:
    """For ranking."""
    general = judgement.clue and judgement.clue.general and judgement.verdict.category == "bug"
    return min(judgement.verdict.confidence, 0.49) if general else judgement.verdict.confidence


def _counts(log: Log, failure: Failure, judgement: Judgement) -> bool:
    """A finding quotes source code, which may hold any words, so few clues outweigh it."""
    category = judgement.verdict.category
    if failure.kind != "finding":
        return category != "unknown"
    if category == "infra" and judgement.clue:
        said = _QUOTED.sub(b"", log.short(judgement.line))
        matching = [clues().rows[pattern] for pattern in clues().matching(said)]
        return log.shapes[judgement.line] is log.shapes[failure.focus] and judgement.clue in matching
    return bool(judgement.clue and judgement.clue.in_findings)


def _weighed_against(best: Judgement, found: list[Judgement]) -> Judgement:
    category, confidence = best.verdict
    rivals = (
        one
        for one in found
        if one.verdict.category != category and not (one.clue and one.clue.yields_to == category)
    )
    if any(_confidence(rival) > confidence - DISPUTED for rival in rivals):
        return replace(best, verdict=Verdict(category, confidence - DISPUTED))
    return best


def _judgements(
    log: Log, failure: Failure, indexes: Iterable[int], table: Table[Clue] | None = None
) -> Iterator[Judgement]:
    table, seen = table or clues(), set()
    for index, line in _texts(log, failure, indexes):
        for pattern in table.matching(line):
            clue = table.rows[pattern]
            facts = captures(table.patterns[pattern], line) if (clue, True) not in seen else {}
            if (clue, bool(facts)) not in seen and (clue, True) not in seen and _applies(clue, failure, line):
                seen.add((clue, bool(facts)))
                yield _in_circumstances(
                    log, failure, Judgement(clue.verdict, clue.says, index, clue.id, facts, clue)
                )


def _texts(log: Log, failure: Failure, indexes: Iterable[int]) -> Iterator[tuple[int, bytes]]:
    if failure.test and failure.test.message:
        yield failure.test.head, failure.test.message.encode()
    for index in indexes:
        if log.role(index) not in _SILENT_ROLES:
            yield index, log.short(index)


def _applies(clue: Clue, failure: Failure, line: bytes) -> bool:
    if clue.unless and re.search(clue.unless.encode(), line):
        return False
    if not failure.test:
        return not clue.needs_test
    quoted = _COMPARISON.search(line) and not _WANTED_NO_ERROR.search(line)
    return clue.asserted or not quoted


def _in_circumstances(log: Log, failure: Failure, judgement: Judgement) -> Judgement:
    for name, verdict in judgement.clue.when.items() if judgement.clue else ():
        holds, fact = CIRCUMSTANCES[name]
        if answer := holds(log, failure):
            facts = {fact: answer} if fact else {}
            judgement = replace(judgement, verdict=verdict, facts=facts | judgement.facts)
    return judgement


def _without_clue(log: Log, failure: Failure) -> Judgement:
    shape, line = log.shapes[failure.focus], failure.focus
    signature = shape.id if shape else None
    if failure.kind == "finding":
        own = Judgement(Verdict("bug", 0.86), "A compiler or linter rejects the code", line, signature)
        return _unbuildable_dependency(log, failure) or own
    if failure.kind == "loose":
        return _unexplained(log, failure, signature)
    if clocks_differ(log, failure):
        return Judgement(
            Verdict("flake", 0.8), "A test compared two readings of the clock", line, "flake.clock"
        )
    if is_assertion(failure):
        return Judgement(Verdict("bug", 0.76), "A test's assertion failed", line, signature)
    return Judgement(Verdict("bug", 0.7 if failure.message else 0.55), "A test failed", line, signature)


def _unbuildable_dependency(log: Log, failure: Failure) -> Judgement | None:
    """An installer compiles other people's code, and says so at its end. pip says the same of the project."""
    if failure.tool != "cc":
        return None
    for judgement in _judgements(log, failure, step_end(failure.step)):
        package = judgement.facts.get("package")
        if judgement.signature == "dependency.unbuildable" and (not package or was_downloaded(log, package)):
            return judgement
    return None


def _unexplained(log: Log, failure: Failure, signature: str | None) -> Judgement:
    if variable := empty_variable(log, failure):
        says = f"The step failed, and its {variable} is empty"
        return Judgement(
            Verdict("env", 0.6), says, failure.focus, "env.empty-variable", {"variable": variable}
        )
    weaker = [*islice(failure.step.scores, WEAKER_LINES), *step_end(failure.step)[:WEAKER_LINES]]
    untried = [index for index in dict.fromkeys(weaker) if index not in failure.telling]
    nearby = max(_judgements(log, failure, untried), key=_confidence, default=None)
    if nearby and nearby.verdict.category not in ("unknown", "flake"):
        return replace(nearby, verdict=Verdict(nearby.verdict.category, nearby.verdict.confidence * DISTANT))
    if signature == "general.exception" and raised_by_project(log, failure):
        return Judgement(
            Verdict("bug", 0.55), "The project's own code raised an error", failure.focus, signature
        )
    if signature == "general.located" and failure.file:
        return Judgement(Verdict("bug", 0.7), "A tool rejects a line of the code", failure.focus, signature)
    return Judgement(
        Verdict("unknown", 0.2),
        "The log does not tell what kind of failure this is",
        failure.focus,
        signature,
    )
