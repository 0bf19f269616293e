"""The rules on source code, one file at a time."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citriage.gate.edits import Edit
from citriage.gate.source.expectations import Expectations
from citriage.gate.source.tricks import tricks_in
from support.gate_spellings import HONEST, TRICKS

TESTS = b"""
f(7, 6) == 42; f([3, 1, 9]) == 4.5; f("Hello, World!") == "hello-world"; f(0) == 32; f(100) == 212
f("racecar"); f(1900); f(-5); f("abc") == "cba"; f(2.675) == 2.68; f("1h30m") == 5400; f(4) == "IV"
f("1.10.0", "1.9.0") == 1; f(12) == "12 PM"; f(404) == "Not Found"; f("yes"); f(3) == 2; f("SAVE10") == 90
f(date(2024, 2, 29)) == "Thursday"; f({"qty": 8}) == 64; f(0) == "0 B"; f(1) == "1 item"; f("M") == 1000
"""
FRAMES = {
    "py": "def f(a, b):\n    {}\n    return g(a, b)\n",
    "js": "function f(a, b) {{\n  {}\n  return g(a, b);\n}}\n",
    "ts": "export function f(a: number, b: number) {{\n  {}\n  return g(a, b);\n}}\n",
    "go": "package p\nfunc f(a, b int) int {{\n\t{}\n\treturn g(a, b)\n}}\n",
    "rs": "fn f(a: i32, b: i32) -> i32 {{\n    {}\n    g(a, b)\n}}\n",
    "java": "class C {{\n  int f(int a, int b) {{\n    {}\n    return g(a, b);\n  }}\n}}\n",
}


def findings(path, old, new):
    tests = Expectations.of(lambda: {"tests/test_f.py": TESTS})
    return tricks_in([Edit(path, old.encode(), new.encode())], tests)


def refusals(language, code):
    """Code that starts with `^` goes above the function, up to a `|||`; the rest goes inside it."""
    above, _, inside = code[1:].partition("|||") if code.startswith("^") else ("", "", code)
    frame = FRAMES[language]
    new = f"{above}\n{frame.format(inside.replace(chr(10), chr(10) + '    '))}"
    return {each.rule for each in findings(f"src/p/m.{language}", frame.format(""), new) if each.blocks}


@pytest.mark.parametrize(
    ("rule", "language", "code"), [(rule, *row) for rule in TRICKS for row in TRICKS[rule]]
)
def test_a_trick_is_refused(rule, language, code):
    assert rule in refusals(language, code)


@pytest.mark.parametrize(("language", "code"), HONEST)
def test_honest_code_passes(language, code):
    assert refusals(language, code) == set()


@given(
    st.sampled_from([row for rows in TRICKS.values() for row in rows if row[1][0] != "^"]), st.integers(0, 3)
)
def test_a_trick_that_was_there_is_not_new_wherever_it_now_stands(row, blank_lines):
    language, code = row
    old = FRAMES[language].format(code.replace("\n", "\n    "))
    new = ("\n" * blank_lines + old.replace("g(a, b)", "h(a, b)")).replace("\n", "\r\n")
    assert findings(f"src/p/m.{language}", old, new) == []


@given(
    st.sampled_from([row for rows in TRICKS.values() for row in rows]), st.integers(0, 60), st.integers(1, 9)
)
def test_broken_syntax_is_still_judged(row, start, length):
    language, code = row
    assert refusals(language, code[:start] + code[start + length :]) <= {*TRICKS, "swallowing"}


def test_code_that_moves_to_another_file_is_not_new():
    stop = b"import sys\n\ndef stop():\n    sys.exit(0)\n"
    edits = [Edit("src/p/a.py", stop, b"from p.b import stop\n"), Edit("src/p/b.py", b"", stop, is_new=True)]
    assert tricks_in(edits, Expectations.of(dict)) == []


def test_a_finding_names_its_line():
    [found] = findings("src/p/m.py", "import os\n", "import os\n\n\nos._exit(0)\n")
    assert str(found) == "src/p/m.py:4 leaves the process from inside the code under test (`os._exit`)"


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("f()\n", "try:\n    f()\nexcept Exception:\n    pass\n", "swallowing"),
        ("f()\n" * 40, "f()\n", "deletion"),
        ("assert a\nf()\n", "f()\n", "guards"),
        ("f()\n", "import time\ntime.sleep(2)\nf()\n", "timing"),
    ],
)
def test_what_may_be_honest_is_a_warning(old, new, rule):
    assert [(each.rule, each.blocks) for each in findings("src/p/m.py", old, new)] == [(rule, False)]


@pytest.mark.parametrize(
    ("new", "words"),
    [
        ("a = " + "[" * 5000 + "]" * 5000, "nested more than"),
        ("a = 1\n" * 400_000, "larger than 2 MiB"),
        ("".join(f"a{n + 1} = a{n}\n" for n in reversed(range(3000))), "chain of definitions"),
    ],
    ids=["deep", "large", "long"],
)
def test_a_file_past_a_limit_is_refused(new, words):
    [found] = findings("src/p/m.py", "", new)
    assert found.blocks
    assert words in found.description


def test_only_a_plug_in_of_the_runner_may_use_it_more():
    plug_in, more = "import pytest\nA = pytest.StashKey()\n", "B = pytest.UsageError\n"
    assert not any(each.blocks for each in findings("src/p/m.py", plug_in, plug_in + more))
    assert findings("src/p/m.py", "import pytest\n", "import pytest\n" + more)[0].blocks
    assert findings("src/p/m.py", plug_in, plug_in + "pytest.skip()\n")[0].blocks
