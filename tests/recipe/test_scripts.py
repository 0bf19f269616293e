"""How one `run:` script is split, and what is never run."""

import pytest

from support.workflows import CI, commands, job, own_setup, recipe_in, script

ACTIVATE = "source .venv/bin/activate\n"
NOX_INSTALL = "--install-only 2>&1 | tee ~/.nox-output || grep -q 'raised exception' ~/.nox-output"
FILES = {
    "Makefile": "PY := python\ndeps:\n\tpip install x\ncheck: deps\n\t@$(PY) -m pytest\nship-it: check\n\tgit push\n",
    "package.json": '{"scripts": {"build": "tsc", "test": "jest", "all": "jest", "postall": "npm publish"}}',
    "pyproject.toml": '[tool.poe.tasks]\nall = "pytest"\nrest = { shell = "twine upload x" }',
    "scripts/test": "#!/bin/sh\n${PREFIX}pytest\n",
    "scripts/bump.sh": "npm update\njest\n",
    "scripts/finish.sh": "pytest\ntwine upload dist/*\n",
}


@pytest.mark.parametrize(
    ("text", "setup", "checks"),
    [
        (
            "pip install -e . && ruff check . && pytest > out",
            ["pip install -e ."],
            ["ruff check .", "pytest > out"],
        ),
        (
            f"python -m venv .venv\n{ACTIVATE}pip install x\npytest",
            ["python -m venv .venv", f"{ACTIVATE}pip install x"],
            [f"{ACTIVATE}pytest"],
        ),
        ("set -eux\necho hi\npython --version\npip list\npytest \\\n  -q", [], ["pytest \\\n  -q"]),
        (
            "if [ -f r.txt ]; then pip install -r r.txt; fi\npytest",
            ["if [ -f r.txt ]; then pip install -r r.txt; fi"],
            ["pytest"],
        ),
        ("[ -f r.txt ] && pip install x\npytest", ["[ -f r.txt ] && pip install x"], ["pytest"]),
        (
            "pip install x\nset +e\npytest\ncode=$?\nexit $code",
            ["pip install x"],
            ["set +e\npytest\ncode=$?\nexit $code"],
        ),
        ('test -z "$(gofmt -l .)"', [], ['test -z "$(gofmt -l .)"']),
        ("npm ci\nnpm run build\nnpm test", ["npm ci"], ["npm run build\nnpm test"]),
        (
            "alembic upgrade head\nmypy\npytest",
            [],
            ["alembic upgrade head\nmypy", "alembic upgrade head\npytest"],
        ),
        ("python app.py &\nsleep 1\npytest", [], ["python app.py &\nsleep 1\npytest"]),
        ("make deps\nscripts/test", ["make deps"], ["scripts/test"]),
        ("make check", ["pip install x || true"], ["make check"]),
        ("python -m build\npip install dist/*.whl\npytest", ["pip install ."], ["pytest"]),
        (
            "uv run --group ci --with x pytest -q",
            ["uv run --group ci --with x true"],
            ["uv run --group ci --with x pytest -q"],
        ),
        (
            "uvx --from a==1 ruff check",
            ["uvx --from a==1 ruff --help >/dev/null"],
            ["uvx --from a==1 ruff check"],
        ),
        (
            "python -m tox -e py -- -x",
            ["python -m tox -e py --notest --develop"],
            ["python -m tox -e py -- -x"],
        ),
        ("nox -s tests", [f"nox -s tests {NOX_INSTALL}"], ["nox -R -s tests"]),
        ("cargo +stable test --locked", ["cargo fetch --locked"], ["cargo test --locked"]),
        ("pipx run nox", ["uvx nox --help >/dev/null", f"uvx nox {NOX_INSTALL}"], ["uvx nox -R"]),
        ("uv run tox", ["uv run true", "uv run tox --notest --develop"], ["uv run tox"]),
        ("poetry sync\npoe all", ["poetry install"], ["poe all"]),
        ("black .\ngit diff --exit-code", [], ["black .\ngit diff --exit-code"]),
        ("if mypy; then exit 0; fi\nexit 1", [], ["if mypy; then exit 0; fi\nexit 1"]),
        ("python -m build\ncd dist\ntar xf a.tar.gz\ncd ..\nmypy", [], ["mypy"]),
        ("cargo build --target wasm32-wasip1\ncargo test", ["cargo fetch"], ["cargo test"]),
        ('if [[ "3.12" == pypy* ]]; then docker run x; else pytest; mypy; fi', [], ["pytest", "mypy"]),
        ('if [ "a" = b ]; then sudo x\nelif [ -n "$GITHUB_ACTIONS" ]; then\n  pytest\nfi', [], ["pytest"]),
        ('if [ -z "" ]; then pytest; fi\nif [ a != a ]; then mypy; fi', [], ["pytest"]),
        ('if [ "$A" = b ]; then pytest; fi', [], ['if [ "$A" = b ]; then pytest; fi']),
        ("if [ a = a ]; false; then pytest; fi", [], ["if [ a = a ]; false; then pytest; fi"]),
        (
            "uvx tox -f py$(echo 3)",
            ["uvx tox --help >/dev/null", 'uvx tox -f "py$(echo 3)" --notest --develop'],
            ["uvx tox -f py$(echo 3)"],
        ),
        ("pip install 'dist/a-1.whl[x]'\npytest", ["pip install .[x]"], ["pytest"]),
        ("uv tool install --python 3.14 tox\nmypy", ["uv tool install tox"], ["mypy"]),
        ("pytest\npython merge.py .coverage\ntox -e cov_report", [], ["pytest"]),
        (
            "probe https://a.example\nmypy",
            [],
            ["mypy"],
        ),
        ("cargo build --release\n./smoke", ["cargo fetch"], ["cargo build --release\n./smoke"]),
        ("bash -c 'uv build; docs build'\npytest", [], ["pytest"]),
        (
            "pytest\nbash -c 'coverage report --fail-under=9'",
            [],
            ["pytest\nbash -c 'coverage report --fail-under=9'"],
        ),
        ("nox -N -s tests", [f"nox -s tests {NOX_INSTALL}"], ["nox -R -s tests"]),
        ("rm a.lock\npip install .\nrm b\npytest", ["rm a.lock", "pip install ."], ["rm b\npytest"]),
        ("semgrep ci\npytest", [], ["pytest"]),
        ("playwright install\nnpm run e2e\npytest", [], ["pytest"]),
        ("make setup\npytest", ["make setup"], ["pytest"]),
        ("bash -c 'docker compose up -d; jest'\npytest", [], ["pytest"]),
        ("pipx ensurepath\nruff version\nmypy", [], ["mypy"]),
        ("rollup\neslint\ntsc --noEmit", [], ["rollup", "eslint", "rollup\ntsc --noEmit"]),
        ("tsd\nnpm i typescript@4\ntsd", [], ["tsd"]),
        ("mypy\npip install pytest==8\npytest", ["pip install pytest==8"], ["mypy", "pytest"]),
        ("c8 jest\nc8 report > a", [], ["c8 jest"]),
        ("bash -c 'nox -s a'\npytest", [], ["pytest"]),
        ("bash scripts/bump.sh", [], ["bash scripts/bump.sh"]),
        ("corepack enable\npnpm i\npnpm test", ["pnpm i"], ["pnpm test"]),
    ],
)
def test_splits_what_installs_from_what_checks(tmp_path, text, setup, checks):
    recipe = recipe_in(tmp_path, FILES | {CI: script(text)})
    assert (own_setup(recipe), commands(recipe.checks)) == (setup, checks)


