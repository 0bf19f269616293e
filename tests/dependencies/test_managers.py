"""One break and one stale lock for each package manager, with its real tool."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.labs import recipe_of
from support.registries import Release, crates, go_proxy, wheels
from support.repos import Repo
from support.studies import study

pytestmark = pytest.mark.needs("bwrap")

OLD, NEW = "def shout(text): return text.upper()", "def yell(text): return text.upper()"
FRAME = Release("from voice import shout", {"voice": ">=1"})
WHEELS = wheels({"frame 1.0": FRAME, "voice 1.1": OLD, "voice 2.0": NEW})
UV = Path(sys.executable).with_name("uv")


def run(repo, script):
    subprocess.run(["bash", "-ec", script], cwd=repo.path, check=True, capture_output=True)


def test_pip_gets_a_constraint_and_a_failure_that_was_hidden_does_not_stop_it(tmp_path):
    files = {
        "api/requirements.txt": "-c requirements/all.txt\n--no-index\n-f ../wheels\nframe==1.0\n",
        "api/requirements/all.txt": b"\xef\xbb\xbf# Limits\r\n",
        "api/test_app.py": """
            import frame, unittest
            class App(unittest.TestCase):
                def test_shouts(self): frame.shout("a")
                def test_other(self): self.fail()
        """,
    }
    check = "cd api && python -m unittest"
    recipe = recipe_of(setup=["cd api && pip install -r requirements.txt"], test=check)
    found = study(Repo(tmp_path, files | WHEELS), recipe)
    assert (found.study.culprit, found.files) == (
        "voice==2.0",
        {"api/requirements/all.txt": "# Limits\r\nvoice<2.0\r\n"},
    )


PYPROJECT = """\
[project]
name = "app"
version = "1"
requires-python = ">=3.11"
dependencies = ["frame"]

[tool.uv]
no-index = true
find-links = ["wheels"]
"""
UV_RECIPE = recipe_of(setup=["uv sync --locked"], test="uv run python -c 'import frame'")


def test_uv_gets_a_constraint_and_a_new_lock(tmp_path):
    repo = Repo(tmp_path, {"pyproject.toml": PYPROJECT, **WHEELS})
    run(repo, f"{UV} lock")
    repo.commit("Lock")
    found = study(repo, UV_RECIPE)
    assert found.files["pyproject.toml"] == PYPROJECT + 'constraint-dependencies = ["voice<2.0"]\n'
    assert 'name = "voice"\nversion = "1.1"' in found.files["uv.lock"]


@pytest.mark.parametrize("option", ["--locked", "--frozen"])
def test_uvs_stale_lock_is_refreshed(tmp_path, option):
    repo = Repo(tmp_path, {"pyproject.toml": PYPROJECT.replace('"frame"', '"voice<2"'), **WHEELS})
    run(repo, f"{UV} lock")
    repo.commit("Add frame", {"pyproject.toml": PYPROJECT})
    found = study(repo, recipe_of(setup=[f"uv sync {option}"], test=".venv/bin/python -c 'import frame'"))
    assert (found.study.proposals[0].method, list(found.files)) == ("lock", ["uv.lock"])
    assert 'name = "voice"\nversion = "1.1"' in found.files["uv.lock"]


CARGO = '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n\n[dependencies]\n'
CRATES = crates(
    {
        "frame 1.0.0": Release("pub use voice::shout;", {"voice": "1"}),
        "voice 1.0.0": "pub fn shout() {}",
        "voice 1.1.0": Release("", yanked=True),
        "voice 1.2.0": "pub fn yell() {}",
        "voice 2.0.0": "pub fn yell() {}",
    }
)
RUST = {".gitignore": "target\n", "src/lib.rs": "pub use voice::shout;\n", **CRATES}


@pytest.mark.needs("cargo")
def test_cargo_steps_a_bump_back_past_a_yanked_release(tmp_path):
    repo = Repo(tmp_path, RUST | {"Cargo.toml": CARGO + 'voice = { version = "1.0" } # loud\n'})
    run(repo, "cargo generate-lockfile; cargo update voice --precise 1.0.0")
    repo.commit("Lock")
    repo.write({"Cargo.toml": CARGO + 'voice = { version = "2.0" } # loud\n'})
    run(repo, "cargo update")
    repo.commit("Bump voice")
    found = study(repo, recipe_of(setup=["cargo fetch --locked"], check="cargo check --locked"))
    assert found.study.culprit == "voice==1.2.0"
    assert found.files["Cargo.toml"] == CARGO + 'voice = { version = ">=1.0.0, <1.2.0" } # loud\n'
    assert 'name = "voice"\nversion = "1.0.0"' in found.files["Cargo.lock"]


@pytest.mark.needs("cargo")
@pytest.mark.parametrize("changed", ["Cargo.toml", "Cargo.lock"])
def test_cargo_holds_a_transitive_crate_in_the_lock_if_there_is_one(tmp_path, changed):
    repo = Repo(tmp_path, RUST | {"Cargo.toml": CARGO + 'frame = "1"\n', "src/lib.rs": ""})
    if changed == "Cargo.lock":
        run(repo, "cargo generate-lockfile")
        repo.commit("Lock")
    found = study(repo, recipe_of(setup=["cargo fetch"], check="cargo check"))
    assert (found.study.culprit, list(found.files)) == ("voice==1.2.0", [changed])


GO_SETTINGS = 'export GOPROXY="file://$PWD/proxy" GOSUMDB=off'
GO_RECIPE = recipe_of(setup=[f"{GO_SETTINGS}; go mod download"], build="go build ./...")
GO = {
    "go.mod": "module app\n\ngo 1.21\n\nrequire mod.example/voice v1.0.0\n",
    "app.go": 'package app\n\nimport "mod.example/voice"\n\nvar Say = voice.Shout\n',
    **go_proxy(
        {
            f"mod.example/voice v1.{minor}.0": f"func {'Shout' if minor < 2 else 'Yell'}() {{}}"
            for minor in range(4)
        }
    ),
}


@pytest.mark.needs("go")
def test_go_steps_a_bump_back(tmp_path):
    repo = Repo(tmp_path / "repo", GO)
    for version in ("v1.0.0", "v1.3.0"):
        run(
            repo,
            f"{GO_SETTINGS} GOMODCACHE={tmp_path}/cache GOFLAGS=-modcacherw; go get mod.example/voice@{version}",
        )
        repo.commit(f"Use {version}")
    found = study(repo, GO_RECIPE)
    assert found.study.culprit == "mod.example/voice==v1.2.0"
    assert found.files["go.mod"] == GO["go.mod"].replace("v1.0.0", "v1.1.0")
    assert "voice v1.1.0 h1:" in found.files["go.sum"]


@pytest.mark.needs("go")
def test_a_go_sum_that_was_never_committed_is_made(tmp_path):
    assert list(study(Repo(tmp_path, GO), GO_RECIPE).files) == ["go.sum"]


def test_compiled_requirements_are_pinned_in_their_source_and_compiled_again(tmp_path):
    repo = Repo(tmp_path, {"requirements.in": "frame\n", **WHEELS})
    run(repo, f"{UV} pip compile requirements.in --no-index --generate-hashes -o requirements.txt -f wheels")
    repo.commit("Compile")
    setup = ["uv venv; export UV_FIND_LINKS=wheels; uv pip sync --no-index requirements.txt"]
    found = study(repo, recipe_of(setup=setup, test=".venv/bin/python -c 'import frame'"))
    assert found.files["requirements.in"] == "frame\nvoice<2.0\n"
    assert "voice==1.1 \\\n    --hash=" in found.files["requirements.txt"]
