"""How a job's settings and actions are translated."""

import pytest

from citriage.errors import InputError
from citriage.recipe.finding import NotReproducible
from citriage.recipe.model import Service
from support.workflows import CI, commands, job, recipe_in, script, workflow


def test_env_and_directory_come_from_workflow_job_and_step(tmp_path):
    steps = """
        - run: echo "LATER=yes" >> "$GITHUB_ENV"
        - id: pick
          run: echo "mark=fast" >> $GITHUB_OUTPUT
        - run: pytest -m ${{ steps.pick.outputs.mark }} --${{ env.LATER }}
          env: {B: step, FLAG: true, KEY: "${{ secrets.KEY }}", URL: "${{ vars.URL || 'none' }}"}
    """
    text = "env: {A: top, B: top}\ndefaults: {run: {working-directory: ./api}}\n" + job(
        steps, env="{C: '${{ env.A }}'}"
    )
    recipe = recipe_in(tmp_path, {CI: text})
    (check,) = recipe.checks
    assert (check.command, check.directory, recipe.withheld) == ("pytest -m fast --yes", "api", ("KEY",))
    own = {"A": "top", "B": "step", "C": "top", "FLAG": "true", "LATER": "yes", "URL": "none"}
    assert check.env == own | {"GITHUB_ACTIONS": "true"}


def test_a_whole_env_may_come_from_the_matrix(tmp_path):
    strategy = "{matrix: {step: [{A: 1}], job: [{B: b, UV_PYTHON_PREFERENCE: only-managed}]}}"
    text = job("- {run: pytest, env: '${{ matrix.step }}'}", strategy=strategy, env="${{ matrix.job }}")
    assert recipe_in(tmp_path, {CI: text}).checks[0].env == {"A": "1", "B": "b", "GITHUB_ACTIONS": "true"}


@pytest.mark.parametrize(
    ("steps", "setup"),
    [
        ("- uses: octo/config/.github/setup@v1", ["npm install"]),
        ("- uses: octo/setup-protoc@v1", []),
        ("- uses: octo/setup@v1\n- run: npm ci", ["npm ci"]),
        (
            "- {uses: py-actions/py-dependency-install@v4, with: {path: a.txt}}",
            ["python -m pip install -r a.txt"],
        ),
        (
            "- uses: taiki-e/install-action@nextest",
            ["command -v cargo-nextest >/dev/null || cargo install --locked cargo-nextest"],
        ),
        ("- {uses: taiki-e/install-action@v2, with: {tool: mdbook}}", []),
        ("- {name: Validate, run: ./plan >> $GITHUB_ENV}", ["./plan >> $GITHUB_ENV"]),
    ],
)
def test_what_an_action_installs_is_installed(tmp_path, steps, setup):
    files = {CI: job(f"{steps}\n- run: npm test"), "package.json": '{"scripts": {"test": "jest"}}'}
    recipe = recipe_in(tmp_path, files)
    assert (commands(recipe.setup), commands(recipe.checks)) == (setup, ["npm test"])


@pytest.mark.parametrize(("given", "chosen"), [("", "3.10"), ("3.12", "3.12"), ("3.13-dev", "3.13")])
def test_a_version_file_counts_only_where_no_step_asks_for_a_version(tmp_path, given, chosen):
    steps = f"""
        - {{uses: actions/setup-python@v5, with: {{python-version: "{given}"}}}}
        - uses: astral-sh/setup-uv@v6
        - run: pytest
    """
    assert recipe_in(tmp_path, {CI: job(steps), ".python-version": "3.10"}).toolchains == {"python": chosen}


def test_packages_that_an_earlier_job_cached_are_installed(tmp_path):
    steps = "- {uses: actions/cache@v4, with: {path: node_modules}}\n- run: npm test"
    files = {CI: job(steps, needs="install"), "package.json": '{"scripts": {"test": "jest"}}'}
    assert commands(recipe_in(tmp_path, files).setup) == ["npm install"]


def test_a_jobs_id_stays_text_in_the_name_of_its_outputs(tmp_path):
    steps = "[{id: a, run: date >> $GITHUB_OUTPUT}, run: 'pytest ${{ steps.a.outputs.b }}']"
    recipe = recipe_in(tmp_path, {CI: workflow(f"'a\\q;b': {{steps: {steps}}}")})
    assert commands(recipe.setup) == ["date >> $HOME/.outputs-a_q_b-1"]


