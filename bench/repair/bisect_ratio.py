"""Times the naming of a culprit against `git bisect run` with the CI's own commands."""

import shlex
import time

from bench.repair.judging import run_script
from bench.repair.python_projects import UNTESTED_ORDINAL, inflection
from bench.repair.scenario import Workshop
from citriage.checks.causes import find_causes
from citriage.checks.running import run_checks
from citriage.experiments.history import study_history
from citriage.recipe.finding import find_recipe
from citriage.sandbox import choose_sandbox
from citriage.workspace.lab import Lab
from citriage.workspace.repository import Repository

COMMITS, CULPRIT = 64, 23
SLOW_TESTS = """
    import time

    import pytest

    import inflection


    @pytest.mark.parametrize("number", range(10))
    def test_slowly(number):
        time.sleep(1)
        assert number != 9 or inflection.ordinal(212) == "th"
"""


def time_both(shop: Workshop) -> tuple[float, float]:
    """Seconds for git and for citriage. This is our worst case: every commit changes the one file under test."""
    project = inflection(shop, files={"test_slowly.py": SLOW_TESTS})
    green = project.head
    project.work(CULPRIT - 1)
    culprit = project.replace(*UNTESTED_ORDINAL).commit("Simplify")
    project.work(COMMITS - CULPRIT)
    ours = _time_citriage(project, green, culprit)
    return _time_git(project, green, culprit), ours


def _time_citriage(project, green: str, culprit: str) -> float:
    """From the red run, which both sides are given, to the name."""
    repository = Repository.open(project.path)
    with Lab(repository, find_recipe(repository, repository.head), choose_sandbox(allow_host=False)) as lab:
        with lab.tree(repository.head) as tree:
            seen = run_checks(tree, lab.recipe.checks)
        started = time.monotonic()
        study = study_history(lab, repository.head, find_causes(seen)[0].targets, last_green=green, seen=seen)
        assert study.culprit == culprit, study.summary
        return time.monotonic() - started


def _time_git(project, green: str, culprit: str) -> float:
    """Its environment is made beforehand and reused, as ours is."""
    *setup, check = project.commands
    run_script("\n".join(setup), project.path, {}).check_returncode()
    started = time.monotonic()
    bisection = run_script(
        f"git bisect start HEAD {green}\ngit bisect run bash -c {shlex.quote(check)}", project.path, {}
    )
    assert f"{culprit} is the first bad commit" in bisection.stdout, bisection.stdout
    return time.monotonic() - started
