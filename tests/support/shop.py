"""A tiny project whose history the experiments search."""

from contextlib import contextmanager

from citriage.checks.causes import find_causes
from citriage.checks.running import run_checks
from support.labs import open_lab, recipe_of
from support.repos import Repo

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


class Shop(Repo):
    def __init__(self, path, files=None):
        super().__init__(path, {SOURCE: PRICES, TEST_FILE: TESTS, "pytest.ini": SETTINGS} | (files or {}))

    def replace(self, old, new, file=SOURCE):
        text = (self.path / file).read_text()
        assert old in text
        (self.path / file).write_text(text.replace(old, new))
        return self

    def append(self, text, file=SOURCE):
        (self.path / file).write_text(f"{(self.path / file).read_text()}\n\n{text}\n")
        return self

    def break_discount(self):
        return self.replace("price - cut", "price + cut")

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
