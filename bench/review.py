"""Three reviewers beside the slowest alone, and how the time to read a change grows with its size.

The models are scripted, with fixed delays: this measures the graph, and nothing of the quality of a review.
"""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage
from statistics import median
from unittest import mock

from bench.figures import Figure, conclude, scratch
from support.prefect_server import PrefectServer
from support.repos import Repo

DELAYS = {"Bugs": 4.0, "Risks": 3.5, "Blemishes": 3.0}
"""In seconds. Close together, so that reviewers which took turns would miss the target by far."""
SIZES = (100, 1_000)


def changed(folder: Path, files: int) -> Repo:
    def module(number: int, sign: str) -> str:
        return "".join(f"def step_{n}(x):\n    return x {sign} {number}\n\n\n" for n in range(10))

    repo = Repo(folder / f"project-{files}", {f"src/part{n}.py": module(n, "+") for n in range(files)})
    repo.commit("Change every step", {f"src/part{n}.py": module(n, "-") for n in range(files)})
    return repo


def timed_review(repo: Repo, reviewers: int) -> float:
    from citriage.flows.review import review
    from citriage.review.reviewers import REVIEWERS

    with mock.patch.dict(REVIEWERS, list(REVIEWERS.items())[:reviewers], clear=True):
        start = time.perf_counter()
        report = review(str(repo.path))
        seconds = time.perf_counter() - start
    if report.verdict != "ship" or sum(each.state == "ran" for each in report.reviewers) != reviewers + 2:
        raise SystemExit(f"the review did not run as planned: {report.reviewers}")
    return seconds


def side_by_side(folder: Path, rounds: int) -> Figure:
    from support.claude import answer
    from support.reviews import scripted_reviewers

    def after(seconds: float) -> Callable[[object], object]:
        return lambda request: time.sleep(seconds) or answer(findings=[])

    repo, scripts = changed(folder, 5), {output: after(seconds) for output, seconds in DELAYS.items()}
    with PrefectServer(), scripted_reviewers(**scripts) as claude:
        os.environ.update(claude.env)
        timed_review(repo, 1)  # loads Prefect and the SDK, which neither side should pay for
        pairs = [(timed_review(repo, 1), timed_review(repo, 3)) for _ in range(rounds)]
    alone, together = map(median, zip(*pairs, strict=True))
    baseline = f"{together:.2f} s against {alone:.2f} s; taking turns, the replies alone need {sum(DELAYS.values())} s"
    return Figure("three reviewers over the slowest alone", together / alone, "<=", 1.3, baseline)


def cpu_seconds() -> float:
    return sum(usage.ru_utime + usage.ru_stime for usage in map(getrusage, (RUSAGE_SELF, RUSAGE_CHILDREN)))


def reading(repo: Repo) -> float:
    from citriage.review import scans, splitting
    from support.reviews import hearing_of

    start = cpu_seconds()
    hearing = hearing_of(repo)
    scans.scan_secrets(hearing)
    scans.scan_tests(hearing)
    splitting.split(hearing)
    return cpu_seconds() - start


def growth(folder: Path) -> Figure:
    reading(changed(folder, 1))
    small, large = (reading(changed(folder, files)) for files in SIZES)
    baseline = f"{large:.1f} CPU s for {SIZES[1]:,} files against {small:.2f} for {SIZES[0]}"
    return Figure("diff, scans and split, for ten times the files", large / small, "<=", 13, baseline)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with scratch() as folder:
        os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
        figures = [growth(folder), side_by_side(folder, rounds)]
    conclude(figures)


if __name__ == "__main__":
    main()