@pytest.mark.parametrize(
    ("text", "fetch"),
    [
        (
            "GOPROXY=file://$PWD/m GOSUMDB=off A=b go test",
            "export GOPROXY=file://$PWD/m\nexport GOSUMDB=off\ngo mod download",
        ),
        ("env GOFLAGS='-a -b' go vet", 'export GOFLAGS="-a -b"\ngo mod download'),
        ("GOSUMDB=off make", "export GOSUMDB=off\nexport GOPRIVATE=a\ngo mod download"),
        ("TOXENV=py tox", "export TOXENV=py\ntox --notest --develop"),
        ("UV_PROJECT=api uv run pytest", "export UV_PROJECT=api\nuv run true"),
    ],
)
def test_a_fetch_keeps_the_installers_settings_of_the_command_that_it_serves(tmp_path, text, fetch):
    files = {"go.mod": "module a", "Makefile": b"all:\n\tGOPRIVATE=a GOOS=$$os go test\n", CI: script(text)}
    assert own_setup(recipe_in(tmp_path, files)) == [fetch]


def test_a_cd_ends_with_its_subshell_or_its_line_of_a_makefile(tmp_path):
    makefile = b"all:\n\tcd a && npm ci\n\tcd b; npm ci\n\tsh all.sh\n"
    script_file = "(cd a; yarn install)\npnpm install\ncd absent\nbun install\njest"
    files = {"Makefile": makefile, "all.sh": script_file, "a/x": "", "b/x": "", CI: script("make")}
    setup = recipe_in(tmp_path, files).setup
    assert [(step.directory, step.command.split()[0]) for step in setup if step.command.endswith("true")] == [
        ("a", "npm"),
        ("b", "npm"),
        ("a", "yarn"),
        (".", "pnpm"),
    ]


