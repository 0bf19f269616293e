"""Recipes that are really run, with no network."""

import pytest

from citriage.checks.running import run_checks
from citriage.recipe.finding import find_recipe
from citriage.workspace.repository import Repository
from support.labs import open_lab
from support.repos import Repo
from support.workflows import CI, job

pytestmark = pytest.mark.needs("bwrap")

STEPS = """
    - id: first
      run: |
        mkdir tools
        printf '#!/bin/sh\\necho found' > tools/probe
        chmod +x tools/probe
        echo "$PWD/tools" >> $GITHUB_PATH
        echo "SUM=$((1 + 2))" >> "$GITHUB_ENV"
        echo "word=$(echo late)" >> "$GITHUB_OUTPUT"
    - run: make build
    - name: test
      working-directory: sub
      env: {WORD: "${{ steps.first.outputs.word }}", TOP: "${{ github.workspace }}/sub", PLAIN: "$(date) `x`"}
      run: bash test.sh ${{ env.SUM }}
"""
FILES = {
    CI: job(STEPS),
    "Makefile": b"build:\n\tcp source.txt built.txt\n",
    "source.txt": "one",
    "sub/test.sh": 'test "$TOP" = "$PWD" && echo "$(probe) $1 $WORD $PLAIN $(cat ../built.txt)"',
}


@pytest.mark.needs("make")
def test_what_steps_leave_each_other_reaches_a_check_at_every_commit(tmp_path):
    repo = Repo(tmp_path / "repo", FILES)
    first, second = repo.head, repo.commit("Change the source", {"source.txt": "two"})
    recipe = find_recipe(Repository.open(repo.path), first)
    with open_lab(repo, recipe) as lab, lab.tree(first) as tree:
        before = run_checks(tree, recipe.checks).results[-1]
        tree.move_to(second)
        after = run_checks(tree, recipe.checks).results[-1]
    assert before.output.splitlines()[-1] == "found 3 late $(date) `x` one"
    assert after.output.splitlines()[-1].endswith("two")
