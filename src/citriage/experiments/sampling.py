"""Runs tests again and again on one commit, and counts how they fare."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from citriage.checks.hangs import run_watched
from citriage.checks.model import CheckResult, CheckRun
from citriage.checks.running import run_targets, run_tests
from citriage.experiments.probing import as_targets, verdict_on
from citriage.gate.comparison import Subject
from citriage.recipe.model import Step
from citriage.workspace.lab import Lab, Tree

PATIENCE = 20
"""Even the least number of runs is cut short at this many times the allowed seconds."""


@dataclass(frozen=True)
class Effort:
    least: int
    most: int
    seconds: float

    def rounds(self) -> Iterator[int]:
        started = time.monotonic()
        for done in range(self.most):
            if time.monotonic() - started > self.seconds * (PATIENCE if done < self.least else 1):
                return
            yield done


@dataclass
class Tally:
    passes: int = 0
    failures: int = 0

    @property
    def runs(self) -> int:
        return self.passes + self.failures

    @property
    def mixed(self) -> bool:
        return bool(self.passes and self.failures)


class Place:
    """One way to run the tests. Outcomes from different places are never pooled."""

    def __init__(self, run: Callable[[Sequence[Subject]], CheckRun]) -> None:
        self._run = run
        self.tallies: defaultdict[Subject, Tally] = defaultdict(Tally)

    def note(self, run: CheckRun, subjects: Iterable[Subject]) -> None:
        for subject in subjects:
            outcome = verdict_on(subject, run)
            self.tallies[subject].passes += outcome is True
            self.tallies[subject].failures += outcome is False

    def sample(
        self, subjects: Sequence[Subject], effort: Effort, until: Callable[[Tally], object] | None = None
    ) -> None:
        for _ in effort.rounds():
            if all(until and until(self.tallies[subject]) for subject in subjects):
                return
            self.note(self._run(subjects), subjects)


@dataclass(frozen=True)
class Rig:
    """The ways to run tests on one commit."""

    lab: Lab
    tree: Tree

    def step(self, check: str) -> Step:
        return next(step for step in self.lab.recipe.checks if step.name == check)

    def run(
        self, check: str, tests: Sequence[str], *, serial: bool | None, hash_seed: int | None
    ) -> CheckResult:
        return run_tests(self._tidied(), self.step(check), tests, serial=serial, hash_seed=hash_seed)

    def alone(self, subjects: Sequence[Subject]) -> CheckRun:
        return run_targets(self._tidied(), self.lab.recipe, as_targets(subjects))

    def as_ci_does(self, subjects: Sequence[Subject]) -> CheckRun:
        """In a new tree, and after the checks that come earlier."""
        checks = self.lab.recipe.checks
        last = max(checks.index(self.step(subject.check)) for subject in subjects)
        with self.lab.tree(self.tree.commit) as tree:
            return run_watched(self.lab, tree, checks[: last + 1])

    def _tidied(self) -> Tree:
        self.tree.move_to(self.tree.commit)
        return self.tree
