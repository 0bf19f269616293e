"""Stops a check that hangs, long before the limit on any command.

Slowness alone proves nothing. So when a check's reports fall silent, what it is stuck at is tried on earlier
commits, and it is stopped only once it has taken far longer than it does on one of those.
"""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from citriage.checks.model import CheckResult, CheckRun
from citriage.checks.probe import open_probe
from citriage.checks.progress import STOPPABLE, Progress, follow
from citriage.checks.running import run_checks, run_probed
from citriage.ecosystems.testing import Selection
from citriage.recipe.model import Step
from citriage.workspace.lab import Lab, Tree

SLOWDOWN = 5
TEST_SECONDS, CHECK_SECONDS = 60, 120
"""Allowed beyond the slowdown: to a test that is known to be running, and to anything else."""
KNOWN_HANG_SECONDS = 10
"""The same, in experiments on something that has been seen to hang."""
QUIET_SECONDS = 20
"""The silence after which earlier commits are tried."""
TRY_SECONDS = 20
"""On each of those, for a test. A whole check gets three times as long."""
MAX_SILENCES, MAX_TRIES = 3, 5
FIRST_LOOK_BACK, HORIZON = 8, 64


def run_watched(lab: Lab, tree: Tree, checks: Sequence[Step], last_green: str | None = None) -> CheckRun:
    if tree.setup_failure:
        return run_checks(tree, checks)
    results = (_Watchdog(lab, tree, check, last_green).run() for check in checks)
    return CheckRun(commit=tree.commit, results=tuple(results))


def seconds_for_tests(seen: CheckRun) -> float:
    """For a few named tests, going by a run of all the checks."""
    hangs = [result.usual_seconds for result in seen.results if result.usual_seconds is not None]
    usual = max(map(_working_seconds, seen.results), default=0)
    return (KNOWN_HANG_SECONDS if hangs else CHECK_SECONDS) + SLOWDOWN * (usual + sum(hangs))


def _working_seconds(result: CheckResult) -> float:
    """Of a check that hung, only the tests that finished count."""
    return sum(case.seconds for case in (result.tests or {}).values()) if result.timed_out else result.seconds


class _Watchdog:
    def __init__(self, lab: Lab, tree: Tree, check: Step, last_green: str | None) -> None:
        self._lab, self._tree, self._check, self._last_green = lab, tree, check, last_green
        self._ended = Event()
        self._trying: Progress | None = None

    def run(self) -> CheckResult:
        with (
            open_probe(self._tree, Selection()) as probe,
            follow(probe) as progress,
            ThreadPoolExecutor(1) as pool,
        ):
            watching = pool.submit(self._watch, progress)
            try:
                result = run_probed(probe, self._check, before=STOPPABLE)
            finally:
                self._end()
        if result.green or not (usual := watching.result()):
            return result
        note = (
            f"citriage stopped the command: it timed out after {result.seconds:.0f} seconds, "
            f"at what takes {usual.results[0].seconds:.1f} on {usual.commit[:10]}"
        )
        output = f"{result.output}\n{note}\n"
        return result.but(timed_out=True, usual_seconds=usual.results[0].seconds, output=output)

    def _end(self) -> None:
        self._ended.set()
        if trying := self._trying:
            trying.stop()

    def _watch(self, progress: Progress) -> CheckRun | None:
        """The run on an earlier commit that was the reason to stop this one."""
        for _ in range(MAX_SILENCES):
            while not self._stays_silent(progress, size := progress.size(), QUIET_SECONDS):
                if self._ended.is_set():
                    return None
            since, tests = time.monotonic() - QUIET_SECONDS, progress.running()
            usual = self._on_an_earlier_commit(tests, TRY_SECONDS if tests else 3 * TRY_SECONDS)
            allowance = TEST_SECONDS if tests else CHECK_SECONDS
            limit = allowance + SLOWDOWN * usual.results[0].seconds if usual else self._lab.limits.seconds
            if self._stays_silent(progress, size, since + limit - time.monotonic()) and usual:
                progress.stop()
                return usual
        return None

    def _stays_silent(self, progress: Progress, size: int, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not self._ended.wait(min(1, deadline - time.monotonic())) and progress.size() == size:
            if time.monotonic() >= deadline:
                return True
        return False

    def _on_an_earlier_commit(self, tests: Sequence[str], seconds: float) -> CheckRun | None:
        """Looks further back where it hangs too, and less far where the tests fail or do not exist yet."""
        listing = "rev-list", "--first-parent", "--skip=1", f"--max-count={HORIZON}", self._tree.commit, "--"
        earlier = self._lab.repository.git(*listing).split()
        commit = self._last_green or next(reversed(earlier[:FIRST_LOOK_BACK]), None)
        for _ in range(MAX_TRIES):
            if commit is None or self._ended.is_set():
                break
            result = self._try(commit, tests, seconds)
            if result and result.state(tests) == "green":
                return CheckRun(commit=commit, results=(result,))
            if commit in earlier:
                place = earlier.index(commit)
                earlier = earlier[place + 1 :] if result and result.timed_out else earlier[:place]
            commit = earlier[len(earlier) // 2] if earlier else None
        return None

    def _try(self, commit: str, tests: Sequence[str], seconds: float) -> CheckResult | None:
        with (
            self._lab.tree(commit) as tree,
            open_probe(tree, Selection(tests=tuple(tests) or None)) as probe,
            follow(probe) as self._trying,
        ):
            if tree.setup_failure or self._ended.is_set():
                return None
            return run_probed(probe, self._check, before=STOPPABLE, timeout=seconds)
