"""What the checks said about one commit."""

from collections.abc import Sequence
from typing import Literal

from citriage.frozen import Frozen

Outcome = Literal["passed", "failed", "skipped"]
State = Literal["green", "red", "unknown"]

WORST_FIRST: tuple[Outcome, ...] = ("failed", "passed", "skipped")
_SEPARATORS = ("::", " > ", "#", "[")


class CaseResult(Frozen):
    """One test, as the runner's own report gives it."""

    outcome: Outcome
    """An expected failure counts as skipped."""
    message: str = ""
    """For a failure, the error and its traceback, redacted and cut short."""
    file: str | None = None
    """From the repository's root."""
    seconds: float = 0
    group: bool = False
    """Not a test, but a file, class or package that failed as a whole, such as one that does not load."""
    origin: str = ""
    """For a failure, the line of source that raised it or the function whose result was wrong."""
    passes: int = 0
    """How often it passed: one check may run a test several times, as tox does."""
    call: int = 0
    """Which of `CheckResult.calls` ran it."""


class RunnerCall(Frozen):
    """One start of a test runner within a check."""

    runner: str
    directory: str = "."
    """From the repository's root."""
    program: str = ""
    """The interpreter or script that was started, as seen from `directory`."""
    options: tuple[str, ...] = ()
    """What else a command for this runner depends on, such as its plugins."""


def is_within(test: str, group: str) -> bool:
    """Whether `test` is `group` itself or belongs to that `folder/`, file, class or parent test."""
    if group.endswith("/"):
        return test.startswith(group.removeprefix("./"))
    # A slash leads to a Go subtest, but also to another Go package.
    separators = (*_SEPARATORS, "/") if "::" in group else _SEPARATORS
    return test == group or (test.startswith(group) and test.startswith(separators, len(group)))


class CheckResult(Frozen):
    name: str
    exit_code: int
    output: str
    """Standard output and error together, redacted."""
    seconds: float
    timed_out: bool = False
    tests: dict[str, CaseResult] | None = None
    """By test name, in the order run. None where the check gave no report."""
    unfinished: str | None = None
    """Which runner stopped before it had run all its tests. Never green, whatever the exit status."""
    loaded: tuple[str, ...] = ()
    """Groups that built or loaded well, and may rightly hold no test, such as a Go package."""
    calls: tuple[RunnerCall, ...] = ()
    usual_seconds: float | None = None
    """Where it was stopped as hanging: how long what it was stuck at takes on an earlier commit."""

    @property
    def failed_tests(self) -> list[str]:
        return [name for name, case in (self.tests or {}).items() if case.outcome == "failed"]

    @property
    def green(self) -> bool:
        return self.exit_code == 0 and not (self.timed_out or self.unfinished or self.failed_tests)

    def outcome(self, name: str) -> Outcome | None:
        """Of one test, or of a group as a whole. None where nothing of that name ran."""
        tests = self.tests or {}
        if name in tests:
            return tests[name].outcome
        seen = {case.outcome for test, case in tests.items() if is_within(test, name)}
        if not seen and name in self.loaded:
            return "passed"
        return next((outcome for outcome in WORST_FIRST if outcome in seen), None)

    def state(self, tests: Sequence[str]) -> State:
        """Of these tests, or with none, of the check. `unknown`: none failed, but not all ran and passed."""
        if not tests:
            return "green" if self.green else "red"
        outcomes = {self.outcome(test) for test in tests}
        if "failed" in outcomes:
            return "red"
        return "green" if outcomes == {"passed"} else "unknown"


class CheckRun(Frozen):
    commit: str
    results: tuple[CheckResult, ...]
    """One for each check, or one named `SETUP` where set-up failed and no check ran."""

    @property
    def red(self) -> list[CheckResult]:
        return [result for result in self.results if not result.green]

    @property
    def green(self) -> bool:
        return not self.red

    def result(self, check: str) -> CheckResult | None:
        return next((result for result in self.results if result.name == check), None)

    def state(self, targets: Sequence["Target"]) -> State:
        """`red` if any target is, `green` if all are, else `unknown`, as where set-up failed."""
        states = {self._state(target) for target in targets}
        if "red" in states:
            return "red"
        return "unknown" if "unknown" in states else "green"

    def _state(self, target: "Target") -> State:
        if result := self.result(target.check):
            return result.state(target.tests)
        return "green" if target.check == SETUP else "unknown"


SETUP = "set-up"


class Target(Frozen):
    """The part of one red check that belongs to one cause."""

    check: str
    tests: tuple[str, ...] = ()
    """Empty where the check failed with no test named."""
