"""Runs tests again and again on one commit, and counts how they fare."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import repeat

from citriage.checks.hangs import run_watched
from citriage.checks.model import CheckResult, CheckRun
from citriage.checks.running import run_targets, run_tests
from citriage.experiments.probing import as_targets, verdict_on
from citriage.gate.comparison import Subject
from citriage.recipe.model import Step
from citriage.workspace.lanes import Lanes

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
    """One way to run the tests, for as long as runs are wanted. Outcomes from different places are never pooled."""

    def __init__(self, runs: Callable[[Sequence[Subject]], Iterator[CheckRun]]) -> None:
        self._runs = runs
        self.tallies: defaultdict[Subject, Tally] = defaultdict(Tally)

    def note(self, run: CheckRun, subjects: Iterable[Subject]) -> None:
        for subject in subjects:
            outcome = verdict_on(subject, run)
            self.tallies[subject].passes += outcome is True
            self.tallies[subject].failures += outcome is False

    def sample(
        self, subjects: Sequence[Subject], effort: Effort, until: Callable[[Tally], object] | None = None
    ) -> None:
        runs = self._runs(subjects)
        for _ in effort.rounds():
            if all(until and until(self.tallies[subject]) for subject in subjects):
                return
            self.note(next(runs), subjects)


class Rig:
    """The ways to run tests on one commit."""

    def __init__(self, lanes: Lanes) -> None:
        self._lanes, self._lab, self._commit = lanes, lanes.lab, lanes.tree.commit

    def step(self, check: str) -> Step:
        return next(step for step in self._lab.recipe.checks if step.name == check)

    def run(
        self, check: str, tests: Sequence[str], *, serial: bool | None, hash_seed: int | None
    ) -> CheckResult:
        job = partial(run_tests, check=self.step(check), tests=tests, serial=serial, hash_seed=hash_seed)
        return self._lanes.run(job, self._commit)

    def alone(self, subjects: Sequence[Subject]) -> Iterator[CheckRun]:
        job = partial(run_targets, recipe=self._lab.recipe, targets=as_targets(subjects))
        return self._lanes.map(job, repeat(self._commit))

    def as_ci_does(self, subjects: Sequence[Subject]) -> Iterator[CheckRun]:
        """Each in a new tree, and after the checks that come earlier."""
        checks = self._lab.recipe.checks
        last = max(checks.index(self.step(subject.check)) for subject in subjects)
        while True:
            with self._lab.tree(self._commit) as tree:
                run = run_watched(self._lab, tree, checks[: last + 1])
            yield run
