import pytest

from citriage.gate.policy import Policy
from citriage.repairs.reverting import narrow_revert
from support.prices import SOURCE, TEST_FILE, UNITTEST, Shop, a_test, red_lab

pytestmark = pytest.mark.needs("bwrap")


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop")


def narrow(repo, culprit, policy=None, **checks):
    with red_lab(repo, **checks) as (lab, seen, targets):
        return narrow_revert(lab, policy or Policy(), repo.head, targets, culprit, before=seen)


def changed_lines(narrowed):
    lines = narrowed.proposal.patch.splitlines()
    return [line for line in lines if line[0] in "+-" and line[:3] not in ("+++", "---")]


def test_the_good_work_of_the_culprit_survives(shop):
    shop.replace(SOURCE, "sum(prices)", "sum(prices, 0)").break_discount().append(
        SOURCE, "def free():\n    return 0"
    )
    shop.replace(TEST_FILE, "import prices", "import prices\nfrom prices import free")
    narrowed = narrow(shop, shop.commit("Add free"))
    assert changed_lines(narrowed) == ["-    return price + cut", "+    return price - cut"]
    assert "1 of the 3" in narrowed.proposal.explanation
    assert "+    return price + cut" in narrowed.hunks


def test_later_changes_to_the_file_and_to_the_very_line_are_kept(shop):
    culprit = shop.break_discount().commit("Break")
    shop.replace(SOURCE, "cut", "saving").commit("Rename a variable")
    shop.git("mv", SOURCE, "src/pricing.py")
    shop.replace(TEST_FILE, "import prices", "import pricing as prices").commit("Rename the file")
    assert changed_lines(narrow(shop, culprit)) == [
        "-    return price + saving",
        "+    return price - saving",
    ]


def test_a_hunk_that_the_linter_needs_goes_along(shop):
    shop.replace(SOURCE, "def total", "import operator\n\n\ndef total").replace(
        SOURCE, "price - cut", "operator.add(price, cut)"
    )
    narrowed = narrow(shop, shop.commit("Use operator"), test=UNITTEST, lint="ruff check --select F src")
    assert {"-import operator", "+    return price - cut"} < set(changed_lines(narrowed))


def test_a_second_culprit_behind_the_first_is_reversed_too(shop):
    first = shop.replace(SOURCE, "/ 100", "/ 10").commit("One")
    shop.work()
    second = shop.break_discount().commit("Two")
    narrowed = narrow(shop, first)
    assert narrowed.culprits == (first, second)
    assert len(changed_lines(narrowed)) == 4


def test_a_protected_hunk_is_named_and_left(shop):
    narrowed = narrow(shop, shop.break_discount().commit("Break"), Policy(protected=(SOURCE,)))
    assert narrowed.proposal is None
    assert f"{SOURCE} is protected" in narrowed.reason
    assert "price + cut" in narrowed.hunks


def test_hunks_in_too_many_files_are_not_proposed(tmp_path):
    test = "import a, b, unittest\n" + a_test("sum", "assert a.A + b.B == 2")
    shop = Shop(tmp_path / "shop", {"src/a.py": "A = 1\n", "src/b.py": "B = 1\n", TEST_FILE: test})
    narrowed = narrow(
        shop, shop.commit("Break", {"src/a.py": "A = 2\n", "src/b.py": "B = 2\n"}), Policy(max_files=1)
    )
    assert narrowed.proposal is None
    assert "2 files" in narrowed.reason


def test_a_deliberate_change_with_its_other_tests_updated_is_not_reverted(tmp_path):
    forgotten = "import prices, unittest\n" + a_test("receipt", 'assert prices.label(1) == "$1"')
    shop = Shop(tmp_path / "shop", {"tests/test_receipt.py": forgotten})
    shop.replace(SOURCE, 'f"${price}"', 'f"{price} USD"').replace(TEST_FILE, '"$5"', '"5 USD"')
    narrowed = narrow(shop, shop.commit("Name the currency"))
    assert (narrowed.proposal, narrowed.test_looks_outdated) == (None, True)
    assert "test_label" in narrowed.reason


def test_a_test_is_never_reverted(shop):
    narrowed = narrow(shop, shop.replace(TEST_FILE, "180", "190").commit("Expect more"))
    assert narrowed.proposal is None
    assert TEST_FILE in narrowed.reason


def test_a_function_added_right_below_the_bug_survives(shop):
    shop.replace(SOURCE, 'f"${price}"', 'f"{price}$"').append(SOURCE, "def free():\n    return 0")
    assert changed_lines(narrow(shop, shop.commit("Add free"))) == [
        '-    return f"{price}$"',
        '+    return f"${price}"',
    ]


def test_a_hunk_is_cut_into_lines_to_spare_a_new_feature(shop):
    shop.replace(SOURCE, "price * rate", "price * min(rate, 1)").break_discount()
    shop.append(TEST_FILE, a_test("cap", "assert prices.discount(1, 200) == prices.discount(1, 100)"))
    assert changed_lines(narrow(shop, shop.commit("Cap"))) == [
        "-    return price + cut",
        "+    return price - cut",
    ]


def test_a_new_test_that_needs_the_guilty_line_does_not_make_the_old_one_outdated(shop):
    shop.replace(SOURCE, "sum(prices)", "sum(map(int, prices), 1)")
    shop.append(TEST_FILE, a_test("text", 'assert prices.total(["1"]) > 0'))
    narrowed = narrow(shop, shop.commit("Take text"))
    assert (narrowed.proposal, narrowed.test_looks_outdated) == (None, False)
    assert "test_text" in narrowed.reason


def test_a_bystander_that_passes_when_run_again_is_left_to_the_gate(shop):
    culprit = shop.break_discount().commit("Break it")
    unlucky = a_test("luck", "assert prices.discount(200, 10) != 180 or 'CITRIAGE_PARTIAL' in os.environ")
    shop.append(TEST_FILE, f"import os\n{unlucky}").commit("Add a test that fails in the revert's full run")
    assert changed_lines(narrow(shop, culprit)) == ["-    return price + cut", "+    return price - cut"]
