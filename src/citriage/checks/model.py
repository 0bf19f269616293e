"""What the checks said about one commit."""

from typing import Literal

from citriage.frozen import Frozen


class CaseResult(Frozen):
    """One test, as the runner's own report gives it."""

    outcome: Literal["passed", "failed", "skipped"]
    message: str = ""
    """For a failure, the error and its traceback, redacted and cut short."""
    file: str | None = None
    """From the repository's root."""
    seconds: float = 0


class CheckResult(Frozen):
    name: str
    exit_code: int
    output: str
    """Standard output and error together, redacted."""
    seconds: float
    timed_out: bool = False
    tests: dict[str, CaseResult] | None = None
    """By test name, in the order run. None where the check gave no report."""

    @property
    def failed_tests(self) -> list[str]:
        return [name for name, case in (self.tests or {}).items() if case.outcome == "failed"]

    @property
    def green(self) -> bool:
        return self.exit_code == 0 and not self.timed_out and not self.failed_tests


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


SETUP = "set-up"


class Target(Frozen):
    """The part of one red check that belongs to one cause."""

    check: str
    tests: tuple[str, ...] = ()
    """Empty where the check failed with no test named."""