def test_uvs_variable_names_the_python_where_no_step_does(tmp_path):
    recipe = recipe_in(tmp_path, {CI: job("- run: uv run pytest", env="{UV_PYTHON: 3.12}")})
    assert recipe.toolchains == {"python": "3.12"}


def test_just_is_installed_and_its_recipes_are_read(tmp_path):
    steps = "- {uses: extractions/setup-just@v3, with: {just-version: 1.40.0}}\n- run: just all"
    recipe = recipe_in(tmp_path, {CI: job(steps), "justfile": b"all:\n    uv run pytest\n"})
    assert "rust-just==1.40.0" in recipe.setup[0].command
    assert (recipe.setup[-1].command, commands(recipe.checks)) == ("uv run true", ["just all"])


def test_a_checkout_into_gopath_is_the_root(tmp_path):
    steps = """
        - {uses: actions/checkout@v4, with: {path: "${{ env.GOPATH }}/src/a"}}
        - {run: go test, working-directory: "${{ env.GOPATH }}/src/a/b"}
    """
    (check,) = recipe_in(tmp_path, {CI: job(steps, env="{GOPATH: '${{ github.workspace }}'}")}).checks
    assert (check.directory, check.command) == ("b", "go test")


def test_a_program_is_missed_unless_the_project_depends_on_it(tmp_path):
    steps = "- uses: octo/nx-shas@v1\n- run: apt install frobs2\n- run: frobs2-util init\n- run: npx nx test"
    steps += "\n- uses: octo/frobber-comments@v1\n- run: uv run frobber"
    recipe = recipe_in(tmp_path, {CI: job(steps), "package.json": '{"devDependencies": {"nx": "1"}}'})
    assert commands(recipe.checks) == ["npx nx test", "uv run frobber"]


def test_steps_that_cannot_be_translated_are_reported(tmp_path):
    steps = """
        - uses: actions/checkout@v4
        - {run: mypy, if: "runner.os == 'Windows'"}
        - {name: shard, run: "pytest ${{ needs.plan.outputs.files }}"}
        - {name: diff, run: pytest $BASE, env: {BASE: "${{ github.base_ref }}"}}
        - {name: shell, run: Invoke-Pester, shell: pwsh}
        - {name: advice, run: pylint ., continue-on-error: true}
        - {name: tool, uses: someone/setup-frobnicate@v1}
        - {name: frob, run: frobnicate test}
        - {name: by path, run: $GITHUB_WORKSPACE/frobnicate lint}
        - run: pytest
    """
    recipe = recipe_in(tmp_path, {CI: job(steps)})
    assert commands(recipe.checks) == ["pytest"]
    assert {entry.name: entry.reason for entry in recipe.not_run} == {
        "shard": "`${{ needs.plan.outputs.files }}` is known only in a run on GitHub",
        "diff": "it reads BASE, whose value is known only in a run on GitHub",
        "shell": "it is written for the shell pwsh",
        "advice": "its failure does not fail the job",
        "tool": "it is an action that is not known here",
        "frob": "it needs frobnicate, which `tool` would have installed",
        "by path": "it needs frobnicate, which `tool` would have installed",
    }


def test_nvm_gives_the_version_of_node(tmp_path):
    recipe = recipe_in(tmp_path, {CI: job("- run: nvm install v18.2\n- run: npx jest")})
    assert recipe.toolchains == {"node": "18.2"}


def test_setup_actions_give_toolchains_and_checking_actions_give_checks(tmp_path):
    steps = """
        - {uses: actions/setup-python@v5, with: {python-version: "3.10"}}
        - {uses: actions/setup-node@v4, with: {node-version-file: .nvmrc}}
        - {uses: actions/setup-go@v5, with: {go-version-file: go.mod}}
        - {uses: actions/setup-java@v4, with: {java-version: 17}}
        - uses: dtolnay/rust-toolchain@1.80
        - {uses: astral-sh/ruff-action@v3, with: {args: format --check, src: src, version: 0.9.1}}
        - {uses: golangci/golangci-lint-action@v8, with: {args: --fast, working-directory: cmd}}
        - uses: pre-commit/action@v3.0.1
    """
    recipe = recipe_in(tmp_path, {CI: job(steps), ".nvmrc": b"v20.1\r\n", "go.mod": "module a\n\ngo 1.22\n"})
    assert recipe.toolchains == {"python": "3.10", "node": "20.1", "go": "1.22", "java": "17", "rust": "1.80"}
    assert [(check.directory, check.command) for check in recipe.checks] == [
        (".", "ruff format --check src"),
        ("cmd", "golangci-lint run --fast"),
        (".", "pre-commit run --show-diff-on-failure --all-files"),
    ]
    assert "ruff==0.9.1" in recipe.setup[0].command
    assert recipe.setup[-1].command.startswith("pre-commit install-hooks")


