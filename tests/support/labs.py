"""Labs for tests and benchmarks, which borrow this Python's packages and so need no network."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

import pytest

from citriage.recipe.model import Recipe, Step
from citriage.sandbox import Limits, choose_sandbox
from citriage.sandbox.host import Host
from citriage.sandbox.overlays import by_bubblewrap
from citriage.sandbox.toolbox import LENT_PYTHON
from citriage.workspace.lab import Lab
from citriage.workspace.repository import Repository

LENT = {LENT_PYTHON: sys.executable}
"""Add to the environment of a `citriage` process: its sandboxes then have pytest, ruff, mypy and uv."""

KINDS = ("overlay", "copy", "host")
"""The three ways in which a tree gets its environment; see `sandbox_of`."""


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


@contextmanager
def open_tree(repo, recipe=None, **options):
    """A tree of the repository's head, in a lab of its own."""
    with open_lab(repo, recipe, **options) as lab, lab.tree(lab.repository.head) as tree:
        yield tree


def sandbox_of(kind):
    if kind == "host":
        return Host()
    found = choose_sandbox(allow_host=False)
    if kind == "bwrap's overlay":
        if b"--overlay" not in subprocess.check_output([found.program, "--help"]):
            pytest.skip("needs bubblewrap 0.11")
        return replace(found, overlayer=by_bubblewrap)
    return replace(found, overlayer=None) if kind == "copy" else found


def said(tree, script, **options):
    """What a script prints, given that it succeeds."""
    done = tree.run(script, **options)
    assert done.exit_code == 0, done.output
    return done.output.strip()
