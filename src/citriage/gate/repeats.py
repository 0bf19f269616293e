"""Runs failures again, to tell a fix from luck and a flaky test from a broken one."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from threading import Event

from citriage.checks.hangs import run_watched, seconds_for_tests
from citriage.checks.model import CheckResult, CheckRun
from citriage.checks.running import run_tests
from citriage.gate.comparison import Subject, passed
from citriage.recipe.model import Step
from citriage.workspace.lab import Lab, Tree

MIN_SECONDS = 5
"""Beyond their least number, repeats may take as long as the checks themselves, or this long."""

_ANALYSERS = re.compile(
    r"\b(ruff|flake8|pylint|mypy|pyright|black|isort|eslint|prettier|biome|tsc|gofmt|rustfmt|clippy|"
    r"vet|fmt|staticcheck|golangci-lint|checkstyle|spotless|javac|lint|format|type-?check|types|build)\b"
)

Samples = dict[Subject, list[bool | None]]


@dataclass(frozen=True)
class Rounds:
    least: int
    most: int


ON_PATCHED = Rounds(least=2, most=5)
ON_UNPATCHED = Rounds(least=1, most=3)
FOR_A_SUSPECT = Rounds(least=3, most=10)


def only_analyses(check: Step) -> bool:
    """A linter, formatter or compiler: it has no tests to report, and gives the same answer each time."""
    named = _ANALYSERS.search(check.command) or re.fullmatch(r"(?i)lint|format|types?(-?check)?", check.name)
    return bool(named) and "test" not in re.sub(r"\btests\b", "", check.command)


def is_flaky(outcomes: Iterable[bool | None]) -> bool:
    return {True, False} <= set(outcomes)


class Repeater:
    def __init__(self, lab: Lab, before: CheckRun) -> None:
        self._lab, self._checks = lab, {check.name: check for check in lab.recipe.checks}
        self._timeout = min(lab.limits.seconds, seconds_for_tests(before))
        self._seconds = max(MIN_SECONDS, sum(result.seconds for result in before.results))
        self.stop = Event()

    def worth_repeating(self, subjects: Iterable[Subject]) -> list[Subject]:
        known = (subject for subject in subjects if subject.check in self._checks)
        return [each for each in known if each.test or not only_analyses(self._checks[each.check])]

    def sample(self, tree: Tree, seen: dict[Subject, bool], rounds: Rounds) -> Samples:
        """Further outcomes of subjects that a full run of their check saw pass (True) or fail.

        A test may act otherwise alone than among the rest, which is no flake. So one that
        contradicts the full run every time is judged on further full runs instead.
        """
        samples = self.alone(tree, seen, rounds)
        odd = [subject for subject, outcomes in samples.items() if seen[subject] not in outcomes]
        return samples | self.in_full(tree, {each: seen[each] for each in odd if each.test}, rounds)

    def alone(self, tree: Tree, seen: dict[Subject, bool], rounds: Rounds) -> Samples:
        def run(check: Step, subjects: Collection[Subject]) -> CheckResult:
            tests = [subject.test for subject in subjects if subject.test]
            return run_tests(tree, check, tests, timeout=self._timeout) if tests else self._whole(tree, check)

        return self._repeat(run, seen, rounds)

    def in_full(self, tree: Tree, seen: dict[Subject, bool], rounds: Rounds) -> Samples:
        return self._repeat(lambda check, _: self._whole(tree, check), seen, rounds)

    def _whole(self, tree: Tree, check: Step) -> CheckResult:
        return run_watched(self._lab, tree, [check]).results[0]

    def _repeat(
        self,
        run: Callable[[Step, Collection[Subject]], CheckResult],
        seen: dict[Subject, bool],
        rounds: Rounds,
    ) -> Samples:
        samples: Samples = {subject: [] for subject in seen}
        started = time.monotonic()
        for done in range(rounds.most):
            undecided = [subject for subject, outcomes in samples.items() if not is_flaky(outcomes)]
            late = done >= rounds.least and (time.monotonic() - started) * (done + 1) / done > self._seconds
            if late or self.stop.is_set():
                break
            for check, subjects in _by_check(undecided).items():
                result = run(self._checks[check], subjects)
                for subject in subjects:
                    samples[subject].append(passed(subject, result))
        return samples


def _by_check(subjects: Iterable[Subject]) -> dict[str, list[Subject]]:
    groups = defaultdict(list)
    for subject in subjects:
        groups[subject.check].append(subject)
    return groups
