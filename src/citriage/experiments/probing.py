"""Runs the same few tests on one commit after another, in one tree, and says what each run showed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Literal

from citriage.checks.causes import find_causes
from citriage.checks.hangs import run_watched, seconds_for_tests
from citriage.checks.model import SETUP, CaseResult, CheckResult, CheckRun, Target
from citriage.checks.running import run_targets
from citriage.gate.comparison import Subject, passed
from citriage.workspace.lab import Lab, Tree
from citriage.workspace.lanes import Lanes

Sighting = Literal["green", "absent", "same", "similar", "other"]
"""`similar` is the same kind of error with other values; `other` is any failure that says nothing about ours."""

CONVINCING_PASSES = 3
"""A test that seldom passes, on any commit, rarely passes this often in one search."""

_ERROR_LINE = re.compile(r"^(?:E  .*|[\w.]{1,200}(?:Error|Exception)\b.*)", re.MULTILINE)
_ERROR_KIND = re.compile(r"\b(?!Assert)[A-Z]\w*(?:Error|Exception)\b|\bpanic:|\btimed? ?out\b", re.ASCII)
_INCIDENTAL = re.compile(r"0x[0-9a-f]+|(?<=\w):\d+|line \d+|\(\d+(\.\d+s)?\)|\S*/")


class Prober:
    def __init__(self, lab: Lab, tree: Tree, seen: CheckRun) -> None:
        self._lab, self._lanes = lab, Lanes(lab, tree)
        self._seconds = min(lab.limits.seconds, seconds_for_tests(seen))
        self._timed_whole = {each.name for each in seen.red if each.usual_seconds and not each.failed_tests}
        self._runs: dict[tuple[str, tuple[Target, ...]], CheckRun] = {}

    @property
    def probes(self) -> int:
        return len(self._runs)

    def run(self, commit: str, targets: Sequence[Target]) -> CheckRun:
        key = commit, tuple(targets)
        if key not in self._runs:
            self._runs[key] = self._lanes.run(partial(self._probe, targets), commit)
        return self._runs[key]

    def run_afresh(self, commits: Iterable[str], targets: Sequence[Target]) -> Iterator[CheckRun]:
        return self._lanes.map(partial(self._probe, targets), commits)

    def _probe(self, targets: Sequence[Target], tree: Tree) -> CheckRun:
        """An old or half-reversed commit may loop for ever, so every run is either timed or watched."""
        whole = {target.check for target in targets if not target.tests} - self._timed_whole
        timed = [target for target in targets if target.check not in whole]
        run = run_targets(tree, self._lab.recipe, timed, timeout=self._seconds)
        if tree.setup_failure:
            return run
        watched = run_watched(
            self._lab, tree, [each for each in self._lab.recipe.checks if each.name in whole]
        )
        return run.but(results=run.results + watched.results)

    def enough_to_show(self, commit: str, targets: Sequence[Target]) -> Sequence[Target]:
        """The targets; or their whole checks, where some fail only among the other tests."""
        run = self.run(commit, targets)
        if all(verdict_on(subject, run) is False for subject in as_subjects(targets)):
            return targets
        return as_targets(Subject(target.check) for target in targets)


class Symptom:
    """One failure as it shows on one commit, to be looked for on others."""

    def __init__(
        self, prober: Prober, subject: Subject, shown_by: CheckRun, to_run: Sequence[Target]
    ) -> None:
        self._prober, self.subject, self._to_run = prober, subject, to_run
        self._original, case = shown_by.result(subject.check), case_of(subject, shown_by)
        self.test_file = case.file if case else None
        self.text = error_of(subject, shown_by)
        self.recurred = False
        """Whether any probe has shown it."""
        self._greens: dict[str, None] = {}

    @classmethod
    def reproduce(cls, prober: Prober, subject: Subject, commit: str) -> "Symptom | None":
        to_run = prober.enough_to_show(commit, as_targets([subject]))
        run = prober.run(commit, to_run)
        return cls(prober, subject, run, to_run) if verdict_on(subject, run) is False else None

    def on(self, commit: str) -> Sighting:
        sighting = self._sighting(self._prober.run(commit, self._to_run))
        self.recurred |= sighting == "same"
        if sighting == "green":
            self._greens[commit] = None
        return sighting

    def passes_steadily(self) -> bool:
        """Whether the passes seen so far were more than luck. The latest is repeated if they are few."""
        latest = list(self._greens)[-1:] * (CONVINCING_PASSES - len(self._greens))
        runs = self._prober.run_afresh(latest, self._to_run)
        return bool(self._greens) and all(verdict_on(self.subject, run) for run in runs)

    def _sighting(self, run: CheckRun) -> Sighting:
        result = run.result(self.subject.check)
        match verdict_on(self.subject, run):
            case True:
                return "green"
            case False if result and self._original:
                return self._likeness(result, self._original)
        return "absent" if result and result.green else "other"

    def _likeness(self, result: CheckResult, original: CheckResult) -> Sighting:
        if self.subject.check == SETUP:
            return "same"  # stepping over other failures of set-up would cost dozens of runs of it
        if original.usual_seconds and result.timed_out:
            return "same"  # what a runner printed before it hung says little
        if self.subject.test is None:
            return "same" if _reasons(result) & _reasons(original) else "other"
        message = (result.tests or {})[self.subject.test].message
        if _headline(message) == _headline(self.text):
            return "same"
        return "similar" if _error_kind(message) == _error_kind(self.text) else "other"


def verdict_on(subject: Subject, run: CheckRun) -> bool | None:
    """Whether it passed. None where the run does not tell."""
    if result := run.result(subject.check):
        return passed(subject, result)
    return subject.check == SETUP or None


def case_of(subject: Subject, run: CheckRun) -> CaseResult | None:
    result = run.result(subject.check)
    return (result.tests or {}).get(subject.test) if result and subject.test else None


def error_of(subject: Subject, run: CheckRun) -> str:
    case, result = case_of(subject, run), run.result(subject.check)
    return case.message if case else result.output if result else ""


def as_targets(subjects: Iterable[Subject]) -> tuple[Target, ...]:
    """One for each check. A whole check takes in its tests."""
    by_check: dict[str, dict[str | None, None]] = {}
    for subject in subjects:
        by_check.setdefault(subject.check, {})[subject.test] = None
    return tuple(
        Target(check=check, tests=() if None in tests else tuple(filter(None, tests)))
        for check, tests in by_check.items()
    )


def as_subjects(targets: Iterable[Target]) -> list[Subject]:
    return [Subject(target.check, test) for target in targets for test in target.tests or [None]]


def _reasons(result: CheckResult) -> set[str]:
    if result.timed_out:
        return {"timed out"}
    return {cause.fingerprint for cause in find_causes(CheckRun(commit="", results=(result,)))}


def _headline(message: str) -> str:
    """Values stay in: a test that once got 7 instead of 5 had another fault than one that gets 4."""
    error = _ERROR_LINE.search(message)
    lines = [error.group()] if error else message.strip().splitlines()[:3]
    return _INCIDENTAL.sub("", " ".join(lines)[:400])


def _error_kind(message: str) -> str | None:
    found = _ERROR_KIND.search(_headline(message))
    return found and found.group()
