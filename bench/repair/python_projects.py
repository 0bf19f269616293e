"""The real Python projects that scenarios break."""

from bench.repair.project import Project
from bench.repair.scenario import Workshop
from bench.repair.sources import from_pypi

SETUP_PYTHON = {"uses": "actions/setup-python@v5", "with": {"python-version": "3.11"}}
SETUP_UV = {"uses": "astral-sh/setup-uv@v5"}
CACHES, KEYS = "src/cachetools/__init__.py", "src/cachetools/keys.py"
INFLECTION, INFLECTION_TESTS = "inflection/__init__.py", "test_inflection.py"
ITERTOOLZ, DICTTOOLZ, RECIPES = "toolz/itertoolz.py", "toolz/dicttoolz.py", "toolz/recipes.py"

# Each is a file, a right text, and a wrong one.
WRONG_ORDINAL = INFLECTION, "in (11, 12, 13)", "in (11, 12)"
WRONG_DASHES = INFLECTION, "word.replace('_', '-')", "word.replace('_', '-', 1)"
UNTESTED_ORDINAL = INFLECTION, "number % 100 in (11, 12, 13)", "number % 1000 in (11, 12, 13, 111, 112, 113)"
WRONG_KEY = KEYS, "key += tuple(type(v) for v in args)", "key += (len(args),)"


def with_pip(path, install: str, *checks: str, busy, files=None) -> Project:
    project = Project(path, [SETUP_PYTHON, install, *checks], files or {}, busy=busy)
    project.prelude = ["uv venv --quiet --seed --python 3.11", "source .venv/bin/activate"]
    return project


def with_uv(path, packages: str, *checks: str, busy, files=None, **job) -> Project:
    steps = [SETUP_UV, "uv venv --python 3.11", f"uv pip install {packages}", *checks]
    return Project(path, steps, files or {}, busy=busy, **job)


def cachetools(shop: Workshop, install: str) -> Project:
    return with_pip(from_pypi(shop, "cachetools", "5.5.2"), install, "pytest", busy=["src/cachetools/*.py"])


def inflection(shop: Workshop, *checks: str, packages: str = "pytest", **details) -> Project:
    checks = checks or (".venv/bin/pytest -q",)
    return with_uv(
        from_pypi(shop, "inflection", "0.5.1"), packages, *checks, busy=["inflection/*.py"], **details
    )


def toolz(shop: Workshop, **details) -> Project:
    check = ".venv/bin/python -m pytest -q toolz/tests/test_{itertoolz,dicttoolz,recipes}.py"
    return with_uv(
        from_pypi(shop, "toolz", "1.0.0"), "pytest", check, busy=[ITERTOOLZ, DICTTOOLZ, RECIPES], **details
    )
