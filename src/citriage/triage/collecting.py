"""The first run of the checks, and what it could not show."""

from collections.abc import Collection

from citriage.checks.model import CheckResult, CheckRun
from citriage.checks.running import run_checks
from citriage.frozen import Frozen
from citriage.recipe.model import NotRun
from citriage.sandbox.services import ServiceUnavailable
from citriage.triage.intake import Intake
from citriage.workspace.lab import Lab

TRIES_PAST_A_FLAKE = 4


class Collected(Frozen):
    checks: CheckRun
    gaps: tuple[NotRun, ...]
    """How this run differs from CI's."""


def first_run(lab: Lab, intake: Intake) -> Collected:
    """Where this machine lacks a service, CI's log is still worth a diagnosis."""
    try:
        with lab.tree(intake.commit) as tree:
            checks = run_checks(tree, lab.recipe.checks)
            gaps = [NotRun(name="the toolchain", reason=note) for note in tree.notes]
    except ServiceUnavailable as lack:
        if not intake.reported:
            raise
        checks, gaps = (
            CheckRun(commit=intake.commit, results=()),
            [NotRun(name="the checks", reason=str(lack))],
        )
    return Collected(checks=checks, gaps=(*lab.recipe.not_run, *gaps))


def past_flakes(lab: Lab, checks: CheckRun, flaky: Collection[str]) -> CheckRun:
    """In `pytest && mypy`, a flaky test that fails hides what comes after it; so such a check runs again."""

    def only_flaked(result: CheckResult) -> bool:
        return bool(result.failed_tests) and all(test in flaky for test in result.failed_tests)

    def again(result: CheckResult) -> CheckResult:
        steps = [step for step in lab.recipe.checks if step.name == result.name]
        for _ in range(TRIES_PAST_A_FLAKE):
            if not only_flaked(result):
                break
            with lab.tree(checks.commit) as tree:
                (result,) = run_checks(tree, steps).results
        return result

    return checks.but(results=tuple(map(again, checks.results)))
