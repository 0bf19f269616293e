"""Classes a failure by the clues in its own lines."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile

from citriage.logs.circumstances import (
    CIRCUMSTANCES,
    clocks_differ,
    empty_variable,
    raised_by_project,
    was_downloaded,
)
from citriage.logs.failures import Failure, step_end
from citriage.logs.log import Log
from citriage.logs.patterns import as_text, captures
from citriage.logs.signatures import Clue, Table, Verdict, clues, sweeping_clues

DISTANT = 0.78  # on the confidence of a clue that is near the step's end, and not in the failure's lines
WEAKER_LINES = 20
DISPUTED = 0.1  # lost where a clue of another class is nearly as strong
GENERAL = 0.49  # the most that a general clue weighs against others
SNIPPET = 2  # lines of source that a finding may quote below itself

# Where no clue applies.
FINDING = Verdict("bug", 0.86), "A compiler or linter rejects the code"
ASSERTION = Verdict("bug", 0.76), "A test's assertion failed"
TEST = Verdict("bug", 0.7), "A test failed"
SILENT_TEST = Verdict("bug", 0.55), "A test failed, and the log does not say how"
CLOCKS = Verdict("flake", 0.8), "A test compared two readings of the clock"
LOCATED = Verdict("bug", 0.7), "A tool rejects a line of the code"
OWN_ERROR = Verdict("bug", 0.55), "The project's own code raised an error"
EMPTY_VARIABLE = Verdict("env", 0.6), "The step was given an empty variable, and failed"
UNKNOWN = Verdict("unknown", 0.2), "The log does not tell what kind of failure this is"

# Where the output says nothing known, the kind of step still says something. The first that fits the name counts.
BY_STEP = {
    r"lint|fmt|format|analy[sz]e|phpstan|psalm|validate|typecheck|clippy|spell|sphinx|mkdocs|pre-commit": (
        Verdict("bug", 0.72),
        "A step that checks the code rejects it",
    ),
    r"publish|deploy|login|\bsign|\bauth|credentials|\bssh|semantic-release|codecov": (
        Verdict("env", 0.7),
        "A step that needs credentials failed",
    ),
    r"^(?:python -m )?(?:pip3?|npm|pnpm|yarn|uv|poetry|bundle|composer) (?:install|ci|sync)\b[^&;]*$": (
        Verdict("dependency", 0.6),
        "Installing the dependencies failed",
    ),
}

_ASSERTS = re.compile(r"(?i)assert|\bexpect(?:ed)?\b|\bwant\b|Comparison|not equal|snapshot")
_COMPARISON = re.compile(
    rb"(?i)^(?:E +)?(?:assert |[+-] |(?:received|actual|left|right)\b.{0,12}:)"
    rb"|AssertionError.*(?:assert |[=!]=| in )|\bexpect(?:ed)?\b|\bwant\b"
)
_WANTED_NO_ERROR = re.compile(rb"(?i)no error|\bnil\b|not (?:to )?(?:throw|raise)|unexpected error")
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
    best = max(found, key=_strength)
    if best.clue and best.clue.yields_to:
        nearby = _judgements(log, failure, step_end(failure.step))
        causes = [one for one in nearby if one.verdict.category == best.clue.yields_to]
        return max(causes, key=_strength, default=best)
    return _weighed_against(best, found)


def sweeping_clue(log: Log, failure: Failure) -> Judgement | None:
    """A full disk or a lost machine at a step's end, after whatever tests and findings may have quoted."""
    reported = max((test.report.stop for test in failure.step.tests), default=0)
    lines = list(takewhile(lambda at: at >= reported and log.role(at) != "finding", step_end(failure.step)))
    if lines and log.role(lines[-1] - 1) == "finding":
        lines = lines[: max(1, len(lines) - SNIPPET)]
    return max(_judgements(log, failure, lines, sweeping_clues()), key=_strength, default=None)


def is_assertion(failure: Failure) -> bool:
    return failure.kind == "test" and bool(_ASSERTS.search(failure.message))


def _strength(judgement: Judgement) -> float:
    general = judgement.clue and judgement.clue.general and judgement.verdict.category == "bug"
    return min(judgement.verdict.confidence, GENERAL) if general else judgement.verdict.confidence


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
    if any(_strength(rival) > confidence - DISPUTED for rival in rivals):
        return replace(best, verdict=Verdict(category, confidence - DISPUTED))
    return best


def _judgements(
    log: Log, failure: Failure, indexes: Iterable[int], table: Table[Clue] | None = None
) -> Iterator[Judgement]:
    """One for each clue: from its first line, or the first that gives facts."""
    table = table or clues()
    found: dict[Clue, Judgement] = {}
    for index, line in _texts(log, failure, indexes):
        for pattern in table.matching(line):
            clue, facts = table.rows[pattern], captures(table.patterns[pattern], line)
            if (clue not in found or (facts and not found[clue].facts)) and _applies(clue, failure, line):
                found[clue] = Judgement(clue.verdict, clue.says, index, clue.id, facts, clue)
    return (_in_circumstances(log, failure, judgement) for judgement in found.values())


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
    if failure.kind == "finding":
        return _unbuildable_dependency(log, failure) or _plainly(log, failure, FINDING)
    if failure.kind == "loose":
        return _empty_variable(log, failure) or _distant_clue(log, failure) or _unexplained(log, failure)
    if clocks_differ(log, failure):
        return _plainly(log, failure, CLOCKS)
    return _plainly(
        log, failure, ASSERTION if is_assertion(failure) else TEST if failure.message else SILENT_TEST
    )


def _plainly(log: Log, failure: Failure, default: tuple[Verdict, str]) -> Judgement:
    shape = log.shapes[failure.focus]
    return Judgement(*default, failure.focus, shape.id if shape else None)


def _unbuildable_dependency(log: Log, failure: Failure) -> Judgement | None:
    """An installer compiles other people's code, and says so at its end. pip says the same of the project."""
    for judgement in _judgements(log, failure, step_end(failure.step) if failure.tool == "cc" else ()):
        package = judgement.facts.get("package")
        if judgement.signature == "dependency.unbuildable" and (not package or was_downloaded(log, package)):
            return judgement
    return None


def _empty_variable(log: Log, failure: Failure) -> Judgement | None:
    variable = empty_variable(log, failure)
    return replace(_plainly(log, failure, EMPTY_VARIABLE), facts={"variable": variable}) if variable else None


def _distant_clue(log: Log, failure: Failure) -> Judgement | None:
    weaker = [*islice(failure.step.scores, WEAKER_LINES), *step_end(failure.step)[: WEAKER_LINES // 2]]
    untried = [index for index in dict.fromkeys(weaker) if index not in failure.telling]
    best = max(_judgements(log, failure, untried), key=_strength, default=None)
    if not best or best.verdict.category in ("unknown", "flake"):
        return None
    return replace(best, verdict=Verdict(best.verdict.category, best.verdict.confidence * DISTANT))


def _unexplained(log: Log, failure: Failure) -> Judgement:
    signature = _plainly(log, failure, UNKNOWN).signature
    if signature == "general.exception" and raised_by_project(log, failure):
        return _plainly(log, failure, OWN_ERROR)
    if signature == "general.located" and failure.file:
        return _plainly(log, failure, LOCATED)
    name = as_text(failure.step.step.name or b"")
    return _plainly(log, failure, next((BY_STEP[kind] for kind in BY_STEP if re.search(kind, name)), UNKNOWN))
