"""Times the naming of a culprit against `git bisect run` with the CI's own commands."""

import re
import shlex
import time
from dataclasses import replace

from bench.figures import Figure
from bench.repair.judging import run_script
from bench.repair.project import Project
from bench.repair.python_projects import INFLECTION, UNTESTED_ORDINAL, inflection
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


def bisect_figures(shop: Workshop) -> list[Figure]:
    """git takes the same six steps on both histories, so it is timed once."""
    usual = Range(replace(shop, folder=shop.folder / "usual"), within=r"\w+")
    blind = Range(replace(shop, folder=shop.folder / "blind"), within="ordinal")
    git = usual.time_git()
    timings = {
        "all over the file": usual.time_citriage(),
        "all in the broken function": blind.time_citriage(),
    }
    return [
        Figure(
            f"bisect speed-up, commits {where} ({seconds:.1f} s)", git / seconds, ">=", 4, f"git: {git:.1f} s"
        )
        for where, seconds in timings.items()
    ]


class Range:
    """Every commit changes the one source file, in one of the functions that `within` matches."""

    def __init__(self, shop: Workshop, within: str):
        self.project: Project = inflection(shop, files={"test_slowly.py": SLOW_TESTS})
        self.green = self.project.head
        openings = re.findall(
            rf"^def {within}\(.*\n", (self.project.path / INFLECTION).read_text(), re.MULTILINE
        )
        for number in range(1, COMMITS + 1):
            opening = openings[number % len(openings)]
            if number == CULPRIT:
                self.culprit = self.project.replace(*UNTESTED_ORDINAL).commit("Simplify")
            else:
                self.project.replace(INFLECTION, opening, f"{opening}    _ = {number}\n").commit("Other work")

    def time_citriage(self) -> float:
        """From the red run, which both sides are given, to the name."""
        repository = Repository.open(self.project.path)
        head = repository.head
        with Lab(repository, find_recipe(repository, head), choose_sandbox(allow_host=False)) as lab:
            with lab.tree(head) as tree:
                seen = run_checks(tree, lab.recipe.checks)
            started = time.monotonic()
            study = study_history(lab, head, find_causes(seen)[0].targets, last_green=self.green, seen=seen)
            assert study.culprit == self.culprit, study.summary
            return time.monotonic() - started

    def time_git(self) -> float:
        """Its environment is made beforehand and reused, as ours is."""
        *setup, check = self.project.commands
        run_script("\n".join(setup), self.project.path, {}).check_returncode()
        script = f"git bisect start HEAD {self.green}; git bisect run bash -c {shlex.quote(check)}; git bisect reset"
        started = time.monotonic()
        bisection = run_script(script, self.project.path, {})
        assert f"{self.culprit} is the first bad commit" in bisection.stdout, bisection.stdout
        return time.monotonic() - started
