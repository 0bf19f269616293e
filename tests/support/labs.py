"""Labs for tests and benchmarks, which borrow this Python's packages and so need no network."""

import sys
from contextlib import contextmanager
from unittest import mock

from citriage.recipe.model import Recipe, Step
from citriage.sandbox import Limits, choose_sandbox
from citriage.sandbox.toolbox import LENT_PYTHON
from citriage.workspace.lab import Lab
from citriage.workspace.repository import Repository

LENT = {LENT_PYTHON: sys.executable}
"""Add to the environment of a `citriage` process: its sandboxes then have pytest, ruff, mypy and uv."""


def recipe_of(*, setup=(), **checks):
    """`recipe_of(test="pytest", setup=["npm ci"])`"""
    return Recipe(
        origin="a test",
        setup=tuple(Step(name=f"set-up {number}", command=line) for number, line in enumerate(setup, 1)),
        checks=tuple(Step(name=name, command=command) for name, command in checks.items()),
    )


@contextmanager
def open_lab(repo, recipe=None, *, sandbox=None, limits=None, lend=True):
    """`repo` is a `support.repos.Repo`; `lab.repository` is its mirror, as it was at this call."""
    repository, recipe = Repository.open(repo.path), recipe or recipe_of(test="pytest")
    with mock.patch.dict("os.environ", LENT if lend else {}):
        lab = Lab(repository, recipe, sandbox or choose_sandbox(allow_host=False), limits or Limits())
    with lab:
        yield lab
