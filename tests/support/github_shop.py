"""A small project on the GitHub stand-in, and citriage's view of it with no Prefect in between."""

import subprocess
import sys

from citriage.blocks.github_auth import TokenIdentity
from citriage.blocks.github_host import GitHubHost
from citriage.hosting.hosted import Hosted
from citriage.operator import Operator, Settings
from citriage.state.effects import Effects
from citriage.state.folder import local_store
from support.github import TOKEN

WORKFLOW = """
name: CI
on: [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: python -m unittest discover -s tests -t .
"""
CART = "def total(prices):\n    return sum(prices)\n"
BROKEN_CART = {"shop/cart.py": "def total(prices):\n    return sum(prices[1:])\n"}
TAX = "def gross(net):\n    return net + net // 5\n"
BROKEN_TAX = {"shop/tax.py": "def gross(net):\n    return net + rate\n"}
TEST = """
import unittest

from shop.{module} import {function}


class Test{name}(unittest.TestCase):
    def test_{function}(self):
        self.assertEqual({function}({given}), {wanted})
"""
SHOP = {
    ".github/workflows/ci.yml": WORKFLOW,
    "shop/__init__.py": "",
    "shop/cart.py": CART,
    "shop/tax.py": TAX,
    "tests/__init__.py": "",
    "tests/test_cart.py": TEST.format(module="cart", name="Cart", function="total", given=[1, 2], wanted=3),
    "tests/test_tax.py": TEST.format(module="tax", name="Tax", function="gross", given=10, wanted=12),
}


def ci_log(repo, ref="main"):
    """What the shop's tests really print at this branch."""
    repo.git("switch", "--quiet", "--detach", ref)
    call = [sys.executable, "-B", "-m", "unittest", "discover", "-s", "tests", "-t", "."]
    log = subprocess.run(call, cwd=repo.path, capture_output=True, text=True).stderr
    repo.git("switch", "--quiet", "main")
    return log.replace(str(repo.path), "/home/runner/work/shop/shop")


def pytest_log(**errors):
    """`pytest_log(total="KeyError: 'a'")` is a log in which `test_total` fails so."""
    parts = [
        f"___ test_{name} ___\n\nE       {error}\n\ntests/test_{name}.py:3: Error"
        for name, error in errors.items()
    ]
    summary = [f"FAILED tests/test_{name}.py::test_{name} - {error}" for name, error in errors.items()]
    rule = "=" * 20
    lines = [f"{rule} FAILURES {rule}", *parts, f"{rule} short test summary info {rule}", *summary]
    return "\n".join([*lines, f"{rule} {len(errors)} failed in 0.12s {rule}"])


def host_of(fake):
    return GitHubHost(fake.github.api, fake.name, TokenIdentity(fake.github.api, TOKEN), lambda: None)


def hosted_on(fake, *, dry_run=False, alerts=None, **settings):
    """As a new process would see it. The mode is `fix` unless another is given."""
    operator = Operator(repositories={fake.name.lower(): Settings(**{"mode": "fix"} | settings)})
    return Hosted(host_of(fake), operator, Effects(local_store(), dry_run=dry_run), alerts)
