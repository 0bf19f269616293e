"""The first run of the checks, and what it could not show."""

from collections.abc import Collection

from citriage.checks.hangs import run_watched
from citriage.checks.model import CheckRun
from citriage.frozen import Frozen
from citriage.gate.comparison import Subject
from citriage.gate.proof import past_flakes
from citriage.recipe.model import NotRun
from citriage.sandbox.services import ServiceUnavailable
from citriage.triage.intake import Intake
from citriage.workspace.lab import Lab


class Collected(Frozen):
    checks: CheckRun
    gaps: tuple[NotRun, ...]
    """How this run differs from CI's."""


def first_run(lab: Lab, intake: Intake) -> Collected:
    """Where this machine lacks a service, CI's log is still worth a diagnosis."""
    try:
        with lab.tree(intake.commit) as tree:
            checks = run_watched(lab, tree, lab.recipe.checks, intake.last_green)
            gaps = [NotRun(name="the toolchain", reason=note) for note in tree.notes]
    except ServiceUnavailable as lack:
        if not intake.reported:
            raise
        checks, gaps = (
            CheckRun(commit=intake.commit, results=()),
            [NotRun(name="the checks", reason=str(lack))],
        )
    return Collected(checks=checks, gaps=(*lab.recipe.not_run, *gaps))


def behind_flakes(lab: Lab, checks: CheckRun, flaky: Collection[str]) -> CheckRun:
    """The checks as they are when these tests happen to pass."""
    subjects = {Subject(check.name, test) for check in lab.recipe.checks for test in flaky}
    with lab.tree(checks.commit) as tree:
        return past_flakes(tree, lab.recipe.checks, checks, subjects)
