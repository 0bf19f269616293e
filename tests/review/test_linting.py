import pytest

from citriage.review.diagnostics import Places, read_diagnostics
from citriage.review.linting import lint
from support.labs import open_lab, recipe_of
from support.repos import Repo
from support.reviews import hearing_of, report_of

FILES = ["src/a.py", "web/src/b.ts", "src/lib.rs", "pkg/c.go", "src/main/java/D.java", "my docs/e.py"]
RUFF = "ruff check --isolated --no-cache --select F ."
OLD = "import os\n\n\ndef total(prices):\n    return sum(prices)\n"


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("src/a.py:3:1: F401 unused", ("src/a.py", 3, "F401 unused", False)),
        (
            "\x1b[1m./src/a.py\x1b[0m:3: error: Bad  [arg-type]\r\nsrc/a.py:3: note: See",
            ("src/a.py", 3, "error: Bad [arg-type]", False),
        ),
        (
            "F821 Undefined name `x`\n --> src/a.py:3:5\n  |\n3 | x\n",
            ("src/a.py", 3, "F821 Undefined name `x`", False),
        ),
        ("  /tree/src/a.py:3:5 - error: Bad", ("src/a.py", 3, "error: Bad", False)),
        (
            "::error title=Ruff (F401),file=/tree/src/a.py,line=3,col=1,endLine=4::Unused",
            ("src/a.py", 3, "Unused", False),
        ),
        ("my docs/e.py:3:1: E1 bad", ("my docs/e.py", 3, "E1 bad", False)),
        ("src/b.ts(3,7): error TS2322: Bad", ("web/src/b.ts", 3, "error TS2322: Bad", False)),
        (
            "\n/tree/web/src/b.ts\n  3:7  warning  Unused  no-vars\n",
            ("web/src/b.ts", 3, "Unused no-vars", True),
        ),
        (
            "warning: unused `x`\n --> src/lib.rs:3:9\nnote: here\n --> src/lib.rs:1:1",
            ("src/lib.rs", 3, "warning: unused `x`", True),
        ),
        ("# shop/pkg\nvet: pkg/c.go:3:2: undefined: x", ("pkg/c.go", 3, "undefined: x", False)),
        (
            "[ERROR] /tree/src/main/java/D.java:[3,9] no symbol",
            ("src/main/java/D.java", 3, "no symbol", False),
        ),
        ("Would reformat: src/a.py", ("src/a.py", 0, "Would reformat: src/a.py", False)),
        ("/usr/lib/a.py:3: Warning\n../a.py:1: x", None),
    ],
)
def test_each_form_of_diagnostic(output, expected):
    assert read_diagnostics(output, Places(FILES, "/tree", ".")) == ([expected] if expected else [])


def linted(tmp_path, before, after, **checks):
    repo = Repo(tmp_path / "shop", before)
    repo.commit("Change", after)
    with open_lab(repo, recipe_of(**checks)) as lab:
        hearing = hearing_of(repo, lab=lab)
        return report_of(hearing, *lint(hearing))


@pytest.mark.needs("bwrap")
class TestInTheSandbox:
    def test_only_changed_lines_are_reported_and_tests_are_not_run(self, tmp_path):
        change = {"a.py": OLD.replace("sum(prices)", "sum(prizes)")}
        report = linted(tmp_path, {"a.py": OLD}, change, unit="pytest", static=RUFF)
        assert [(each.place, each.description[:4]) for each in report.findings] == [("a.py:5", "F821")]
        assert ([each.name for each in report.reviewers], report.verdict) == (["check static"], "fix first")

    def test_old_faults_do_not_hold_a_clean_change_back(self, tmp_path):
        report = linted(tmp_path, {"a.py": OLD}, {"a.py": f"# Totals.\n{OLD}"}, lint=RUFF)
        assert (report.findings, report.verdict) == ((), "ship")

    def test_a_fault_that_the_change_causes_elsewhere_is_told_at_the_change(self, tmp_path):
        before = {"a.py": OLD.replace("sum(prices)", "os.sep"), "b.py": OLD}
        (finding,) = linted(tmp_path, before, {"a.py": OLD}, lint=RUFF).findings
        assert finding.place == "a.py:5"
        assert "a.py:1: F401" in finding.description
        assert "b.py" not in finding.description

    @pytest.mark.parametrize("command", ["no-such-linter", "python -m no_such_linter"])
    def test_a_linter_that_cannot_run_never_yields_ship(self, tmp_path, command):
        report = linted(tmp_path, {"a.py": OLD}, {"b.py": "b = 1\n"}, lint=command)
        assert (report.findings, len(report.failures), report.verdict) == ((), 1, "fix first")
