import pytest

from support.workflows import commands, own_setup, recipe_in

TEST = {"tests/test_a.py": ""}
PACKAGE = """
[build-system]
[project.optional-dependencies]
test = ["ruff>=1"]
docs = []
[tool.ruff]
"""
SCRIPTS = {"package.json": '{"scripts": {"test": "jest", "lint": "eslint ."}}'}


@pytest.mark.parametrize(
    ("files", "setup", "checks"),
    [
        (
            TEST | {"requirements.txt": ""},
            ["python -m pip install -r requirements.txt pytest"],
            ["python -m pytest"],
        ),
        (
            TEST | {"pyproject.toml": PACKAGE},
            ['python -m pip install -e ".[test]" pytest'],
            ["python -m pytest", "ruff check ."],
        ),
        (TEST | {"pyproject.toml": "[tool.ruff]\n["}, ["python -m pip install pytest"], ["python -m pytest"]),
        (
            TEST | {"uv.lock": "", "pyproject.toml": '[dependency-groups]\ntest = ["pytest"]'},
            ["uv sync --locked --group test", "uv run true"],
            ["uv run python -m pytest"],
        ),
        (
            TEST | {"pyproject.toml": '[tool.poetry.group.dev.dependencies]\npytest = "*"'},
            ["poetry install"],
            ["poetry run python -m pytest"],
        ),
        (SCRIPTS, ["npm install"], ["npm run test", "npm run lint"]),
        (SCRIPTS | {"package-lock.json": ""}, ["npm ci"], ["npm run test", "npm run lint"]),
        (SCRIPTS | {"yarn.lock": ""}, ["yarn install --frozen-lockfile"], ["yarn run test", "yarn run lint"]),
        (SCRIPTS | {"bun.lock": ""}, ["bun install --frozen-lockfile"], ["bun run test", "bun run lint"]),
        (
            {"package.json": "{}", "pnpm-workspace.yaml": ""},
            ["pnpm install"],
            ["pnpm --recursive --no-bail test"],
        ),
        ({"package.json": "[]", "a.test.js": ""}, ["npm install"], ["node --test"]),
        ({"Cargo.toml": ""}, ["cargo fetch"], ["cargo test --workspace --no-fail-fast"]),
        ({"go.mod": ""}, ["go mod download"], ["go test ./...", "go vet ./..."]),
    ],
)
def test_each_ecosystem_has_its_habits(tmp_path, files, setup, checks):
    recipe = recipe_in(tmp_path, files)
    assert (own_setup(recipe), commands(recipe.checks)) == (setup, checks)


def test_maven_fetches_its_plugins_by_a_rehearsal_that_runs_no_test(tmp_path):
    recipe = recipe_in(tmp_path, {"pom.xml": ""})
    assert commands(recipe.checks) == ["mvn --batch-mode test"]
    assert "#noSuchMethod" in recipe.setup[0].command


def test_source_that_is_no_package_is_put_on_the_path(tmp_path):
    assert recipe_in(tmp_path, TEST | {"src/a.py": ""}).checks[0].env == {"PYTHONPATH": "src"}


def test_projects_just_below_the_root_are_found(tmp_path):
    recipe = recipe_in(
        tmp_path, {"api/Cargo.toml": "", "examples/go.mod": "", "web/package.json": SCRIPTS["package.json"]}
    )
    assert [(check.name, check.directory) for check in recipe.checks] == [
        ("api test", "api"),
        ("web test", "web"),
        ("web lint", "web"),
    ]


def test_a_python_project_below_the_root_is_run_in_its_own_folder(tmp_path):
    recipe = recipe_in(tmp_path, {"api/requirements.txt": "", "api/tests/test_a.py": ""})
    assert [(step.directory, step.command) for step in recipe.setup] == [
        ("api", "python -m pip install -r requirements.txt pytest")
    ]
