from contextlib import ExitStack
from itertools import count

import pytest

from citriage.checks.running import run_checks, run_tests
from citriage.recipe.model import Step
from support.labs import open_lab, recipe_of
from support.repos import Repo


class Project:
    def __init__(self, lab, tree):
        self.lab, self.tree = lab, tree

    def run(self, command, tests=None, **options):
        check = Step(name="test", command=command)
        if tests is None:
            return run_checks(self.tree, [check]).results[0]
        return run_tests(self.tree, check, tests, **options)

    def outcomes(self, command, tests=None, **options):
        result = self.run(command, tests, **options)
        assert result.tests is not None, result.output
        return {name: case.outcome for name, case in result.tests.items()}


@pytest.fixture
def project(tmp_path):
    """Makes a repository of these files and opens a tree of it."""
    numbers = count()
    with ExitStack() as stack:

        def make(files, recipe=None, **options):
            repo = Repo(tmp_path / f"repository-{next(numbers)}", files)
            lab = stack.enter_context(open_lab(repo, recipe or recipe_of(test="true"), **options))
            return Project(lab, stack.enter_context(lab.tree(repo.head)))

        yield make
