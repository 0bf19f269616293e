import pytest
from hypothesis import given
from hypothesis import strategies as st

from citriage.repairs.hunks import hunks_of, reverse, with_copies
from citriage.repairs.splicing import by_line, by_paragraph, is_cosmetic, lines, splices, transplant
from citriage.workspace.repository import Repository
from support.repos import Repo

TEXTS = st.lists(st.sampled_from([b"a\n", b"b\n", b"c c\r\n", b"\n", b"\xff\n"]), max_size=12)
BODY = "".join(f"line {number}\n" for number in range(20))


@given(TEXTS, TEXTS, st.sampled_from([by_line, by_paragraph]))
def test_splices_turn_one_text_into_the_other_however_they_are_cut(old, new, cut):
    for splice in reversed([part for whole in splices(old, new) for part in cut(whole, old)]):
        old = splice.on(old)
    assert old == new


@given(st.integers(0, 9), st.sets(st.integers(0, 9)))
def test_an_edit_lands_on_its_line_whatever_happened_to_the_others(edited, rewritten):
    then = [b"line%d = old\n" % number for number in range(10)]
    now = [b"new\nlines\n" if number in rewritten - {edited} else line for number, line in enumerate(then)]
    wanted = b"".join(now).replace(b"line%d = old" % edited, b"line%d = right" % edited)
    [splice] = splices(then, [*then[:edited], b"line%d = right\n" % edited, *then[edited + 1 :]])
    now = lines(b"".join(now))
    assert b"".join(transplant(splice, then, now).on(now)) == wanted


@pytest.mark.parametrize(
    ("start", "culprit", "later", "reversed_"),
    [
        pytest.param(
            {"a.py": b"\xef\xbb\xbfx = 1\r\ny = 2"},
            {"a.py": b"\xef\xbb\xbfx = 1\r\ny = 3"},
            {"a.py": b"\xef\xbb\xbfx = 0\r\ny = 3"},
            {"a.py": b"\xef\xbb\xbfx = 0\r\ny = 2"},
            id="BOM, CRLF, and the next line changed",
        ),
        pytest.param(
            {"a.js": b"f('x' + 1)\n"},
            {"a.js": b"f('x' - 1)\n"},
            {"a.js": b'f(\n  "x" - 1,\n);\n'},
            {"a.js": b'f(\n  "x" + 1,\n);\n'},
            id="formatted since",
        ),
        pytest.param(
            {"a.py": f"{BODY}right()\n".encode()},
            {"a.py": f"{BODY}wrong()\n".encode()},
            {"a.py": BODY.encode(), "b.py": b"import a\nwrong()\n"},
            {"a.py": BODY.encode(), "b.py": b"import a\nright()\n"},
            id="moved to another file",
        ),
        pytest.param(
            {"a.py": f"{BODY}if n in (1, 2):\n".encode()},
            {"a.py": f"{BODY}if n in (1,):\n".encode()},
            {"a.py": b"from b import *\n", "b.py": f"import c\n{BODY}if size in (1,):\n".encode()},
            {"a.py": b"from b import *\n", "b.py": f"import c\n{BODY}if size in (1, 2):\n".encode()},
            id="edited and moved, with a stub left",
        ),
        pytest.param(
            {"a.py": b"def f():\n  return 1\n"},
            {"a.py": b"def f():\n  return 2\n"},
            {"b.py": b"class B:\n  def f():\n    return 2\n"},
            {"a.py": b"def f():\n  return 1\n", "b.py": b"class B:\n  def f():\n    return 1\n"},
            id="copied and indented",
        ),
        pytest.param(
            {"a.py": f"{BODY}first()\ncheck()\nlast()\n".encode()},
            {"a.py": f"{BODY}first()\nlast()\n".encode()},
            {"a.py": b"import b\n", "b.py": b"other()\nfirst()\nlast()\n"},
            {"a.py": b"import b\n", "b.py": b"other()\nfirst()\ncheck()\nlast()\n"},
            id="a deletion, in code that was moved",
        ),
        pytest.param(
            {"a.py": b"def f():\n  return 1\n", "b.py": b"def f():\n  return 2\n"},
            {"a.py": b"def f():\n  return 2\n"},
            {"b.py": b"def f():\n  return 2\nmore()\n"},
            {"a.py": b"def f():\n  return 1\n", "b.py": b"def f():\n  return 2\nmore()\n"},
            id="a likeness that was always there",
        ),
        pytest.param(
            {"a.py": b"x = 1\n"},
            {"a.py": b"x = 2\n"},
            {"a.py": b"x = 3\n"},
            {"a.py": b"x = 1\n"},
            id="rewritten",
        ),
        pytest.param({"a.py": b"x = 1\n"}, {"a.py": b""}, {}, {"a.py": b"x = 1\n"}, id="emptied"),
        pytest.param(
            {"a.py": b"x\n"}, {"a.py": None, "b.py": b"y\n"}, {}, {"a.py": b"x\n"}, id="deleted and added"
        ),
        pytest.param(
            {"a.py": BODY.encode()},
            {"a.py": None, "b.py": f"{BODY}wrong\n".encode()},
            {"b.py": f"later\n{BODY}wrong\n".encode()},
            {"a.py": f"later\n{BODY}".encode()},
            id="renamed by the culprit",
        ),
        pytest.param({"a.bin": b"\0\1"}, {"a.bin": b"\0\2"}, {}, {"a.bin": b"\0\1"}, id="binary"),
        pytest.param({"ü b.py": b"1\n"}, {"ü b.py": b"2\n"}, {}, {"ü b.py": b"1\n"}, id="odd name"),
        pytest.param(
            {"a.py": b"1\n"},
            {"test_a.py": b"1\n", "package.json": b"{}"},
            {},
            {"a.py": b"1\n", "test_a.py": b"1\n", "package.json": b"{}"},
            id="tests and manifests stay",
        ),
    ],
)
def test_a_commit_is_reversed_on_later_code(tmp_path, start, culprit, later, reversed_):
    repo = Repo(tmp_path / "repo", start)
    commit, head = repo.commit("Culprit", culprit), repo.commit("Later", later)
    repository = Repository.open(repo.path)
    hunks = with_copies(repository, hunks_of(repository, commit, by_paragraph), commit, head)
    result = reverse(repository, hunks, head)
    assert repository.read_many(result, repository.files(result)) == reversed_


@pytest.mark.parametrize("harm", [lambda script: script.chmod(0o644), lambda script: script.unlink()])
def test_a_script_gets_its_mode_back(tmp_path, harm):
    repo = Repo(tmp_path / "repo", {"run.sh": "true\n"})
    (repo.path / "run.sh").chmod(0o755)
    sound = repo.commit("Make it run")
    harm(repo.path / "run.sh")
    commit = repo.commit("Culprit")
    repository = Repository.open(repo.path)
    assert not repository.changes(sound, reverse(repository, hunks_of(repository, commit, by_line), commit))


@pytest.mark.parametrize(("new", "expected"), [(b'f(\n  "x",\n  1,\n)\n', True), (b"f('x', -1)\n", False)])
def test_a_formatters_hunk_is_told_from_an_edit(new, expected):
    old = [b"f('x', 1)\n"]
    assert is_cosmetic(*splices(old, lines(new)), old) is expected
