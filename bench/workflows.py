"""Do the unmodified workflows in real source packages give the right commands for their test job?

    make bench-workflows ARGS="pluggy rfdc"    # or all, with no names

The labels are model-labelled from each workflow. These packages were seen while the rules were written,
so this guards against regressions; docs/checks.md has the figure for unseen projects.
"""

import re
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.figures import Figure, conclude, scratch
from citriage.errors import CitriageError
from citriage.recipe.finding import find_recipe
from citriage.workspace.repository import Repository
from support.repos import Repo


@dataclass(frozen=True)
class Case:
    release: str
    """`name==version` from pip, or `name@version` from npm."""
    job: str
    install: str
    """One of the set-up commands."""
    checks: list[str]
    """A pattern for each check, in order."""


UVX_TOX = "uvx --python 3.12 --with tox-uv tox -e py"
UV_TOX = r"uv run --only-group tox tox run -e \$PYTHON-"
NO_SCRIPTS = "npm install --ignore-scripts"
CASES = [
    Case("anyio==4.17.0", "test", "pip install --group test -e .[trio]", ["coverage run -m pytest -v"]),
    Case("attrs==26.2.0", "tests", "uv run --only-group tox true", [f"{UV_TOX}mypy", f"{UV_TOX}tests"]),
    Case("cattrs==26.2.1", "tests", "uv sync", ["just .* cov.*"]),
    Case("humanize==4.17.0", "test (3.12, ubuntu-latest)", f"{UVX_TOX} --notest --develop", [UVX_TOX]),
    Case("iniconfig==2.3.1", "test", "uv run --with-editable . --with pytest true", ["uv run .* testing .*"]),
    Case("pluggy==1.7.0", "test", "python -m pip install tox coverage", ["tox run"]),
    Case("prettytable==3.19.0", "test (3.12, ubuntu-latest)", f"{UVX_TOX} --notest --develop", [UVX_TOX]),
    Case("pytest-mock==3.17.0", "test", "pip install tox", ["tox run -e py"]),
    Case(
        "stamina==26.2.0", "tests", "uv run --only-group nox true", ["uv run .* nox .* --sessions tests --"]
    ),
    Case("structlog==26.1.0", "tests", "uvx --with tox-uv tox --help >/dev/null", [".*-tests", ".*-mypy"]),
    Case("typeguard==4.8.0", "test", "pip install --group test -e .", ["coverage run -m pytest"]),
    Case("zipp==4.1.2", "test / run", "python -m pip install tox", ["tox"]),
    Case("find-my-way@9.11.0", "test", NO_SCRIPTS, [".* test:lint", "npm test", "npx borp", ".*:typescript"]),
    Case("mqtt-packet@9.0.2", "test", "npm install", ["npm run ci"]),
    Case("on-exit-leak-free@2.1.2", "test", NO_SCRIPTS, ["npm run test"]),
    Case("pino-std-serializers@7.1.0", "test", NO_SCRIPTS, [".* lint-ci", ".* test-types", ".* test-ci"]),
    Case("quick-format-unescaped@4.0.4", "build", "npm i", ["npm test"]),
    Case("reusify@1.1.0", "test", "npm install", ["npm run test:coverage"]),
    Case("rfdc@1.4.1", "test", "npm install", ["npm run ci"]),
    Case("thread-stream@4.2.1", "test", "npm i --ignore-scripts", ["npm run test:ci"]),
]


def name_of(case: Case) -> str:
    return re.split("==|@", case.release)[0]


def unpack(case: Case, folder: Path) -> Path:
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", name_of(case)]
    folder.mkdir()
    client = pip if "==" in case.release else ["npm", "pack", "--ignore-scripts"]
    subprocess.run([*client, case.release], cwd=folder, check=True, capture_output=True)
    with tarfile.open(next(folder.iterdir())) as archive:
        archive.extractall(folder / "source", filter="data")
    return next((folder / "source").iterdir())


def fault(case: Case, source: Path) -> str | None:
    repo = Repo(source)
    repo.git("add", "--force", ".github")
    head = repo.commit("Unpack")
    try:
        recipe = find_recipe(Repository.open(source), head, job=case.job)
    except CitriageError as error:
        return str(error)
    setup, checks = ([step.command.strip() for step in steps] for steps in (recipe.setup, recipe.checks))
    is_right = len(checks) == len(case.checks) and all(map(re.fullmatch, case.checks, checks))
    return None if is_right and case.install in setup else f"set-up {setup}, checks {checks}"


def main(names: list[str]) -> None:
    cases = [case for case in CASES if name_of(case) in names or not names]
    if unknown := set(names) - set(map(name_of, cases)):
        sys.exit(f"no such package in this benchmark: {', '.join(sorted(unknown))}")
    with scratch() as folder, ThreadPoolExecutor(3) as pool:
        sources = pool.map(lambda case: unpack(case, folder / name_of(case)), cases)
        faults = [fault(case, source) for case, source in zip(cases, sources, strict=True)]
    for case, found in zip(cases, faults, strict=True):
        print(f"{case.release}: {found or 'right'}")
    conclude([Figure("test jobs with the right commands", faults.count(None), ">=", 0.8 * len(cases))])


if __name__ == "__main__":
    main(sys.argv[1:])
