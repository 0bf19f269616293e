"""Feeds damaged and stretched samples to every parser. A fault is any error but the product's own clear ones."""

import argparse
import random
import re
import signal
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from bench.figures import Figure, conclude, scratch
from citriage.errors import CitriageError
from support.fuzzing import mutated, repeated, stretched
from support.hard_inputs import HARD
from support.parsers import Parser, parsers

LARGE = 30_000  # bytes
STRETCHED_SHARE = 25  # one input in so many
SLOW_SECONDS, HANG_SECONDS = 3, 5
NOTICEABLE_SECONDS = 0.25
TICK_SECONDS = 0.004  # a shorter time can read as none
WORST_GROWTH = 10  # for four times the input: 4 is linear, and 16 quadratic


class Hang(BaseException):
    """No parser may catch it."""


class Trial:
    """Of one parser. Times are of this process's processor, so that a busy machine changes them little."""

    def __init__(self, parser: Parser) -> None:
        self.parser, self.slowest = parser, 0.0
        self.faults: dict[str, bytes] = {}
        """By place, the first input that showed each."""

    def run(self, seed: int, effort: float) -> None:
        draw, inputs = random.Random(f"{seed} {self.parser.name}"), int(self.parser.inputs * effort)
        for _ in range(inputs):
            self._seconds(mutated(draw, self.parser.samples))
        for _ in range(inputs // STRETCHED_SHARE):
            self._grow(stretched(draw, self.parser.samples))
        for hard in HARD.get(self.parser.name, ()):
            self._grow(repeated(*hard))

    def _grow(self, of_size: Callable[[int], bytes]) -> None:
        seconds = self._seconds(large := of_size(LARGE))
        if NOTICEABLE_SECONDS < seconds < HANG_SECONDS:
            growth = min(seconds, self._seconds(large)) / max(
                self._seconds(of_size(LARGE // 4)), TICK_SECONDS
            )
            if growth > WORST_GROWTH:
                self.faults[f"{seconds:.1f} s, and {growth:.0f} times that of a quarter"] = large

    def _seconds(self, data: bytes) -> float:
        started = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        try:
            with suppress(CitriageError):
                self.parser.read(data)
        except (Exception, Hang) as error:
            self.faults.setdefault(_place(error), data)
        signal.setitimer(signal.ITIMER_PROF, 0)
        seconds = time.process_time() - started
        self.slowest = max(self.slowest, seconds)
        if SLOW_SECONDS <= seconds < HANG_SECONDS:
            self.faults.setdefault(f"over {SLOW_SECONDS} s", data)
        return seconds


def _place(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    ours = [
        frame for frame in frames if re.search(r"/(src/citriage|tests/support)/", frame.filename)
    ] or frames
    return f"{type(error).__name__} at {Path(ours[-1].filename).name}:{ours[-1].lineno}"


def _hang(*_: object) -> None:
    raise Hang


def _report(trial: Trial, seconds: float, keep: Path | None) -> None:
    print(f"{trial.parser.name:26} {seconds:5.1f} s in all, {trial.slowest:.2f} s at most", flush=True)
    for place, data in trial.faults.items():
        print(f"    {place}: {data[:100]!r}")
        if keep:
            keep.mkdir(parents=True, exist_ok=True)
            (keep / re.sub(r"\W+", "-", f"{trial.parser.name} {place}")).write_bytes(data)


def main() -> None:
    options = argparse.ArgumentParser(prog="make bench-fuzz", description=__doc__)
    options.add_argument("--only", default="", metavar="PATTERN", help="the parsers whose names match")
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--effort", type=float, default=1, help="times the usual number of inputs")
    options.add_argument("--keep", type=Path, metavar="FOLDER", help="saves each input that shows a fault")
    given = options.parse_args()
    warnings.simplefilter("ignore")  # Python warns of odd source code and odd patterns
    signal.signal(signal.SIGPROF, _hang)
    with scratch() as folder:
        trials = [Trial(parser) for parser in parsers(folder) if re.search(given.only, parser.name)]
        for trial in trials:
            started = time.process_time()
            trial.run(given.seed, given.effort)
            _report(trial, time.process_time() - started, given.keep)
    slowest = max(trials, key=lambda trial: trial.slowest)
    inputs = sum(int(trial.parser.inputs * given.effort) for trial in trials)
    faults = sum(len(trial.faults) for trial in trials)
    conclude(
        [
            Figure("faults found", faults, "==", 0, f"{inputs:,} inputs to {len(trials)} parsers"),
            Figure(
                "slowest input (s)",
                slowest.slowest,
                "<",
                SLOW_SECONDS,
                f"{slowest.parser.name}, of {LARGE:,} bytes",
            ),
        ]
    )


if __name__ == "__main__":
    main()
