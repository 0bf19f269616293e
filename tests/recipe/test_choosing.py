import pytest

from citriage.recipe.finding import NotReproducible, find_recipe
from support.workflows import CI, commands, job, mirror, recipe_in, workflow

JOBS = """
    lint:
      runs-on: ubuntu-latest
      steps: [run: pip install -e ., run: ruff check .]
    pinned-requests:
      runs-on: ubuntu-latest
      steps: [run: pip install -e . 'requests<2', run: pytest -x]
    test:
      runs-on: ${{ matrix.os }}
      strategy:
        matrix:
          py: [pypy3.10, "3.11", "3.12"]
          os: [windows-latest, ubuntu-latest]
          include: [{py: "3.12", flags: --slow}]
      steps:
        - {uses: actions/setup-python@v5, with: {python-version: "${{ matrix.py }}"}}
        - run: pip install -e .
        - run: pytest ${{ matrix.flags }}
    docs:
      name: Docs for ${{ github.event.number }}
      runs-on: ubuntu-latest
      steps: [run: tox -e docs]
    future:
      runs-on: ubuntu-latest
      continue-on-error: true
      steps: [run: pytest --future]
    only-on-push:
      if: github.event_name == 'push'
      runs-on: ubuntu-latest
      steps: [run: mypy]
"""
FILES = {
    CI: workflow(JOBS, on="[push, pull_request]"),
    ".github/workflows/cron.yml": job("- run: pytest --weekly").replace("on: push", "on: schedule"),
    ".github/workflows/tag.yml": job("- run: pytest --tag").replace("on: push", "on: {push: {tags: [v*]}}"),
}
LOG = """2027-01-04T10:00:00.0Z Image: ubuntu-24.04
2027-01-04T10:00:01.0Z ##[group]Run actions/setup-python@v5
2027-01-04T10:00:01.0Z with:
2027-01-04T10:00:01.0Z   python-version: 3.12
2027-01-04T10:00:02.0Z ##[group]Run pip install -e .
2027-01-04T10:00:03.0Z ##[group]Run pytest --slow
"""


@pytest.fixture
def find(tmp_path):
    repository, head = mirror(tmp_path, FILES)
    return lambda **options: find_recipe(repository, head, **options)


def test_with_no_job_named_the_everyday_jobs_become_one_recipe(find):
    recipe = find()
    assert commands(recipe.setup) == ["pip install -e ."]
    assert [check.command.split()[0] for check in recipe.checks] == ["pytest", "ruff", "mypy"]
    assert recipe.toolchains["python"] in ("3.11", "3.12")
    assert [entry.name for entry in recipe.not_run] == [f"job pinned-requests of {CI}", f"job docs of {CI}"]


@pytest.mark.parametrize(
    ("options", "checks"),
    [
        ({"job": "test (3.12, ubuntu-latest)"}, ["pytest --slow"]),
        ({"job": "test (3.12, ubuntu-latest, --slow)", "workflow": f"{CI}@main"}, ["pytest --slow"]),
        ({"job": "test (pypy3.10, ubuntu-latest)"}, ["pytest"]),
        ({"job": "lint"}, ["ruff check ."]),
        ({"job": "Docs for 17"}, ["tox -e docs"]),
        ({"workflow": "cron.yml"}, ["pytest --weekly"]),
        ({"log": LOG}, ["pytest --slow"]),
        ({"log": "Complete job name: lint\r\n"}, ["ruff check ."]),
        ({"log": "##[group]Run pip install -e .\n##[group]Run ruff check .\n"}, ["ruff check ."]),
    ],
)
def test_a_name_or_a_log_chooses_the_job_and_the_entry(find, options, checks):
    assert commands(find(**options).checks) == checks


def test_a_log_that_shows_no_job_chooses_none(find):
    assert find(log="FAILED tests/test_a.py::test_b") == find()


def test_a_windows_entry_is_not_swapped_for_a_linux_one(find):
    with pytest.raises(NotReproducible, match="runs on windows-latest"):
        find(job="test (3.12, windows-latest)")


def test_habits_stand_in_for_a_test_job_that_cannot_be_repeated(tmp_path):
    jobs = "lint: {steps: [run: ruff check]}\ntests: {runs-on: macos-14, steps: [run: pytest]}"
    recipe = recipe_in(tmp_path, {CI: workflow(jobs), "test_a.py": ""})
    assert commands(recipe.checks) == ["python -m pytest", "ruff check"]


def test_checks_of_one_name_get_names_of_their_own(tmp_path):
    jobs = "a: {steps: [{name: Test, run: pytest}]}\nb: {steps: [{name: Test, run: npm test}]}"
    assert [check.name for check in recipe_in(tmp_path, {CI: workflow(jobs)}).checks] == ["Test", "Test (2)"]


def test_a_matrix_of_tasks_gives_one_test_entry_and_each_lint_entry(tmp_path):
    strategy = "{matrix: {env: [lint, py398-webdev, py398-webmain, py397, py398, typing]}}"
    recipe = recipe_in(tmp_path, {CI: job("- run: tox -e ${{ matrix.env }}", strategy=strategy)})
    assert commands(recipe.checks) == ["tox -e py398", "tox -e lint", "tox -e typing"]


def test_a_lint_entry_is_found_at_the_end_of_a_long_matrix(tmp_path):
    names = ["meta", *(f"py-{number}" for number in range(30)), "mypy"]
    text = job("- run: tox -e ${{ matrix.env }}", strategy={"matrix": {"env": names}})
    assert commands(recipe_in(tmp_path, {CI: text}).checks) == ["tox -e py-0", "tox -e mypy"]


