"""However the user keeps their repository, it works, and stays as it was."""

import os

import pytest

from citriage.workspace.repository import GitError, Repository
from support.labs import open_lab, open_tree, recipe_of, said
from support.repos import Repo

pytestmark = pytest.mark.needs("bwrap")


@pytest.fixture
def origin(tmp_path):
    repo = Repo(tmp_path / "origin", {"src/a.txt": "one\n", ".gitignore": "*.log\n"})
    repo.commit("Two", {"src/a.txt": "two\n"})
    return repo


def cloned(origin, *options):
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.git("clone", "--quiet", *options, origin.path.as_uri(), "../clone")
    return origin.path.parent / "clone"


def linked(origin):
    origin.git("worktree", "add", "--quiet", "-b", "side", "../linked")
    return origin.path.parent / "linked"


def detached(origin):
    origin.git("checkout", "--quiet", "--detach")
    origin.commit("On no branch")
    return origin.path


LAYOUTS = {
    "plain": lambda origin: origin.path,
    "subfolder": lambda origin: origin.path / "src",
    "detached": detached,
    "linked": linked,
    "shallow": lambda origin: cloned(origin, "--depth=1"),
    "partial": lambda origin: cloned(origin, "--filter=blob:none"),
    "borrowing": lambda origin: cloned(origin, f"--reference={origin.path}"),
    "bare": lambda origin: cloned(origin, "--bare"),
}


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_fix_adds_objects_and_one_branch_and_changes_nothing(origin, layout, tmp_path):
    origin.write({"debug.log": "ignored\n"})
    origin.path = LAYOUTS[layout](origin)
    if layout != "bare":
        (origin.path / "staged.txt").write_text("staged")
        origin.git("add", "staged.txt")
        (origin.path / "staged.txt").write_text("and changed since")
    before = contents(tmp_path)

    Repository.open(origin.path)
    with open_lab(origin) as lab, lab.tree(lab.repository.head) as tree:
        assert (
            said(tree, "git log --format=%s | grep Two; cat src/a.txt; ls; echo fixed >src/a.txt")
            == "Two\ntwo\nsrc"
        )
        lab.repository.publish("citriage/fix", tree.snapshot("Fix"))

    after = contents(tmp_path)
    assert {file: after.get(file) for file in before} == before
    assert all("/objects/" in str(file) or file.match("heads/citriage/fix") for file in after.keys() - before)
    assert origin.git("show", "citriage/fix:src/a.txt") == "fixed\n"


def test_a_clone_that_was_deepened_shows_its_history(origin):
    first = origin.git("rev-parse", "HEAD~1").strip()
    origin.path = cloned(origin, "--depth=1")
    assert Repository.open(origin.path).git("rev-list", "--count", "HEAD") == "1\n"
    origin.git("fetch", "--quiet", "--unshallow")
    assert Repository.open(origin.path).git("rev-parse", "HEAD~1").strip() == first


def test_a_partial_clone_follows_its_head_and_says_what_it_lacks(origin):
    upstream = Repo(origin.path)
    origin.path = cloned(origin, "--filter=blob:none")
    Repository.open(origin.path)
    for word in ("three", "four"):
        upstream.commit("More", {"src/a.txt": word})
    origin.git("pull", "--quiet")
    with open_tree(origin) as tree:
        assert tree.read("src/a.txt") == b"four"
        with pytest.raises(GitError, match="partial clone"):
            tree.move_to("HEAD~3")


def test_no_hook_or_ambient_setting_has_a_say(origin, tmp_path, monkeypatch):
    hook = tmp_path / "hook"
    hook.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    hook.chmod(0o755)
    for name in ("reference-transaction", "post-checkout", "post-index-change"):
        os.link(hook, origin.path / ".git/hooks" / name)
    (tmp_path / "config").write_text(
        f"[core]\nautocrlf = true\nfsmonitor = {hook}\n[diff]\nnoprefix = true\n"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))

    with open_lab(origin) as lab, lab.tree(lab.repository.head) as tree:
        assert tree.read("src/a.txt") == b"two\n"
        tree.write("src/a.txt", b"three\n")
        lab.repository.publish("fix", tree.snapshot("Fix"))
    assert not (tmp_path / "ran").exists()


def test_submodules_are_there_at_each_commits_own_version(origin, tmp_path):
    library = Repo(tmp_path / "library", {"version": "1\n"})
    origin.git(
        "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", "../library", "vendor/library"
    )
    old = origin.commit("Add the library")
    library.commit("Two", {"version": "2\n"})
    origin.git("-c", "protocol.file.allow=always", "submodule", "update", "--quiet", "--remote")
    origin.commit("Update the library")

    with open_tree(origin, recipe_of(setup=["git submodule update --init"], test="true")) as tree:
        assert tree.setup_failure is None
        assert said(tree, "cat vendor/library/version; git status --short") == "2"
        tree.move_to(old)
        assert said(tree, "cat vendor/library/version") == "1"
        assert tree.snapshot("Nothing") == old
