import base64
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from citriage.errors import InputError, ServiceError
from citriage.workspace.repository import BranchExists, Conflict, PatchError, Repository
from support.pages import Pages
from support.repos import Repo

LINES = "".join(f"line {number}\n" for number in range(20))
FIX = "--- a/src/a.py\n+++ b/src/a.py\n@@ -1,2 +1,2 @@\n keep\n-old\n+new\n"


@pytest.fixture
def repo(tmp_path):
    return Repo(
        tmp_path / "shop", {"src/a.py": "keep\nold\n", "long.txt": LINES, "dos.txt": b"keep\r\nold\r\n"}
    )


@pytest.fixture
def repository(repo):
    return Repository.open(repo.path)


def test_what_is_no_repository_is_named(tmp_path):
    with pytest.raises(InputError, match="is not a folder"):
        Repository.open(tmp_path / "absent")
    with pytest.raises(InputError, match="is not in a git repository"):
        Repository.open(tmp_path)
    with pytest.raises(InputError, match="has no commits yet"):
        Repository.open(Repo(tmp_path / "empty").path)


def test_refs_mean_what_they_mean_to_the_user(repo):
    first = repo.head
    repo.git("tag", "--annotate", "--message", "One", "v1")
    second = repo.commit("Second")
    repository = Repository.open(repo.path)
    later = repo.commit("Made after the mirror")

    assert [repository.resolve(ref) for ref in ("v1", "HEAD~1", first[:8])] == [first] * 3
    assert (repository.resolve("HEAD"), repository.resolve("main")) == (second, later)
    assert repository.files(later) == ["dos.txt", "long.txt", "src/a.py"]


@pytest.mark.parametrize(
    "ref", ["nope", "--all", "^main", "main..main", "", "0" * 40, "HEAD:src/a.py", "a\0b"]
)
def test_an_unknown_ref_is_refused(repository, ref):
    with pytest.raises(InputError, match="has no commit called"):
        repository.resolve(ref)


def test_a_second_opening_sees_rewritten_history(repo, repository):
    repo.git("commit", "--quiet", "--amend", "--message", "Rewritten")
    repo.git("branch", "--move", "main", "topic/one")
    again = Repository.open(repo.path)
    assert (again.key, again.head, again.branch) == (repository.key, repo.head, "topic/one")


def test_locks_left_by_a_killed_process_stop_nothing(repo, repository):
    for name in ("HEAD.lock", "refs/heads/main.lock"):
        (repository.mirror / name).touch()
    later = repo.commit("Later")
    assert Repository.open(repo.path).git("rev-parse", "HEAD", "main").split() == [later, later]


def test_many_may_open_it_at_once(repo):
    with ThreadPoolExecutor(4) as pool:
        assert {found.head for found in pool.map(Repository.open, [repo.path] * 4)} == {repo.head}


def test_only_files_are_read(repository):
    commit = repository.commit_files(repository.head, {"odd\n näme": b"\xef\xbb\xbftext"}, "Add")
    assert repository.text(commit, "./odd\n näme") == "text"
    assert [repository.read(commit, path) for path in ("src", "absent", "../shop")] == [None] * 3


def test_changes_tell_modes_and_types_apart(repo):
    base = repo.head
    (repo.path / "src/a.py").chmod(0o755)
    (repo.path / "dos.txt").unlink()
    (repo.path / "dos.txt").symlink_to("long.txt")
    commit = repo.commit("Change", {"long.txt": None, "moved.txt": LINES})
    found = [
        (change.path, change.status, change.new_mode)
        for change in Repository.open(repo.path).changes(base, commit)
    ]
    assert found == [
        ("dos.txt", "T", "120000"),
        ("long.txt", "D", "000000"),
        ("moved.txt", "A", "100644"),
        ("src/a.py", "M", "100755"),
    ]


PIECES = st.sampled_from(
    [b"a\n", b"b\r\n", b"\xe9", b"\0", b"diff --git x y\n", b"--- z\n", b"\xef\xbb\xbf", b" "]
)
FILES = st.dictionaries(
    st.sampled_from(["src/a.py", "dos.txt", "a/b c", 'q"ü']),
    st.none() | st.lists(PIECES, max_size=6).map(b"".join),
    min_size=1,
)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(files=FILES, context=st.sampled_from([0, 3]))
def test_a_diff_survives_json_and_makes_the_same_commit(repository, files, context):
    commit = repository.commit_files(repository.head, {"always": b"1", **files}, "Change")
    patch = json.loads(
        json.dumps(repository.diff(repository.head, commit, context=context), ensure_ascii=False).encode()
    )
    assert repository.apply(repository.head, patch, "Change") == commit


