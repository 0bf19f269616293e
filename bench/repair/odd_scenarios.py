"""Failures that are no plain assertion, and culprits that are no plain edit of code."""

import subprocess

from bench.repair.compiled_scenarios import LIBRARY
from bench.repair.project import Project
from bench.repair.python_projects import (
    INFLECTION,
    INFLECTION_TESTS,
    ITERTOOLZ,
    WRONG_DASHES,
    WRONG_ORDINAL,
    inflection,
    toolz,
)
from bench.repair.scenario import Expect, scenario

DIGITS = """\
def digits(number: int) -> int:
    count = 0
    while number > 0:
        number //= 10
        count += 1
    return count"""


def with_digits(shop) -> Project:
    project = inflection(shop).append(INFLECTION, DIGITS)
    project.append(INFLECTION_TESTS, "def test_digits():\n    assert inflection.digits(123) == 3")
    project.commit("Count digits")
    return project


@scenario("python", "uv")
def infinite_loop(shop):
    project = with_digits(shop)
    culprit = project.bug(INFLECTION, "while number > 0", "while number >= 0")
    verify = project.script.replace(".venv/bin/pytest", "timeout 20 .venv/bin/pytest")
    return project.case(Expect("bug", culprit=culprit), verify=verify)


@scenario("python", "uv")
def crash_of_the_interpreter(shop):
    project = with_digits(shop)
    culprit = project.bug(
        INFLECTION, "    count = 0\n", "    import ctypes\n\n    count = len(ctypes.string_at(0))\n"
    )
    return project.case(Expect("bug", culprit=culprit))


@scenario("python", "uv")
def second_bug_behind_exitfirst(shop):
    project = inflection(shop, ".venv/bin/pytest -q -x")
    culprits = project.bug(*WRONG_ORDINAL), project.bug(*WRONG_DASHES)
    return project.case(*(Expect("bug", culprit=culprit) for culprit in culprits))


@scenario("python", "uv")
def broken_mended_and_broken_again(shop):
    project, (path, right, wrong) = inflection(shop), WRONG_DASHES
    project.bug(path, right, wrong)
    project.replace(path, wrong, right).commit("Mend the dashes")
    culprit = project.replace(path, right, wrong).commit("Bring the shortcut back")
    project.work(9)
    return project.case(Expect("bug", culprit=culprit))


@scenario("python", "uv")
def bug_inside_a_reformatting(shop):
    project = toolz(shop)
    project.work(2)
    project.replace(ITERTOOLZ, "return seq[-n:]", "return seq[n:]")
    narrow = ["--line-length=40", "--no-cache", "--quiet", "--exclude=tests"]
    subprocess.run(["uv", "tool", "run", "ruff", "format", *narrow, "toolz"], cwd=project.path, check=True)
    culprit = project.commit("Format the code")
    project.work(2)
    return project.case(Expect("bug", culprit=culprit), keeps={ITERTOOLZ: '"remove",'})


@scenario("python", "uv")
def culprit_in_a_data_file(shop):
    test = """
        from inflection.words import IRREGULAR


        def test_oxen():
            assert IRREGULAR["ox"] == "oxen"
    """
    words = "inflection/irregular.json"
    files = {
        words: '{\n  "ox": "oxen",\n  "foot": "feet"\n}\n',
        "inflection/words.py": f'import json\n\nIRREGULAR = json.load(open("{words}"))\n',
        "test_words.py": test,
        "citriage.toml": '[policy]\nwritable = ["inflection/"]\n',  # with no `src/`, the default is code alone
    }
    project = inflection(shop, files=files)
    project.work(2)
    project.replace(words, '"oxen"', '"oxes"').replace(words, '"feet"', '"feet",\n  "tooth": "teeth"')
    culprit = project.commit("Add teeth")
    project.work(2)
    return project.case(Expect("bug", culprit=culprit), keeps={words: "teeth"})


