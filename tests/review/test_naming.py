import pytest

from citriage.errors import InputError
from citriage.review import diff
from citriage.review.naming import named_pull
from support.repos import Repo
from support.reviews import hearing_of

LONG = "".join(f"line {number}\n" for number in range(1, 21))


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop", {"a.txt": "one\n", "long.txt": LONG, ".gitignore": "*.log\n"})
    repo.commit("Second", {"a.txt": "one\ntwo\n"})
    return repo


def added(hearing):
    return {path: sorted(file.added) for path, file in hearing.diff.items()}


def everything_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_no_argument_is_the_uncommitted_change_and_the_checkout_is_only_read(repo):
    repo.write({"staged.txt": "s\n"})
    repo.git("add", "staged.txt")
    repo.write({"a.txt": "one\ntwo\nthree\n", "né w.txt": "n\n", "long.txt": None, "run.log": "ignored\n"})
    before = everything_in(repo.path)
    hearing = hearing_of(repo)
    assert added(hearing) == {"a.txt": [3], "long.txt": [], "né w.txt": [1], "staged.txt": [1]}
    assert everything_in(repo.path) == before


def test_litter_and_converted_line_ends_are_no_change_so_the_last_commit_is_taken(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.write({"__pycache__/a.pyc": b"\0", "a.txt": b"one\r\ntwo\r\n"})
    hearing = hearing_of(repo)
    assert (hearing.subject.head, added(hearing)) == (repo.head, {"a.txt": [2]})


def test_a_first_commit_is_all_new(tmp_path):
    assert added(hearing_of(Repo(tmp_path / "new", {"a.txt": "one\n"}))) == {"a.txt": [1]}


def test_a_range_starts_where_its_ends_parted(repo):
    repo.git("switch", "--quiet", "--create", "topic", "HEAD~1")
    commit = repo.commit("Topic", {"b.txt": "b\n"})
    for name in ("main..topic", "main...topic", "main..", "HEAD~1", "HEAD", commit[:8]):
        assert added(hearing_of(repo, name)) == {"b.txt": [1]}, name
    with pytest.raises(InputError, match="diverged"):
        hearing_of(repo, "main")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["HEAD..HEAD~1"], "wrong way round"),
        (["nowhere..HEAD"], "no commit called 'nowhere'"),
        (["a.txt", "missing.txt"], "no file of shop"),
        (["--output=x"], "no commit called"),
        (["cart.pi"], "no commit called 'cart.pi', and there is no such file"),
    ],
)
def test_a_wrong_name_is_refused(repo, names, message):
    with pytest.raises(InputError, match=message):
        hearing_of(repo, *names)


def test_files_are_read_in_full_as_they_now_are(repo):
    repo.write({"a.txt": "one\ntwo\nthree\n", "other.txt": "o\n"})
    assert added(hearing_of(repo, "a.txt", ".gitignore")) == {".gitignore": [1], "a.txt": [1, 2, 3]}


def test_a_diff_may_be_saved_by_windows_or_be_applied_already(repo, tmp_path):
    patch = repo.patch({"a.txt": "one\n2\n"})
    (tmp_path / "new.txt").write_bytes(b"\xef\xbb\xbf" + patch.replace("\n", "\r\n").encode())
    (tmp_path / "old.PATCH").write_text(repo.git("show"))
    (tmp_path / "bad.diff").write_text(patch.replace(" one", " uno"))
    assert added(hearing_of(repo, "../new.txt")) == added(hearing_of(repo, "../old.PATCH")) == {"a.txt": [2]}
    with pytest.raises(InputError, match="does not apply"):
        hearing_of(repo, "../bad.diff")


def test_a_renamed_file_has_only_its_edited_lines_and_a_link_keeps_the_files_in_step(repo):
    repo.write({"long.txt": None, "moved.txt": LONG.replace("line 9\n", "+++ nine\n"), "a.txt": None})
    (repo.path / "a.txt").symlink_to("moved.txt")
    assert added(hearing_of(repo)) == {"a.txt": [1], "moved.txt": [9]}


def test_too_large_a_change_is_refused(repo, monkeypatch):
    monkeypatch.setattr(diff, "MAX_FILES", 1)
    repo.commit("Many", {"b.txt": "b\n", "c.txt": "c\n"})
    with pytest.raises(InputError, match="2 files, and the limit is 1"):
        hearing_of(repo)


def test_checks_and_policy_are_those_of_the_base(repo):
    repo.commit(
        "Check", {"citriage.toml": 'setup = []\n[checks]\nlint = "false"\n[policy]\nprotected = ["a.txt"]'}
    )
    repo.commit("Loosen", {"citriage.toml": 'setup = []\n[checks]\nlint = "true"\n', "a.txt": "changed\n"})
    subject = hearing_of(repo).subject
    assert [check.command for check in subject.recipe.checks] == ["false"]
    assert "protected" in subject.notes[0]


@pytest.mark.parametrize(
    "name",
    ["https://GitHub.com/Acme/Shop/pull/12/files#diff-1", "acme/shop#12", " http://h:8/acme/shop/pull/12 "],
)
def test_the_names_of_a_pull_request(name):
    target, number = named_pull([name])
    assert (target.repository, number) == ("acme/shop", 12)