@pytest.mark.parametrize(
    "patch",
    [
        FIX.replace("\n", "\r\n"),
        "\ufeff" + FIX,
        FIX.rstrip(),
        f"\nHere is the fix:\n\n{FIX}\n\n",
        FIX.replace("a/src", "src").replace("b/src", "src"),
        "diff --git src/a.py src/a.py\n" + FIX.replace("a/src", "src").replace("b/src", "src"),
        FIX.replace("a/src/a.py", "src/a.py.orig\t2027-01-01").replace("b/src/a.py", "src/a.py\t2027-01-02"),
        FIX.replace("a/src", "before/src").replace("b/src", "after/src"),
    ],
    ids=["crlf", "bom", "no last newline", "prose", "no prefix", "git no prefix", "diff -u", "diff -ru"],
)
def test_a_patch_as_people_save_it_makes_the_same_commit(repository, patch):
    assert repository.apply(repository.head, patch) == repository.apply(repository.head, FIX)


def test_a_new_file_with_no_prefix_lands_in_its_folder(repository):
    commit = repository.apply(repository.head, "--- /dev/null\n+++ src/new.py\n@@ -0,0 +1 @@\n+x\n")
    assert repository.read(commit, "src/new.py") == b"x\n"


def test_a_file_with_crlf_keeps_them(repository):
    patch = FIX.replace("src/a.py", "dos.txt").replace("\n", "\r\n")
    assert repository.read(repository.apply(repository.head, patch), "dos.txt") == b"keep\r\nnew\r\n"


@pytest.mark.parametrize(
    ("patch", "reason"),
    [
        (" \n", "is empty"),
        ("hello", "No valid patches"),
        (FIX.replace("-old", "-other"), "src/a.py: patch does not apply"),
        (FIX.removesuffix("+new\n"), "corrupt patch"),
        ("--- /dev/null\n+++ b/../out\n@@ -0,0 +1 @@\n+x\n", "invalid path"),
        ("--- /dev/null\n+++ b/.GIT/config\n@@ -0,0 +1 @@\n+x\n", "invalid path"),
    ],
)
def test_a_bad_patch_is_refused_with_its_cause(repository, patch, reason):
    with pytest.raises(PatchError, match=reason):
        repository.apply(repository.head, patch)


def test_no_file_is_committed_outside_the_tree(repository):
    with pytest.raises(PatchError, match="not a path inside"):
        repository.commit_files(repository.head, {"../out": b""}, "Add")


def test_a_merge_picks_reverts_and_names_conflicts(repository):
    base = repository.head
    early = repository.commit_files(
        base, {"long.txt": LINES.replace("line 2\n", "early\n").encode()}, "Early"
    )
    late = repository.commit_files(base, {"long.txt": LINES.replace("line 17", "late").encode()}, "Late")
    rival = repository.commit_files(
        base, {"long.txt": LINES.replace("line 2\n", "rival\n").encode()}, "Rival"
    )

    both = repository.merge(base, early, late, "Pick")
    assert repository.text(both, "long.txt") == LINES.replace("line 2\n", "early\n").replace(
        "line 17", "late"
    )
    assert repository.resolve(f"{both}~1") == early
    assert repository.changes(late, repository.merge(early, both, base, "Revert")) == []
    with pytest.raises(Conflict) as conflict:
        repository.merge(base, early, rival, "Pick")
    assert conflict.value.paths == ("long.txt",)


@pytest.mark.parametrize("is_remote", [False, True])
def test_publishing_never_moves_a_branch(repo, is_remote):
    repository = (
        Repository.fetch(repo.path.as_uri(), ["main"], None) if is_remote else Repository.open(repo.path)
    )
    fix = repository.apply(repository.head, FIX)
    repository.publish("citriage/fix", fix)
    repository.publish("citriage/fix", fix)
    with pytest.raises(BranchExists):
        repository.publish("citriage/fix", repository.commit_files(fix, {"more": b""}, "More"))
    with pytest.raises(InputError, match="not a valid name"):
        repository.publish("two words", fix)
    assert repo.git("rev-parse", "citriage/fix").strip() == fix


def test_only_a_commit_on_a_branch_is_the_repositorys_own_code(repo):
    own = repo.head
    repo.git("update-ref", "refs/pull/1/head", fork := repo.commit("From a fork"))
    repo.git("reset", "--quiet", "--hard", own)
    assert Repository.fetch(repo.path.as_uri(), [own, "main"], None).is_own_code
    pull = Repository.fetch(repo.path.as_uri(), ["refs/pull/1/head", "main"], None)
    assert (pull.head, pull.branch, pull.is_own_code, pull.resolve("main")) == (fork, None, False, own)


def test_a_token_goes_to_the_server_and_nowhere_else(citriage_home, monkeypatch):
    calls, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda call, **options: calls.append(call) or run(call, **options))
    with Pages({}) as server, pytest.raises(ServiceError, match="cannot fetch") as failure:
        Repository.fetch(f"{server.url}/shop.git", ["main"], "marked-token")

    login = base64.b64encode(b"x-access-token:marked-token").decode()
    assert server.calls[0].headers["authorization"] == f"Basic {login}"
    seen = str(
        [calls, failure.value, *(file.read_bytes() for file in citriage_home.rglob("*") if file.is_file())]
    )
    assert login not in seen
    assert "marked-token" not in seen
