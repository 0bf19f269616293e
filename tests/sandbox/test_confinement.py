"""Harmless probes, on files and servers that the tests make."""

import os
import socket
from pathlib import Path

import pytest

from citriage.errors import InputError
from citriage.recipe.model import Recipe
from citriage.sandbox import Limits, NoSandbox, choose_sandbox
from citriage.sandbox.host import Host
from citriage.workspace.lab import Lab
from citriage.workspace.repository import Repository
from support.labs import open_lab, open_tree, recipe_of, said, sandbox_of
from support.pages import Pages
from support.repos import Repo

pytestmark = pytest.mark.needs("bwrap")


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop", {"a.txt": "one\n"})


@pytest.mark.parametrize("network", [False, True])
@pytest.mark.parametrize("kind", ["overlay", "host"])
def test_no_variable_comes_along(repo, monkeypatch, kind, network):
    for name in ("SOME_SETTING", "PIP_PASSWORD", "npm_config__auth", "UV_INDEX_MAIN_PASSWORD"):
        monkeypatch.setenv(name, "marked")
    with open_tree(repo, sandbox=sandbox_of(kind)) as tree:
        others = "/proc/*/environ" if kind == "overlay" else ""
        assert (
            tree.run(f"(env; cat {others} </dev/null) | grep -ac '=marked'", network=network).output == "0\n"
        )
        assert said(tree, "echo $HOME") != str(Path.home())


def test_no_home_state_checkout_or_other_tree_is_in_sight(repo, tmp_path, citriage_home, monkeypatch):
    home = Repo(
        tmp_path / "home", {".ssh/key": "", ".local/share/notes": "", ".local/bin/tool": "", "src/code": ""}
    ).path
    (home / "bin").mkdir()
    (citriage_home / "state.json").touch()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{home}:{home}/bin:{home}/.local/bin:{tmp_path}:/")
    with open_lab(repo) as lab, lab.tree(repo.head) as tree, lab.tree(repo.head) as other:
        shown = home / ".local/bin/tool"
        hidden = [
            home / ".ssh/key",
            home / ".local/share/notes",
            home / "src/code",
            citriage_home / "state.json",
        ]
        paths = " ".join(map(str, [shown, *hidden, repo.path, other.path, lab.repository.mirror / "config"]))
        assert said(tree, f"for path in {paths}; do [ ! -e $path ] || echo $path; done") == str(shown)


def test_what_is_shown_cannot_be_written(repo, tmp_path, monkeypatch):
    (tmp_path / "tools").mkdir()
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tmp_path}/tools")
    with open_lab(repo) as lab, lab.tree(repo.head) as tree:
        for folder in (tmp_path / "tools", lab.repository.mirror / "objects"):
            assert "Read-only file system" in tree.run(f"touch {folder}/new").output
        assert said(tree, "grep CapEff /proc/self/status; id -un").split() == ["CapEff:", "0" * 16, "runner"]


@pytest.mark.needs("curl")
def test_a_check_has_a_loopback_of_its_own(repo, tmp_path):
    with (
        Pages({"/": b"host"}) as server,
        socket.socket(socket.AF_UNIX) as listener,
        open_tree(repo) as tree,
    ):
        listener.bind(str(tmp_path / "s"))
        assert tree.run(f"test -S {tmp_path}/s").exit_code == 1
        assert tree.run(f"curl -s {server.url}").exit_code == 7
        address = ("localhost", server.port)
        said(
            tree,
            f'python -c "from socket import *; s = create_server({address}); create_connection({address})"',
        )
        assert server.calls == []


def test_git_outside_runs_nothing_that_was_planted_inside(repo, tmp_path):
    planting = f"""
        printf '#!/bin/sh\\ntouch {tmp_path}/ran\\n' >plant; chmod +x plant
        for hook in post-checkout post-index-change reference-transaction; do cp plant .git/hooks/$hook; done
        for key in core.fsmonitor filter.x.clean filter.x.smudge; do git config $key ./plant; done
        echo '* filter=x' >.gitattributes; echo two >a.txt
    """
    with open_lab(repo, recipe_of(setup=[planting], test="true")) as lab, lab.tree(repo.head) as tree:
        said(tree, planting.replace("two", "three"))
        commit = tree.snapshot("Change", [".gitattributes"])
        tree.move_to(commit)
        assert lab.repository.read(commit, "a.txt") == b"three\n"
    assert not (tmp_path / "ran").exists()


def test_secrets_are_taken_out_of_the_output(repo):
    token = "ghp_" + "a1B2" * 9
    with open_tree(repo) as tree:
        assert said(tree, f"echo got {token}") == "got [redacted]"


@pytest.mark.parametrize(
    ("limits", "script", "reason"),
    [
        (
            Limits(processes=10),
            "for i in {1..20}; do sleep 60 & done; wait",
            "started more than 10 processes",
        ),
        (
            Limits(memory_bytes=2**25),
            "python -c 'import time; x = b\"x\" * 2**26; time.sleep(60)'",
            "more than 32 MiB",
        ),
        (Limits(flood_bytes=2**20), "seq 1000000; sleep 60", "printed more than 1,048,576 bytes"),
        (Limits(file_bytes=2**20), "head -c 2M /dev/zero >big; true", "File size limit exceeded"),
    ],
)
def test_a_command_past_a_limit_is_stopped_and_told_why(repo, limits, script, reason):
    with open_tree(repo, limits=limits) as tree:
        done = tree.run(script)
    assert reason in done.output
    assert (done.exit_code > 128, done.timed_out) == (True, False)


def test_of_long_output_the_start_and_the_end_are_kept(repo):
    with open_tree(repo, limits=Limits(output_bytes=100)) as tree:
        lines = said(tree, "seq 100000; printf '\\xff'").splitlines()
    assert (lines[0], lines[-2:]) == ("1", ["100000", "\ufffd"])
    assert sum("bytes of output left out" in line for line in lines) == 1
    assert len(lines) < 30


def test_a_variable_cannot_pass_for_an_option(repo):
    with open_tree(repo) as tree, pytest.raises(InputError, match="NUL"):
        tree.run("true", env={"A": "x\0--unsetenv\0B"})


@pytest.mark.parametrize(
    ("program", "reason"), [(None, "not on PATH"), ("echo no namespaces >&2; exit 1", "no namespaces")]
)
def test_with_no_sandbox_the_host_needs_a_yes(tmp_path, monkeypatch, program, reason):
    if program:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{program}\n")
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(NoSandbox, match=f"{reason}.*Install bubblewrap.*--no-sandbox"):
        choose_sandbox(allow_host=False)
    assert not choose_sandbox(allow_host=True).isolated


def test_a_sandbox_that_breaks_is_no_red_check(repo):
    with open_tree(repo) as tree, pytest.raises(NoSandbox, match="does not start"):
        tree.scratch.rmdir()
        tree.run("true")


def test_a_remote_repository_never_runs_on_the_host(repo):
    with pytest.raises(NoSandbox, match="remote repository"):
        Lab(Repository.fetch(repo.path.as_uri(), ["main"], None), Recipe(origin="a test", checks=()), Host())