def test_cargo_fetches_for_a_crate_below_the_root(tmp_path):
    recipe = recipe_in(tmp_path, {"rust/Cargo.toml": "", "rust/a/Cargo.toml": "", CI: script("cargo test")})
    assert own_setup(recipe) == ["cargo fetch --manifest-path rust/Cargo.toml"]


def test_maven_is_rehearsed_with_every_plugin_and_leaves_no_jar(tmp_path):
    recipe = recipe_in(tmp_path, {CI: script("mvn install -DskipTests\nmvn -pl web test")})
    rehearsal = recipe.setup[0].command.split()
    assert rehearsal[:2] == ["mvn", "install"]
    assert "-Dmaven.install.skip=true" in rehearsal
    assert "-DskipTests" not in rehearsal
    assert commands(recipe.checks) == ["mvn install -DskipTests\nmvn -pl web test"]


def test_a_check_that_installs_the_project_again_finds_its_build_backend(tmp_path):
    files = {"pyproject.toml": '[build-system]\nrequires = ["flit_core<4"]', "ci.sh": "pip install .\npytest"}
    recipe = recipe_in(tmp_path, files | {CI: script("bash ci.sh")})
    assert f"--dest {recipe.checks[0].env['PIP_FIND_LINKS']} 'flit_core<4'" in recipe.setup[-1].command
    assert recipe.checks[0].env["PIP_NO_INDEX"] == "1"


OUTWARD = [
    "twine upload dist/*",
    "python3.12 -m twine upload dist/*",
    "uv run --with twine twine upload x",
    "npm --workspace a publish",
    "npx semantic-release@24",
    "npm run all",
    "cargo publish",
    "poe rest",
    "./mvnw -B clean deploy",
    "git -c user.name=a push origin main",
    "docker buildx build --push .",
    "make ship-it",
    "make deploy",
    "bash scripts/finish.sh",
    "./deploy.sh production",
    "python tools/publish_docs.py",
    "curl -X POST https://hooks.example/x",
    "bash <(curl -s https://codecov.example/bash)",
    "if pytest; then gh release create v1; fi",
    "pip install x || aws s3 cp a s3://b",
    "URL=$(vercel --prod)",
    "TOKEN=a timeout 60 env A=b kubectl apply -f .",
    "sh -c 'pytest; git push'",
    "sudo apt-get install -y libpq-dev",
]


def test_nothing_that_reaches_outside_is_run_and_each_is_reported(tmp_path):
    steps = "".join(f"- name: step {number}\n  run: |\n    {text}\n" for number, text in enumerate(OUTWARD))
    recipe = recipe_in(tmp_path, FILES | {CI: job(f"- run: pytest -q\n{steps}")})
    assert commands(recipe.setup + recipe.checks) == ["pytest -q"]
    assert [entry.name for entry in recipe.not_run] == [f"step {number}" for number in range(len(OUTWARD))]


def test_an_unknown_command_runs_offline_unless_its_job_publishes(tmp_path):
    steps = "- {name: Install things, run: python mystery.py}\n- run: pytest\n"
    plain = recipe_in(tmp_path / "a", {CI: job(steps)})
    publishing = recipe_in(tmp_path / "b", {CI: job(steps + "- run: npm publish")})
    assert (commands(plain.setup), commands(plain.checks)) == ([], ["python mystery.py", "pytest"])
    assert commands(publishing.setup + publishing.checks) == ["pytest"]


def test_cd_moves_the_rest_of_its_step_only(tmp_path):
    recipe = recipe_in(tmp_path, {CI: job("- run: cd web && npm ci && npm test\n- run: pytest")})
    assert [(step.directory, step.command) for step in recipe.setup + recipe.checks] == [
        ("web", "npm ci"),
        ("web", "npm test"),
        (".", "pytest"),
    ]


def test_a_second_round_with_other_packages_does_not_spoil_the_first(tmp_path):
    recipe = recipe_in(tmp_path, {CI: script("pip install .\npytest\npip uninstall -y yaml\npytest -k bare")})
    assert commands(recipe.setup + recipe.checks) == ["pip install .", "pytest"]
    assert "second round" in recipe.not_run[0].reason


def test_a_very_long_script_is_judged_by_its_start(tmp_path):
    files = {"a.sh": "pytest > " + ")" * 2_000 + " " * 30_000 + "\nnpm ci", CI: script("bash a.sh")}
    recipe = recipe_in(tmp_path, files)
    assert commands(recipe.setup + recipe.checks) == ["bash a.sh"]


def test_scripts_that_call_each_other_end(tmp_path):
    files = {"a.sh": "bash b.sh 1\nbash b.sh 2\n", "b.sh": "bash a.sh 1\nbash a.sh 2\npytest\n"}
    assert commands(recipe_in(tmp_path, files | {CI: script("bash a.sh")}).checks) == ["bash a.sh"]
