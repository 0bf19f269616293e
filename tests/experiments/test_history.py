import pytest

from citriage.checks.causes import find_causes
from citriage.checks.model import SETUP, Target
from citriage.experiments.history import HistoryStudy, Searches, study_history
from citriage.experiments.probing import Prober
from citriage.gate.proof import run_all
from support.labs import open_lab, recipe_of
from support.prices import SOURCE, TEST_FILE, Shop, a_test, red_lab

pytestmark = pytest.mark.needs("bwrap")

NEW_TEST = a_test("half", "self.assertEqual(prices.half(8), {})")


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop")


def study(repo, last_green=None, **checks):
    with red_lab(repo, **checks) as (lab, seen, targets):
        return study_history(lab, repo.head, targets, last_green=last_green, seen=seen)


def test_the_culprit_is_found_with_no_hint(shop):
    green = shop.work(3)
    culprit = shop.break_discount().commit("Tidy the discount")
    shop.work(6)
    found = study(shop)
    assert (found.culprit, found.subject, found.last_green) == (culprit, "Tidy the discount", green)
    assert not (found.red_at_green or found.test_is_new or found.manifests_changed)


def test_evidence_leaves_two_probes_besides_the_green_end(shop):
    green = shop.head
    shop.work(5)
    culprit = shop.break_discount().commit("Tidy", {"requirements.txt": "\n"})
    shop.work(25)
    found = study(shop, green)
    assert (found.culprit, found.manifests_changed) == (culprit, True)
    assert found.probes == 3


def test_red_at_the_last_green_commit_blames_no_commit(shop):
    green = shop.break_discount().commit("Passed in CI")
    shop.work(3)
    found = study(shop, green)
    assert (found.red_at_green, found.culprit, found.probes) == (True, None, 1)


def test_a_shallow_clone_with_no_green_commit_says_how_to_go_on(shop, tmp_path):
    shop.break_discount().commit("Break")
    shop.work(20)
    shop.git("clone", "--quiet", "--depth=20", f"file://{shop.path}", str(tmp_path / "clone"))
    shop.path = tmp_path / "clone"
    found = study(shop)
    assert (found.culprit, found.last_green) == (None, None)
    assert "--unshallow" in found.summary
    assert found.probes <= 4


def test_the_real_commit_inside_a_merged_branch_is_named(shop):
    shop.git("switch", "--quiet", "--create", "feature")
    shop.work()
    culprit = shop.break_discount().commit("Break")
    shop.work()
    shop.git("switch", "--quiet", "main")
    green = shop.commit("Notes", {"NOTES.md": "Notes\n"})
    shop.git("merge", "--quiet", "--no-edit", "feature")
    assert study(shop, green).culprit == culprit


def test_a_merge_of_two_green_sides_is_itself_the_culprit(shop):
    shop.git("switch", "--quiet", "--create", "feature")
    shop.replace(SOURCE, 'f"${price}"', 'f"${total([price])}"').commit("Use the total")
    shop.git("switch", "--quiet", "main")
    shop.replace(SOURCE, "sum(prices)", "float(sum(prices))").commit("Return a float")
    shop.git("merge", "--quiet", "--no-edit", "feature")
    found = study(shop)
    assert found.culprit == shop.head
    assert "merge" in found.summary


def test_a_culprit_among_commits_that_do_not_build(shop):
    green = shop.head
    shop.replace(SOURCE, "total(prices):", "total(prices)").commit("Lose a colon")
    culprit = shop.break_discount().commit("Break")
    shop.work()
    shop.replace(SOURCE, "total(prices)", "total(prices):").commit("Put the colon back")
    assert study(shop, green).culprit == culprit


def test_an_old_failure_of_the_same_test_is_not_taken_for_this_one(shop):
    green = shop.head
    shop.replace(SOURCE, "/ 100", "/ 10").commit("An old mistake")
    shop.work(4)
    shop.replace(SOURCE, "/ 10", "/ 100").commit("Mend it")
    culprit = shop.break_discount().commit("Break")
    assert study(shop, green).culprit == culprit


def test_an_import_error_that_hides_an_older_failure_has_its_own_culprit(shop):
    shop.break_discount().commit("The hidden one")
    shop.work()
    culprit = shop.replace(SOURCE, "def total", "import nowhere\n\n\ndef total").commit("Import")
    shop.work()
    assert study(shop).culprit == culprit


