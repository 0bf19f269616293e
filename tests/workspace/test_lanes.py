"""Repeats in several trees at once."""

import threading
from itertools import islice, repeat

import pytest

from citriage.workspace import lanes
from citriage.workspace.lanes import Lanes, lanes_for
from support.labs import KINDS, open_lab, recipe_of, said, sandbox_of
from support.repos import Repo


@pytest.fixture(autouse=True)
def three_lanes(monkeypatch):
    monkeypatch.setattr(lanes, "MOST_LANES", 3)


@pytest.mark.parametrize(
    ("seconds", "width"),
    [
        ([], 1),
        ([0.3], 3),
        ([4], 1),  # perhaps it compiled
        ([4, 3.5], 3),
        ([4, 0.3], 1),  # it did
        ([0.9, 0.2], 1),
        ([40, 40], 1),  # it may use the whole machine
    ],
)
def test_trees_are_added_only_where_a_new_one_costs_little(seconds, width):
    assert lanes_for(seconds) == width


@pytest.mark.needs("bwrap")
@pytest.mark.parametrize("kind", KINDS)
def test_each_job_gets_a_clean_tree_of_its_commit_and_results_keep_their_order(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(lanes, "lanes_for", lambda seconds: 3 if seconds else 1)
    repo = Repo(tmp_path, {"number": "0"})
    commits = [repo.commit("Count", {"number": str(number)}) for number in range(1, 8)]
    threads = set()

    def job(tree):
        threads.add(threading.get_ident())
        return said(tree, "test ! -e litter; touch litter; cat number; echo 9 > number")

    with open_lab(repo, recipe_of(test="true"), sandbox=sandbox_of(kind)) as lab, lab.tree(repo.head) as tree:
        assert list(Lanes(lab, tree).map(job, commits)) == list("1234567")
        assert (len(threads) > 1) == lab.sandbox.overlays
        assert list(islice(Lanes(lab, tree).map(job, repeat(commits[0])), 5)) == ["1"] * 5
