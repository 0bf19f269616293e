"""A small Python project for flow tests, and ways to break it."""

import os
import subprocess
import sys

from support.repos import Repo

CONFIG = """
    setup = []
    [checks]
    test = "python -m pytest -q -p no:cacheprovider"
"""
PRICES = """
    def double(price):
        return price * 2


    def half(price):
        return price / 2
"""
BROKEN = PRICES.replace("* 2", "* 3")
TEST = "tests/test_prices.py::test_double"
FILES = {
    "citriage.toml": CONFIG,
    # Other plugins of the borrowed environment only slow each run down.
    "pytest.ini": "[pytest]\npythonpath = src\naddopts = --disable-plugin-autoload\n",
    "src/prices.py": PRICES,
    "tests/test_prices.py": """
        from prices import double, half

        def test_double():
            assert double(4) == 8

        def test_half():
            assert half(4) == 2
    """,
}
WORKFLOW = """
    on: push
    jobs:
      test:
        runs-on: ubuntu-latest
        env:
          SHOP_REGOIN: north
        steps:
          - uses: actions/checkout@v4
          - run: python -m pytest -q
"""
MISSPELT_VARIABLE = {
    "citriage.toml": None,
    ".github/workflows/ci.yml": WORKFLOW,
    "tests/test_region.py": 'import os\n\ndef test_region():\n    assert os.environ["SHOP_REGION"]\n',
}


def shop(folder, files=None):
    """Green, unless `files` break it."""
    contents = {name: text for name, text in (FILES | (files or {})).items() if text is not None}
    return Repo(folder / "shop", contents)


def regressed_shop(folder, files=None):
    """`test_double` has failed since the last commit."""
    repo = shop(folder, files)
    repo.commit("Triple it", {"src/prices.py": BROKEN})
    return repo


def passes_in_a_fresh_clone(repo, branch, folder):
    repo.git("clone", "--quiet", "--branch", branch, ".", str(folder / "clone"))
    call = [sys.executable, "-m", "pytest", "-q"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    return subprocess.run(call, cwd=folder / "clone", env=environment, capture_output=True).returncode == 0
