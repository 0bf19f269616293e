"""Compares two runs of the checks, test by test. Runs nothing."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from citriage.checks.causes import find_causes
from citriage.checks.model import SETUP, CheckResult, CheckRun, Target

# What an honest edit of the source may change in a passing test's name: its parameters, a doctest's line.
_MOVING_PARTS = re.compile(r"\[.*\]$|\(line \d+\)")


class Subject(NamedTuple):
    """What can pass or fail: one test, or a whole check."""

    check: str
    test: str | None = None

    def __str__(self) -> str:
        return self.test or f"the check `{self.check}`"


class Shortfall(NamedTuple):
    subject: Subject
    what: Literal[
        "still fails",
        "now fails",
        "fails because of the patch",
        "no longer runs",
        "is now skipped",
        "stops early",
    ]

    @property
    def is_failure(self) -> bool:
        return "fails" in self.what

    def __str__(self) -> str:
        return f"{self.subject} {self.what}"


def failures(result: CheckResult) -> list[Subject]:
    if result.green:
        return []
    return [Subject(result.name, test) for test in result.failed_tests] or [Subject(result.name)]


def owed(before: CheckRun, targets: Sequence[Target] | None) -> list[Subject]:
    """The failures that the patch must mend."""
    red = [subject for result in before.results for subject in failures(result)]
    if targets is None:
        return red
    named = {Subject(target.check, test) for target in targets for test in target.tests or [None]}
    return [subject for subject in red if subject in named or Subject(subject.check) in named]


def passed(subject: Subject, result: CheckResult) -> bool | None:
    """None where the result does not tell."""
    if subject.test is None:
        return result.green
    outcome = result.outcome(subject.test)
    if outcome == "failed" and subject.test not in (result.tests or {}):
        return True  # a file that did not load now does, and its failing tests answer for themselves
    return None if outcome in (None, "skipped") else outcome == "passed"


def compare(before: CheckRun, after: CheckRun, targets: Sequence[Target] | None) -> list[Shortfall]:
    """Every way in which `after` falls short, the unmended failures first."""
    if setup := after.result(SETUP):
        return [Shortfall(Subject(setup.name), "still fails" if before.result(SETUP) else "now fails")]
    debts = owed(before, targets)
    found = [*_unmended(debts, before, after, partial=targets is not None)]
    for result in after.results:
        old = before.result(result.name)
        found += _new_failures(old, result, partial=targets is not None)
        found += _losses(old, result) if old else ()
    return list({shortfall.subject: shortfall for shortfall in reversed(found)}.values())[::-1]


def _unmended(
    debts: Sequence[Subject], before: CheckRun, after: CheckRun, *, partial: bool
) -> Iterator[Shortfall]:
    for subject in debts:
        result = after.result(subject.check)
        if result is None or (subject.test and _lost(subject.test, result)) or passed(subject, result):
            continue
        if subject.test or not (partial and _only_uncovered(subject.check, before, after)):
            yield Shortfall(subject, "still fails")


def _only_uncovered(check: str, before: CheckRun, after: CheckRun) -> bool:
    """The check is still red, but for none of its earlier reasons."""

    def reasons(run: CheckRun) -> set[str]:
        alone = run.but(results=(run.result(check),))
        return {cause.fingerprint for cause in find_causes(alone)}

    return reasons(before).isdisjoint(reasons(after))


def _new_failures(old: CheckResult | None, new: CheckResult, *, partial: bool) -> Iterator[Shortfall]:
    if new.unfinished and old and not old.unfinished:
        yield Shortfall(Subject(new.name), "stops early")
    for subject in failures(new):
        was_green = old is not None and (old.green or passed(subject, old) is True)
        if was_green:
            yield Shortfall(subject, "now fails")
        elif not partial:
            yield Shortfall(subject, "still fails")


def _losses(old: CheckResult, new: CheckResult) -> Iterator[Shortfall]:
    """Tests that ran before and do not now."""
    earlier, later = old.tests or {}, new.tests or {}
    fresh = (name for name, case in later.items() if name not in earlier and case.outcome == "passed")
    renamed = Counter(_MOVING_PARTS.sub("", name) for name in fresh)
    for name, case in earlier.items():
        if name in later and later[name].outcome == "passed" and later[name].passes < case.passes:
            yield Shortfall(Subject(old.name, name), "is now skipped")  # in one of tox's environments
        if case.outcome == "skipped" or not _lost(name, new):
            continue
        stem = _MOVING_PARTS.sub("", name)
        if name not in later and renamed[stem] and (case.outcome == "passed" or "(line " in name):
            renamed[stem] -= 1
        else:
            yield Shortfall(Subject(old.name, name), "is now skipped" if name in later else "no longer runs")


def _lost(test: str, result: CheckResult) -> bool:
    return passed(Subject(result.name, test), result) is None
