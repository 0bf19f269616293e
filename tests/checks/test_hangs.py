import pytest

from citriage.checks import hangs
from citriage.checks.causes import find_causes
from citriage.experiments.history import study_history
from support.labs import open_lab, recipe_of
from support.prices import SOURCE, TEST_FILE, UNITTEST, Shop, a_test

pytestmark = pytest.mark.needs("bwrap")


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(hangs, "TEST_SECONDS", 0)
    monkeypatch.setattr(hangs, "QUIET_SECONDS", 1)
    monkeypatch.setattr(hangs, "KNOWN_HANG_SECONDS", 1)


def watched(lab):
    with lab.tree(lab.repository.head) as tree:
        return hangs.run_watched(lab, tree, lab.recipe.checks)


def test_a_hanging_test_is_stopped_and_bisected(tmp_path):
    shop = Shop(tmp_path / "shop")
    green = shop.head
    culprit = shop.replace(SOURCE, "return price - cut", "__import__('time').sleep(900)").commit("Wait")
    with open_lab(shop, recipe_of(test=UNITTEST)) as lab:
        seen = watched(lab)
        [result], [cause] = seen.results, find_causes(seen)
        assert result.timed_out
        assert f"on {green[:10]}" in result.output
        assert cause.reasoning.startswith("It hangs")
        assert cause.failed_tests == (f"{TEST_FILE}::Prices::test_discount",)
        assert study_history(lab, culprit, cause.targets, last_green=None, seen=seen).culprit == culprit


def test_a_slow_test_that_no_earlier_commit_runs_faster_is_left_to_finish(tmp_path):
    shop = Shop(tmp_path / "shop")
    shop.append(TEST_FILE, a_test("slow", "__import__('time').sleep(3)")).commit("Add a slow test")
    with open_lab(shop, recipe_of(test=UNITTEST)) as lab:
        assert watched(lab).green
