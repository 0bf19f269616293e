import json
import sys
from pathlib import Path

import pytest

from citriage.checks.ecosystems import FIXERS
from citriage.checks.fixing import run_fixers
from citriage.repairs.formatting import propose_formatting
from support.labs import recipe_of

pytestmark = pytest.mark.needs("bwrap")

RUFF = Path(sys.executable).with_name("ruff")
UNTIDY = "import os\nx = [1,\n  2]\n"
TIDY = "x = [1, 2]\n"


def fixed(made, checks=None):
    """The files that the proposal changes, with their new text."""
    repository, base = made.lab.repository, made.tree.commit
    proposal = propose_formatting(made.lab, base, checks)
    if proposal is None:
        return {}
    commit = repository.apply(base, proposal.patch)
    return {change.path: repository.text(commit, change.path) for change in repository.changes(base, commit)}


@pytest.mark.parametrize(
    "command",
    [
        "ruff format --check src\nruff check --no-fix src",
        "cd src && python -m ruff check --diff . && python -m ruff format --diff",
        f"{RUFF} check src && {RUFF} format --check src",
        pytest.param("make lint", marks=pytest.mark.needs("make")),
    ],
)
def test_ruff_fixes_the_paths_that_the_check_names(project, command):
    makefile = b"lint:\n\t@.venv/bin/ruff check src\n\t@.venv/bin/ruff format --check src\n"
    setup = [
        f"mkdir -p .venv/bin; printf '#!/bin/sh\\nexec {RUFF} \"$@\"' >.venv/bin/ruff; chmod +x .venv/bin/ruff"
    ]
    files = {"src/a.py": UNTIDY, "other/b.py": UNTIDY, "Makefile": makefile}
    assert fixed(project(files, recipe_of(setup=setup, lint=command))) == {"src/a.py": TIDY}


def test_the_environment_is_as_it_was_afterwards(project):
    setup = ["mkdir -p .venv/bin; echo 'echo original' >.venv/bin/ruff; chmod +x .venv/bin/ruff"]
    made = project({"a.py": TIDY}, recipe_of(setup=setup, lint=".venv/bin/ruff check"))
    run_fixers(made.tree, made.lab.recipe.checks)
    assert made.tree.read(".venv/bin/ruff") == b"echo original\n"


def test_unsafe_fixes_are_left_even_where_the_repository_allows_them(project):
    files = {"a.py": "def f():\n    unused = 1\n    return 2\n", "ruff.toml": "unsafe-fixes = true\n"}
    assert fixed(project(files, recipe_of(lint="ruff check --unsafe-fixes"))) == {}


def test_a_lint_fix_is_tidied_by_the_formatter_of_a_green_check(project):
    recipe = recipe_of(lint="ruff check", format="ruff format --check")
    assert fixed(project({"a.py": "import os\n\nx = 1\n"}, recipe), ["lint"]) == {"a.py": "x = 1\n"}


def test_what_else_a_check_writes_is_left_out_and_no_test_runs(project):
    files = {"a.py": "x=1\n", "lock": "old\n", "test_a.py": 'open("/scratch/ran", "w")\n'}
    made = project(files, recipe_of(all="echo new >lock; pytest; ruff format --check"))
    commit = run_fixers(made.tree, made.lab.recipe.checks).commit
    assert [change.path for change in made.lab.repository.changes(made.tree.commit, commit)] == ["a.py"]
    assert not (made.tree.scratch / "ran").exists()


def test_a_python_fixer_is_caught_inside_its_interpreter(project):
    black = "import sys\nsys.exit('--check' in sys.argv or not open(sys.argv[-1], 'w').write('tidy'))\n"
    files = {"black/__init__.py": "", "black/__main__.py": black, "a.py": "untidy"}
    assert fixed(project(files, recipe_of(lint="python -m black --check a.py"))) == {"a.py": "tidy"}


@pytest.mark.needs("npm", "eslint", "prettier")
def test_eslint_then_prettier_behind_npm(project):
    files = {
        "package.json": json.dumps({"scripts": {"lint": "prettier --check --no-semi src && eslint src"}}),
        "eslint.config.js": 'module.exports = [{ rules: { "prefer-const": "error" } }];',
        "src/a.js": "let  one = 1;\n",
    }
    assert fixed(project(files, recipe_of(lint="npm run lint")), ["lint"]) == {"src/a.js": "const one = 1\n"}


@pytest.mark.needs("gofmt")
def test_gofmt_inside_a_substitution(project):
    made = project({"a.go": "package a\nvar  x=1\n"}, recipe_of(lint='test -z "$(gofmt -l .)"'))
    assert fixed(made) == {"a.go": "package a\n\nvar x = 1\n"}


@pytest.mark.needs("cargo")
def test_clippy_then_rustfmt(project):
    files = {
        "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "pub fn one()->u8 { return 1; }\n",
    }
    recipe = recipe_of(lint="cargo fmt --all -- --check\ncargo clippy --all-targets -- -D warnings")
    assert fixed(project(files, recipe), ["lint"]) == {"src/lib.rs": "pub fn one() -> u8 {\n    1\n}\n"}


@pytest.mark.parametrize(
    ("checking", "fixing"),
    [
        ("ruff --config x.toml check --fix src", "ruff --config x.toml check --fix --no-unsafe-fixes src"),
        ("isort -c --diff --profile black .", "isort --profile black ."),
        ("biome ci --threads 2 --unsafe .", "biome check --write ."),
        ("prettier -l -- src", "prettier --write -- src"),
        ("cargo +nightly fmt -- --check --emit=stdout", "cargo +nightly fmt --"),
        ("cargo run -- fmt", None),
        ("go vet ./...", None),
    ],
)
def test_a_checking_call_becomes_a_fixing_one(checking, fixing):
    program, *arguments = checking.split()
    calls = (fixer.fixing(arguments) for fixer in FIXERS if fixer.program == program)
    assert next((" ".join([program, *call]) for call in calls if call is not None), None) == fixing
