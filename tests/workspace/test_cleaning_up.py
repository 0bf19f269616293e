import gc
import os
import signal
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from citriage.sandbox import Cancelled
from citriage.workspace import images, sweeping
from citriage.workspace.repository import Repository
from support.labs import open_lab, open_tree, recipe_of, said, sandbox_of
from support.repos import Repo

pytestmark = pytest.mark.needs("bwrap")

HANGING = """
import sys, types, pathlib
from support.labs import open_tree, sandbox_of
with open_tree(types.SimpleNamespace(path=pathlib.Path(sys.argv[1])), sandbox=sandbox_of(sys.argv[2])) as tree:
    tree.run(sys.stdin.read())
"""


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop", {"package.json": "1\n"})


@pytest.fixture
def mark():
    """A name for a process, by which a test finds it again."""
    return f"marked-{uuid.uuid4().hex}"


def is_running(mark):
    return any(process.info["cmdline"] == [mark, "60"] for process in psutil.process_iter(["cmdline"]))


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def age(path, days):
    os.utime(path, (0, time.time() - days * sweeping.DAY))


@pytest.mark.parametrize("kind", ["overlay", "host"])
@pytest.mark.parametrize("ending", ["exit 0", "sleep 60"])
def test_no_daemon_outlives_its_command(repo, kind, ending, mark):
    stubborn = f'trap "" TERM; touch up; exec -a {mark} sleep 60'
    daemon = f"setsid -f bash -c '{stubborn}'; until [ -e up ]; do sleep 0.01; done"
    with open_tree(repo, sandbox=sandbox_of(kind)) as tree:
        done = tree.run(f"{daemon}; {ending}", timeout=30 if ending == "exit 0" else 0.5)
        assert done.timed_out == ("timed out after 0.5 seconds" in done.output) == (ending != "exit 0")
        assert soon(lambda: not is_running(mark))


def test_cancelling_ends_every_threads_command(repo, mark, citriage_home):
    with open_lab(repo) as lab, lab.tree(repo.head) as tree, ThreadPoolExecutor(1) as pool:
        running = pool.submit(tree.run, f"exec -a {mark} sleep 60")
        assert soon(lambda: is_running(mark))
        lab.cancel()
        assert not is_running(mark)
        assert isinstance(running.exception(), Cancelled)
        with pytest.raises(Cancelled):
            tree.run("true")
    assert list(citriage_home.glob("labs/*")) == []


@pytest.mark.parametrize(
    ("kind", "stop"), [("overlay", signal.SIGINT), ("overlay", signal.SIGKILL), ("host", signal.SIGKILL)]
)
def test_a_stopped_process_leaves_nothing_for_long(repo, kind, stop, mark, citriage_home, pytestconfig):
    # Run in the background, the tests themselves would ignore Ctrl-C and pass that on.
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler){HANGING}"
    call = [sys.executable, "-c", script, repo.path, kind]
    with subprocess.Popen(
        call, cwd=pytestconfig.rootpath / "tests", stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        process.stdin.write(f"(exec -a {mark} sleep 60); true".encode())
        process.stdin.close()
        assert soon(lambda: is_running(mark))
        sweeping.sweep()
        assert len(list(citriage_home.glob("labs/*"))) == 1
        process.send_signal(stop)
    assert soon(lambda: not is_running(mark))
    if stop == signal.SIGKILL:
        sweeping.sweep()
    assert list(citriage_home.glob("labs/*")) == []


def test_mirrors_go_when_idle_or_too_large_but_never_in_use(tmp_path, citriage_home, monkeypatch):
    mirrors = {
        name: Repository.open(Repo(tmp_path / name, {"a": name}).path) for name in ("idle", "held", "recent")
    }
    folders = {name: repository.mirror.parent for name, repository in mirrors.items()}
    del mirrors["idle"], mirrors["recent"]
    gc.collect()
    sweeping.sweep()
    for path in (folders["idle"], folders["held"], citriage_home / "swept"):
        age(path, 31)
    sweeping.sweep()
    assert [name for name, folder in folders.items() if folder.exists()] == ["held", "recent"]

    monkeypatch.setitem(sweeping.BOUNDS, "mirrors", sweeping.Bound(idle_days=30, bytes=1))
    age(citriage_home / "swept", 1)
    sweeping.sweep()
    assert [name for name, folder in folders.items() if folder.exists()] == ["held"]


def test_a_lab_keeps_only_so_many_environments(repo, citriage_home, monkeypatch):
    monkeypatch.setattr(images, "MAX_IMAGES", 2)
    commits = [repo.commit("Bump", {"package.json": f"{number}"}) for number in range(4)]
    with open_tree(repo, recipe_of(setup=["cp package.json installed"], test="true")) as tree:
        for number, commit in enumerate(commits):
            tree.move_to(commit)
            assert said(tree, "cat installed") == str(number)
        assert len(list(citriage_home.glob("labs/*/set-up/*"))) == 2


def test_only_the_heads_set_up_feeds_the_next_runs_downloads(repo):
    cache = "~/.cache/pip/http"
    recipe = recipe_of(
        setup=[f"mkdir -p {cache}; ls {cache}; touch {cache}/$(cat package.json)"], test="true"
    )
    with open_lab(repo, recipe) as lab, lab.tree(repo.head) as tree:
        said(tree, f"touch {cache}/by-a-check")
        tree.move_to(lab.repository.commit_files(repo.head, {"package.json": b"by-a-patch"}, "Patch"))
    with open_tree(repo, recipe) as tree:
        assert tree.setup_output == "1\n"