def test_a_variable_may_choose_the_session(tmp_path):
    text = job("- {run: nox, env: {NOXSESSION: '${{ matrix.s }}'}}", strategy="{matrix: {s: [lint, tests]}}")
    assert [check.env["NOXSESSION"] for check in recipe_in(tmp_path, {CI: text}).checks] == ["tests", "lint"]


def test_a_matrix_of_lint_tasks_gives_each(tmp_path):
    text = job("- run: npm run ${{ matrix.task }}", strategy="{matrix: {node: [1, 2], task: [format, lint]}}")
    assert commands(recipe_in(tmp_path, {CI: text}).checks) == ["npm run format", "npm run lint"]


def test_a_second_test_job_is_kept_unless_it_is_the_first_on_another_version(tmp_path):
    jobs = """
        test: {container: "node:20", steps: [run: npm test -- --node 20]}
        next: {container: "node:22", steps: [run: npm test -- --node 22]}
        integration: {container: "node:22", steps: [run: npm test -- slow]}
        plan9: {container: odd/image, steps: [run: mk all]}
    """
    recipe = recipe_in(tmp_path, {CI: workflow(jobs)})
    assert commands(recipe.checks) == ["npm test -- --node 20", "npm test -- slow"]
    assert {entry.name for entry in recipe.not_run} == {f"job next of {CI}", f"job plan9 of {CI}"}


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        ("zipapp: {steps: [run: tox -e zipapp]}", "not known to test or lint"),
        ("fmt: {steps: [uses: dtolnay/rust-toolchain@nightly, run: cargo fmt]}", "unstable toolchain"),
        ("more: {strategy: {matrix: {e: [py-mindeps]}}, steps: [run: 'tox -e ${{ matrix.e }}']}", "everyday"),
        ("users: {steps: [{uses: actions/checkout@v4, with: {repository: a/b}}, run: pytest b]}", "everyday"),
        ("more: {strategy: {matrix: {e: [diffcov]}}, steps: [run: 'tox -e ${{ matrix.e }}']}", "everyday"),
        ("more: {strategy: {matrix: {downstream: [a]}}, steps: [run: pytest a]}", "everyday"),
        ("pitest: {steps: [run: mvn -Dpitest test]}", "everyday"),
        ("packed: {steps: [run: npm pack, run: npm run test:packed]}", "built package"),
        ("qa-bun: {steps: [run: bun install, run: bun test]}", "everyday"),
        (
            "types: {strategy: {matrix: {v: [4]}}, steps: [run: 'npm i a@${{ matrix.v }}', run: tsd]}",
            "versions",
        ),
        ("lint: {steps: [uses: jdx/mise-action@v2, run: frob-lint]}", "it needs frob-lint"),
        ("ci: {steps: [run: pytest, run: ./fuzz.sh]}", "everyday"),
        ("ci: {steps: [run: pytest, run: nox -s test-minimums]}", "everyday"),
    ],
)
def test_a_merge_leaves_out_what_is_no_everyday_check(tmp_path, other, reason):
    files = {CI: workflow(f"{other}\ntest: {{steps: [run: pytest]}}"), "fuzz.sh": "cargo install a\na"}
    recipe = recipe_in(tmp_path, files)
    assert commands(recipe.setup + recipe.checks) == ["pytest"]
    assert reason in recipe.not_run[0].reason


def test_a_workflow_for_a_few_paths_counts_only_with_a_runner_of_its_own(tmp_path):
    jobs = "a: {steps: [run: pytest corner]}\nb: {steps: [run: npm test]}"
    narrow = {".github/workflows/a.yml": workflow(jobs, on="{push: {paths: [corner/**]}}")}
    assert commands(recipe_in(tmp_path, narrow | {CI: job("- run: pytest")}).checks) == ["pytest", "npm test"]


def test_lint_counts_in_a_workflow_that_is_named_for_something_else(tmp_path):
    side = job("- {run: tox, env: {TOXENV: '${{ matrix.e }}'}}", strategy="{matrix: {e: [docs, lint]}}")
    recipe = recipe_in(tmp_path, {".github/workflows/docs.yml": side, CI: job("- run: pytest")})
    assert [check.env.get("TOXENV") for check in recipe.checks] == [None, "lint"]


def test_the_newest_entry_with_the_projects_own_packages_is_chosen(tmp_path):
    steps = """
        - {uses: actions/setup-node@v4, with: {node-version: "${{ matrix.node }}"}}
        - {run: npm add react@16, if: matrix.react == 16}
        - run: npm test
    """
    recipe = recipe_in(
        tmp_path, {CI: job(steps, strategy="{matrix: {node: [98, 100, 99], react: [16, 19]}}")}
    )
    assert (recipe.setup, recipe.toolchains) == ((), {"node": "100"})


def test_the_python_of_a_computed_matrix_comes_from_the_jobs_name(tmp_path):
    strategy = "{matrix: {python: '${{ fromJSON(needs.plan.outputs.pythons) }}'}}"
    text = job("- run: tox -e ${{ matrix.python }}", strategy=strategy, name="Tests on ${{ matrix.python }}")
    assert commands(recipe_in(tmp_path, {CI: text}, job="Tests on 3.9").checks) == ["tox -e 3.9"]