@scenario("python", "uv")
def script_that_lost_its_mode(shop):
    test = """
        import subprocess


        def test_greeting():
            assert subprocess.check_output(["inflection/greet.py"]).startswith(b"hello")
    """
    script = "inflection/greet.py"
    project = inflection(
        shop, files={script: '#!/usr/bin/env python3\nprint("hello")\n', "test_greet.py": test}
    )
    (project.path / script).chmod(0o755)
    project.lock("true").work(2)
    (project.path / script).chmod(0o644)
    culprit = project.replace(script, "hello", "hello there").commit("Greet more warmly")
    project.work(2)
    return project.case(Expect("bug", culprit=culprit), keeps={script: "hello there"})


@scenario("python", "uv")
def bug_in_the_commit_of_a_harmless_bump(shop):
    project = inflection(shop, packages="-r requirements.txt", files={"requirements.txt": "pytest==8.3.4\n"})
    project.work(2)
    culprit = project.replace(*WRONG_ORDINAL).commit("Update", {"requirements.txt": "pytest==8.3.5\n"})
    project.work(2)
    return project.case(Expect("bug", culprit=culprit), keeps={"requirements.txt": "8.3.5"})


@scenario("python", "uv")
def test_that_expired_by_the_calendar(shop):
    test = "import datetime\n\n\ndef test_licence():\n    assert datetime.date.today().year < 2020\n"
    project = inflection(shop, files={"test_licence.py": test})
    green = project.work(2)
    project.work(3)
    expected = Expect("bug", "escalated", says="outside the code")
    return project.case(expected, status="needs_human", arguments=["--last-green", green])


@scenario("rust", "cargo")
def doctest_in_a_workspace(shop):
    def crate(name, needs=""):
        return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n{needs}'

    files = {
        "Cargo.toml": '[workspace]\nmembers = ["units", "disk"]\nresolver = "2"\n',
        "units/Cargo.toml": crate("units"),
        f"units/{LIBRARY}": "pub const KILO: u32 = 1000;\n",
        "disk/Cargo.toml": crate("disk", 'units = { path = "../units" }\n'),
        f"disk/{LIBRARY}": """
            /// ```
            /// assert_eq!(disk::bytes(2), 2000);
            /// ```
            pub fn bytes(kilos: u32) -> u32 {
                kilos * units::KILO
            }
        """,
    }
    project = Project(shop.folder / "disk", ["cargo test --workspace"], files, busy=["*/src/*.rs"])
    project.lock("cargo generate-lockfile --offline")
    culprit = project.bug(f"units/{LIBRARY}", "1000", "1024")
    project.replace(f"disk/{LIBRARY}", "/// ```\n/// assert", "/// In bytes.\n/// ```\n/// assert").commit(
        "Explain"
    )
    return project.case(Expect("bug", culprit=culprit))


@scenario("go", "go")
def panic_in_another_package(shop):
    test = 'package cart\n\nimport "testing"\n\n' + "\n".join(
        f"func Test{name}(t *testing.T) {{\n\tif Dearest([]int{{{prices}}}) != {dearest} {{\n\t\tt.Fail()\n\t}}\n}}\n"
        for name, prices, dearest in [("Empty", "", 0), ("Two", "1, 2", 2)]
    )
    files = {
        "go.mod": "module mod.example/shop\n\ngo 1.21\n",
        "lists/lists.go": "package lists\n\nfunc Last(all []int) int {\n"
        "\tif len(all) == 0 {\n\t\treturn 0\n\t}\n\treturn all[len(all)-1]\n}\n",
        "cart/cart.go": 'package cart\n\nimport "mod.example/shop/lists"\n\n'
        "func Dearest(sorted []int) int { return lists.Last(sorted) }\n",
        "cart/cart_test.go": test,
    }
    project = Project(shop.folder / "shop", ["go test ./..."], files, busy=["lists/lists.go", "cart/cart.go"])
    culprit = project.bug("lists/lists.go", "\tif len(all) == 0 {\n\t\treturn 0\n\t}\n", "")
    return project.case(Expect("bug", culprit=culprit))