@pytest.mark.parametrize(
    ("manager", "package"),
    [("pnpm@9.1.0+sha512.ab", "pnpm@9.1.0"), ("yarn@4.5.0", "@yarnpkg/cli-dist@4.5.0")],
)
def test_the_package_manager_that_corepack_would_fetch_is_installed(tmp_path, manager, package):
    files = {
        CI: script(f"corepack enable\n{manager[:4]} test"),
        "package.json": f'{{"packageManager": "{manager}"}}',
    }
    assert recipe_in(tmp_path, files).setup[0].command.endswith(f" {package}")


def test_reusable_workflows_and_composite_actions_are_opened(tmp_path):
    action = """
        inputs: {extra: {default: dev}, python: {}}
        outputs: {where: {value: "${{ steps.find.outputs.folder }}"}}
        runs:
          using: composite
          steps:
            - {uses: actions/setup-python@v5, with: {python-version: "${{ inputs.python }}"}}
            - {run: "pip install -e .[${{ inputs.extra }}]", shell: bash}
            - {id: find, run: echo folder=unit >> $GITHUB_OUTPUT, shell: bash}
    """
    steps = """
        - {id: prepare, uses: ./.github/actions/prepare, with: {python: "${{ inputs.python }}"}}
        - run: pytest ${{ inputs.flags }} ${{ steps.prepare.outputs.where }}
    """
    called = job(steps).replace(
        "on: push", "on: {workflow_call: {inputs: {python: {}, flags: {default: -q}}}}"
    )
    caller = """
        all:
          strategy: {matrix: {py: ["3.11", "3.12"]}}
          uses: ./.github/workflows/called.yml
          with: {python: "${{ matrix.py }}"}
    """
    files = {
        CI: workflow(caller),
        ".github/workflows/called.yml": called,
        ".github/actions/prepare/action.yml": action,
    }
    recipe = recipe_in(tmp_path, files, job="all (3.12) / test")
    assert commands(recipe.setup + recipe.checks) == ["pip install -e .[dev]", "pytest -q unit"]
    assert recipe.toolchains == {"python": "3.12"}


SERVICES = (
    "{db: {image: 'postgres:16', ports: ['5433:5432'], env: {POSTGRES_DB: shop}}, cache: {image: redis}}"
)


def test_services_keep_their_ports_and_settings(tmp_path):
    step = "- run: pytest --port ${{ job.services.cache.ports[6379] }}"
    recipe = recipe_in(tmp_path, {CI: job(step, services=SERVICES)})
    postgres = Service(kind="postgres", port=5433, env={"POSTGRES_DB": "shop"})
    assert recipe.services == (postgres, Service(kind="redis", port=6379))
    assert commands(recipe.checks) == ["pytest --port 6379"]


def test_a_job_in_a_container_reaches_services_by_label(tmp_path):
    recipe = recipe_in(
        tmp_path, {CI: job("- run: npm test", services=SERVICES, container="node:20-bookworm")}
    )
    assert [(service.hostname, service.port) for service in recipe.services] == [
        ("db", 5432),
        ("cache", 6379),
    ]
    assert recipe.toolchains == {"node": "20"}


def test_an_action_can_start_a_service(tmp_path):
    steps = "- {uses: supercharge/redis-github-action@1.8.0, with: {redis-port: 7000}}\n- run: pytest"
    assert recipe_in(tmp_path, {CI: job(steps)}).services == (Service(kind="redis", port=7000),)