def test_a_test_newer_than_the_bug_is_carried_back(shop):
    shop.append(SOURCE, "def half(price):\n    return price / 2").commit("Add half")
    culprit = shop.replace(SOURCE, "price / 2", "price / 4").commit("Break, unnoticed")
    green = shop.work()
    shop.append(TEST_FILE, NEW_TEST.format(4)).commit("Test half")
    found = study(shop, green)
    assert (found.culprit, found.test_is_new, found.red_at_green) == (culprit, True, False)


def test_a_test_that_never_passed_blames_the_commit_that_brought_it(shop):
    shop.work()
    shop.append(SOURCE, "def half(price):\n    return price / 2").append(TEST_FILE, NEW_TEST.format(5))
    culprit = shop.commit("Add half")
    shop.work()
    found = study(shop)
    assert (found.culprit, found.test_is_new, found.last_green) == (culprit, True, None)


def test_a_check_with_no_tests_is_bisected_past_its_other_failures(shop):
    green = shop.head
    shop.commit("Leave an import", {"src/spare.py": "import os\n"})
    shop.commit("Remove it", {"src/spare.py": None})
    culprit = shop.replace(SOURCE, "sum(prices)", "sum(values)").commit("Rename")
    shop.append(SOURCE, "# A note").commit("Note")
    assert study(shop, green, lint="ruff check src").culprit == culprit


def test_a_test_that_fails_only_after_another_is_bisected_with_its_whole_check(shop):
    shop.append(SOURCE, "SEEN = []\n\n\ndef see(price):\n    return [*SEEN, price]")
    shop.append(TEST_FILE, a_test("seeing", "prices.see(1)")).append(
        TEST_FILE, a_test("victim", "assert not prices.SEEN")
    )
    green = shop.commit("Add see")
    culprit = shop.replace(SOURCE, "[*SEEN, price]", "SEEN.append(price)").commit("Share the list")
    shop.work(2)
    assert study(shop, green).culprit == culprit


def test_a_sibling_of_a_known_bug_costs_two_probes_and_a_stranger_finds_its_own_culprit(shop):
    shop.work(2)
    other = shop.replace(SOURCE, "${price}", "{price}").commit("Drop the sign")
    shop.work(2)
    culprit = shop.break_discount().replace(SOURCE, "sum(prices)", "0").commit("Break two")
    shop.work(9)
    searches = Searches()
    with red_lab(shop) as (lab, seen, _):
        first, stranger, sibling = (
            searches.run(
                "test",
                lambda found, cause=cause: study_history(
                    lab, shop.head, cause.targets, last_green=None, seen=seen, siblings=found
                ),
            )
            for cause in find_causes(seen)
        )
    assert (first.culprit, stranger.culprit, sibling.culprit) == (culprit, other, culprit)
    assert (sibling.probes, first.may_be_noise) == (2, False)


def test_no_search_waits_for_that_of_another_check():
    searches, found = Searches(), HistoryStudy(summary="found")
    assert searches.run("lint", lambda _: searches.run("test", lambda _: found)) == found
    assert searches.run("types", lambda siblings: siblings[0]) == found


def test_a_pass_that_does_not_repeat_marks_the_search_as_noise(shop, monkeypatch):
    shop.break_discount().commit("Break")
    run_afresh = Prober.run_afresh

    def unlucky(prober, commits, targets):
        return run_afresh(prober, [shop.head for _ in commits], targets)

    monkeypatch.setattr(Prober, "run_afresh", unlucky)
    assert study(shop).may_be_noise


def test_a_set_up_that_fails_on_every_commit_is_soon_given_up(shop):
    for letter in "abcdefghijkl":
        shop.commit("Need another", {"needs": f"error: cannot install {letter * 3}\n"})
    with open_lab(shop, recipe_of(setup=["cat needs; false"], test="true")) as lab:
        seen = run_all(lab, shop.head)
        found = study_history(lab, shop.head, [Target(check=SETUP)], last_green=None, seen=seen)
    assert (found.culprit, found.never_sets_up) == (None, True)
    assert found.probes <= 5
