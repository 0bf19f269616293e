"""Looks for what makes a test come and go: the hash seed, an earlier test, or tests running side by side."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from citriage.checks.model import CheckResult
from citriage.checks.rerun import rerun_command
from citriage.experiments.sampling import Effort, Rig, Tally
from citriage.experiments.searching import shrink
from citriage.gate.comparison import Subject, passed
from citriage.gate.wording import listed

SEEDS = Effort(least=6, most=16, seconds=20)
REPEATS_FOR_A_SEED = 4
"""Of a passing and a failing seed each: a coin would mimic that once in 256 times."""
REPEATS_FOR_A_SPOILER = 2
MAX_EARLIER_TESTS = 2000
MAX_SERIAL_RUNS = 12
BY_CHANCE = 0.05


class Explanation(NamedTuple):
    cause: str
    command: str


@dataclass(frozen=True)
class CauseSearch:
    rig: Rig
    subject: Subject
    seen: CheckResult
    tally: Tally
    alone: bool
    """Whether the tally is of the test by itself, or in its whole check."""

    def explain(self) -> Explanation:
        found = self._hash_seed() if self.alone else self._earlier_test() or self._parallelism()
        return found or self.unexplained()

    def unexplained(self) -> Explanation:
        if self.alone:
            cause = (
                "It comes and goes by itself, so no other test is to blame: look at timing and randomness."
            )
            return Explanation(cause, self._repeated(self._command(self._only)))
        return Explanation("It fails only when its whole check runs.", self._repeated(self._command([])))

    @property
    def _only(self) -> list[str]:
        return [self.subject.test] if self.subject.test else []

    def _hash_seed(self) -> Explanation | None:
        if not (self.subject.test or "").partition("::")[0].endswith(".py"):
            return None
        seeds: dict[bool | None, int] = {}
        for seed in SEEDS.rounds():
            seeds.setdefault(self._passes(self._only, hash_seed=seed), seed)
            if True in seeds and False in seeds:
                return self._confirm_seeds(seeds[True], seeds[False])
        return None

    def _confirm_seeds(self, good: int, bad: int) -> Explanation | None:
        trials = [(bad, False), (good, True)] * REPEATS_FOR_A_SEED
        if any(self._passes(self._only, hash_seed=seed) != expected for seed, expected in trials):
            return None
        cause = f"It depends on the hash seed, as the order of a set does: it fails with {bad} and passes with {good}."
        return Explanation(cause, self._command(self._only, hash_seed=bad))

    def _earlier_test(self) -> Explanation | None:
        order = list(self.seen.tests or {})
        if self.subject.test not in order:
            return None
        nearest_first = order[: order.index(self.subject.test)][::-1][:MAX_EARLIER_TESTS]
        if not nearest_first or not self._spoil(nearest_first):
            return None
        spoilers = shrink(nearest_first, self._spoil)
        if not all(self._spoil(spoilers) for _ in range(REPEATS_FOR_A_SPOILER)):
            return None
        cause = (
            f"It passes by itself, and fails after {listed(spoilers[::-1])}, which leaves something behind."
        )
        return Explanation(cause, self._command([*spoilers[::-1], *self._only], serial=True))

    def _spoil(self, nearest_first: list[str]) -> bool:
        return self._passes([*nearest_first[::-1], *self._only], serial=True) is False

    def _parallelism(self) -> Explanation | None:
        """Claimed only after so many serial passes that chance would hardly give them."""
        passing = (self.tally.passes + 1) / (self.tally.runs + 2)
        runs = math.ceil(math.log(BY_CHANCE, passing))
        if runs > MAX_SERIAL_RUNS or not all(self._passes([], serial=True) for _ in range(runs)):
            return None
        cause = (
            f"It fails when tests run in parallel or shuffled, and passed {runs} runs of them one at a time."
        )
        return Explanation(cause, self._repeated(self._command([])))

    def _passes(
        self, tests: list[str], *, serial: bool | None = None, hash_seed: int | None = None
    ) -> bool | None:
        return passed(
            self.subject, self.rig.run(self.subject.check, tests, serial=serial, hash_seed=hash_seed)
        )

    def _command(self, tests: list[str], *, serial: bool = False, hash_seed: int | None = None) -> str:
        return rerun_command(
            self.rig.step(self.subject.check), self.seen, tests, serial=serial, hash_seed=hash_seed
        )

    def _repeated(self, command: str) -> str:
        """Often enough to fail nineteen times in twenty."""
        if not self.tally.passes:
            return command
        times = math.ceil(math.log(BY_CHANCE, self.tally.passes / self.tally.runs))
        return f"(for run in $(seq {times}); do ({command}) || exit 1; done)"