def test_the_source_stands_in_for_a_python_package_that_another_job_built(tmp_path):
    steps = """
        - {uses: actions/download-artifact@v4, with: {path: dist}}
        - run: rm -rf src
        - run: tox run --installpkg dist/*.whl -e py
    """
    recipe = recipe_in(tmp_path, {CI: job(steps), "pyproject.toml": ""})
    assert commands(recipe.setup + recipe.checks) == ["tox run -e py --notest --develop", "tox run -e py"]


def test_a_value_that_doubles_at_each_step_is_given_up(tmp_path):
    steps = '- run: echo "A=${{ env.A }}${{ env.A }}" >> $GITHUB_ENV\n' * 60 + "- run: pytest"
    assert len(recipe_in(tmp_path, {CI: job(steps, env="{A: x}")}).checks[0].env["A"]) < 21_000


def test_a_workflow_saved_on_windows_gives_the_same_recipe(tmp_path):
    text = script("pip install x\npytest \\\n  -q")
    saved = b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()
    assert recipe_in(tmp_path / "a", {CI: saved}) == recipe_in(tmp_path / "b", {CI: text})


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (job("- run: pytest").replace("ubuntu-latest", "macos-14"), "it runs on macos-14"),
        (job("- run: pytest", services="{db: {image: 'mysql:8'}}"), "it needs the service mysql"),
        (job("- uses: actions/download-artifact@v4\n- run: pytest"), "artifacts of another job"),
        (job("- run: docker compose up -d\n- run: pytest"), "it starts containers"),
        (job("- run: pytest ${{ needs.a.outputs.b }}"), "needs.a.outputs.b"),
        (script("true\n" * 5_000), "longer than 21,000 characters"),
        (job("- run: npm publish"), "it publishes"),
        (job("- run: pytest\n" * 501), "more than 500 steps"),
        (
            workflow("test: {uses: octo/shared/.github/workflows/a.yml@v1}"),
            "a workflow of another repository",
        ),
        (workflow(f"test: {{uses: ./{CI}}}"), "call each other"),
        (workflow("lint: {steps: [run: mypy]}"), "no job named 'test'"),
        ("on: push\njobs:\n\ttest: 1", "cannot be read: line 3"),
        ("on: push\njobs: {test: {steps: 3}}", "jobs.test.steps"),
        ("jobs: " + "[" * 5_000, "cannot be read"),
        (ALIASES, "aliases expand"),
        (ALIASES.replace("[x, x]", "{x: 1}").replace("[", "{<<: [").replace("]", "]}"), "aliases expand"),
        (f"a: &a {'x' * 9_000}\nb: [{'*a, ' * 100}]", "past 500,000 characters"),
        (f"a: &a {'[' * 30}{']' * 30}\nb: {'[' * 30}*a{']' * 30}", "or 50 levels"),
        ("jobs: &a {test: *a}", "or 50 levels"),
        (job("- {run: pytest, env: {[a]: 1}}"), "line 6: a key is a list"),
        (job('- run: "pytest \\ud800"'), "line 6: an escape stands for no"),
        (job("- run: pytest", name="0x" + "f" * 5_000), "more than 100 digits"),
        (job("- run: pytest", env={f"A{n}": n for n in range(301)}), "more than 300 variables"),
        (script("a && " * 600 + "b"), "more than 500 statements"),
        (job(f"- run: {'jest; ' * 300}\n" * 2), "500 steps or commands"),
        (job("- run: pytest ${{ " + "toJSON(" * 40 + "'a'" + ")" * 40 + " }}"), "known only in a run"),
        (job("- run: pytest ${{ fromJSON('" + "[" * 60 + "]" * 60 + "') }}"), "known only in a run"),
        (job("- run: pytest ${{ fromJSON('\"\\ud800\"') }}"), "known only in a run"),
        ("on: push\njobs: {}", "jobs: .*at least 1"),
    ],
    ids=lambda value: value if len(value) < 35 else "",
)
def test_a_job_that_cannot_be_repeated_says_why(tmp_path, text, reason):
    with pytest.raises(NotReproducible, match=reason):
        recipe_in(tmp_path, {CI: text}, job="test")


def test_no_checks_at_all_is_an_input_error_that_gives_the_cause(tmp_path):
    with pytest.raises(InputError, match=r"found no checks .*line 1.*add a citriage\.toml"):
        recipe_in(tmp_path, {CI: "on: ]"})
