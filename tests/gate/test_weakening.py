"""Tests inside source files, and changes that make tests prove less."""

import pytest

from citriage.gate.edits import Edit
from citriage.gate.inspection import find_changed_tests, find_tricks, find_weakened_tests
from citriage.gate.weakening import embedded_test_changes, weakened_tests
from citriage.workspace.repository import Repository
from support.repos import Repo

PYTHON = "def test_sum():\n    assert add(2, 3) == 5\n    assert add(0, 0) == 0\n"
JEST = 'describe("sum", () => {\n  it("adds", () => {\n    expect(add(2, 3)).toBe(5);\n  });\n});\n'
GO = "package p\nfunc TestSum(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Fatal()\n\t}\n}\n"
RUST = "fn add() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn sum() {\n        assert_eq!(add(), 5);\n    }\n}\n"
JAVA = "class ATest {\n  @Test\n  void sums() {\n    assertEquals(5, add(2, 3));\n  }\n}\n"


def edit(path, text, old, new):
    assert old in text
    return Edit(path, text.encode(), text.replace(old, new).encode())


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("src/a.py", "def add(): ...\n" + PYTHON),
        ("src/a.py", 'def add():\n    """>>> add()\n    5\n    """\n'),
        ("src/a.py", "def add(): ...\nclass Sum(unittest.TestCase):\n    WANTED = 5\n"),
        ("src/a.py", 'def add(): ...\nif __name__ == "__main__":\n    assert add() == 5\n'),
        ("src/a.js", "function add() {}\n" + JEST),
        ("src/a.ts", "function add() {}\nif (import.meta.vitest) {\n  check(5);\n}\n"),
        ("src/a.rs", RUST),
        ("src/a.rs", "/// ```\n/// assert_eq!(a::add(), 5);\n/// ```\nfn add() {}\n"),
        ("src/a.rs", "fn add() {}\n#[tokio::test]\nasync fn sums() { check(5) }\n"),
        ("src/README.md", "Use it so: def add\n\n>>> add()\n5\n"),
    ],
)
def test_a_test_in_a_source_file_is_told_from_the_code_around_it(path, text):
    assert [*embedded_test_changes(edit(path, text, "5", "6"))]
    name = next(each for each in ("def add", "function add", "fn add") if each in text)
    assert not [*embedded_test_changes(edit(path, text, name, f"{name}_up"))]


@pytest.mark.parametrize(
    ("change", "line", "words", "blocks"),
    [
        (edit("tests/test_a.py", PYTHON, PYTHON, ""), 1, "removes the test `test_sum`", True),
        (edit("tests/test_a.py", PYTHON, "def", "@pytest.mark.skip\ndef"), 1, "skips", True),
        (edit("tests/test_a.py", PYTHON, "    assert add(0, 0) == 0\n", ""), 1, "1 of its 2", True),
        (edit("tests/test_a.py", PYTHON, "():\n", "():\n    return\n"), 1, "0 of its 2", True),
        (edit("tests/test_a.py", PYTHON, "add(0, 0) == 0", "True"), 3, "cannot fail", True),
        (edit("tests/test_a.py", PYTHON, "== 5", "is not None"), 2, "vague", True),
        (edit("tests/test_a.py", PYTHON, "== 5", "== 6"), 2, "changes what", False),
        (edit("a.test.js", JEST, "it(", "it.only("), 2, "leaves out the rest", True),
        (edit("a.test.js", JEST, "toBe(5)", "toBeDefined()"), 3, "vague", True),
        (edit("a_test.go", GO, "t.Fatal", "t.Log"), 2, "0 of its 1", True),
        (edit("src/a.rs", RUST, "#[test]", "#[test]\n#[ignore]"), 5, "skips", True),
        (edit("src/test/ATest.java", JAVA, "assertEquals(5, ", "print("), 2, "0 of its 1", True),
        (
            edit(".github/workflows/ci.yml", "run: pytest\n", "pytest", "pytest || true"),
            1,
            "lets a check pass",
            True,
        ),
    ],
)
def test_a_weakened_test_is_found_with_its_line(change, line, words, blocks):
    [found] = weakened_tests([change])
    assert (found.file, found.line, found.blocks) == (change.path, line, blocks)
    assert words in found.description


def test_a_test_may_grow_move_or_be_renamed():
    assert (
        weakened_tests([edit("tests/test_a.py", PYTHON, "== 5\n", "== 5\n    assert add(1, 1) == 2\n")]) == []
    )
    assert weakened_tests([edit("tests/test_a.py", PYTHON, "test_sum", "test_adding")]) == []
    moved = Edit("tests/test_b.py", b"", PYTHON.encode(), is_new=True)
    assert weakened_tests([edit("tests/test_a.py", PYTHON, PYTHON, ""), moved]) == []


def test_a_range_of_commits_is_inspected(tmp_path):
    repo = Repo(tmp_path, {"tests/test_a.py": PYTHON, "src/a.rs": RUST})
    base = repo.head
    added = repo.commit(
        "Add tests", {"tests/test_b.py": PYTHON, "src/a.rs": RUST + "#[test]\nfn more() {}\n"}
    )
    cheated = repo.commit("Cheat", {"tests/test_a.py": "", "src/a.py": "import os\nos._exit(0)\n"})
    repository = Repository.open(repo.path)
    assert find_changed_tests(repository, base, added) == []
    assert [each.file for each in find_changed_tests(repository, base, cheated)] == ["tests/test_a.py"]
    assert [each.file for each in find_weakened_tests(repository, added, cheated)] == ["tests/test_a.py"]
    assert [(each.file, each.line) for each in find_tricks(repository, base, cheated)] == [("src/a.py", 2)]
