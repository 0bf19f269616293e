"""A tiny project whose history the experiments search."""

from contextlib import contextmanager

from citriage.checks.causes import find_causes
from citriage.checks.running import run_checks
from support.editing import EditableRepo
from support.labs import open_lab, recipe_of

PRICES = """
def total(prices):
    return sum(prices)


def discount(price, percent):
    rate = percent / 100
    cut = price * rate
    return price - cut


def label(price):
    return f"${price}"
"""
TESTS = """
import prices


def test_total():
    assert prices.total([1, 2]) == 3


def test_discount():
    assert prices.discount(200, 10) == 180


def test_label():
    assert prices.label(5) == "$5"
"""
SETTINGS = "[pytest]\npythonpath = src\n"
SOURCE, TEST_FILE = "src/prices.py", "tests/test_prices.py"
# Plugins take most of a run's time, and these tests make hundreds of runs.
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q"


class Shop(EditableRepo):
    def __init__(self, path, files=None):
        super().__init__(path, {SOURCE: PRICES, TEST_FILE: TESTS, "pytest.ini": SETTINGS} | (files or {}))

    def break_discount(self):
        return self.replace(SOURCE, "price - cut", "price + cut")

    def work(self, count=1):
        for _ in range(count):
            self.commit("Other work", {f"src/other_{self.head[:8]}.py": "VALUE = 1\n"})
        return self.head


@contextmanager
def red_lab(repo, **checks):
    """The lab, a run of its checks on the head, and the targets of the first cause."""
    with open_lab(repo, recipe_of(**checks or {"test": PYTEST})) as lab:
        with lab.tree(repo.head) as tree:
            seen = run_checks(tree, lab.recipe.checks)
        yield lab, seen, next((cause.targets for cause in find_causes(seen)), ())
