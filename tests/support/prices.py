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
import unittest

import prices


class Prices(unittest.TestCase):
    def test_total(self):
        self.assertEqual(prices.total([1, 2]), 3)

    def test_discount(self):
        self.assertEqual(prices.discount(200, 10), 180)

    def test_label(self):
        self.assertEqual(prices.label(5), "$5")
"""
SOURCE, TEST_FILE = "src/prices.py", "tests/test_prices.py"
# It starts several times faster than pytest, and the experiments make hundreds of runs.
UNITTEST = "PYTHONPATH=src:$PYTHONPATH python -m unittest discover -s tests"


def a_test(name, *statements):
    """A class with one test, for a file that imports `unittest`."""
    body = "".join(f"\n        {statement}" for statement in statements)
    return f"class {name.title()}(unittest.TestCase):\n    def test_{name}(self):{body}"


class Shop(EditableRepo):
    def __init__(self, path, files=None):
        super().__init__(path, {SOURCE: PRICES, TEST_FILE: TESTS} | (files or {}))

    def break_discount(self):
        return self.replace(SOURCE, "price - cut", "price + cut")

    def work(self, count=1):
        for _ in range(count):
            self.commit("Other work", {f"src/other_{self.head[:8]}.py": "VALUE = 1\n"})
        return self.head


@contextmanager
def red_lab(repo, **checks):
    """The lab, a run of its checks on the head, and the targets of the first cause."""
    with open_lab(repo, recipe_of(**checks or {"test": UNITTEST})) as lab:
        with lab.tree(repo.head) as tree:
            seen = run_checks(tree, lab.recipe.checks)
        yield lab, seen, next((cause.targets for cause in find_causes(seen)), ())
