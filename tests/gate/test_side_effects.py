"""What a patch caused, against what it uncovered, in checks that stay red."""

import pytest

from citriage.checks.model import CaseResult, CheckResult, CheckRun, Target
from citriage.gate.edits import Edit
from citriage.gate.judge import judge
from citriage.gate.policy import Policy
from citriage.gate.side_effects import side_effects, spared_by
from support.labs import open_lab, recipe_of
from support.prices import SOURCE, UNITTEST, Shop

EDIT = Edit("app/src/a.py", b"import kept\nold = gone()\nend = 1\n", b"import kept\nnew = 2\nend = 1\n")
FIRST = "src/z.py:9: error: the first"


def printing(output):
    result = CheckResult(name="lint", exit_code=bool(output), output=output, seconds=0)
    return CheckRun(commit="", results=(result,))


def failing(**case):
    result = printing("").results[0].but(tests={"t": CaseResult(outcome="failed", **case)})
    return CheckRun(commit="", results=(result,))


@pytest.mark.parametrize(
    ("after", "caused"),
    [
        ("src/a.py:2: error: Incompatible types", True),
        ("/ci/work/app/src/a.py(2,7): error TS2322: no", True),
        ("[ERROR] /ci/work/app/src/a.py:[2,7] bad operand", True),
        ("error[E0308]: mismatched types\n --> src/a.py:2:1", True),
        ("/ci/work/app/src/a.py\n  2:1  error  Unexpected var", True),
        ('src/b.py:7: error: Module "a" has no attribute "old"', True),
        ("./b.go:7:2: undefined: a.old", True),
        ("F401 `gone` imported but unused\n --> src/a.py:1:1", True),
        (f"{FIRST}\nsrc/b.py:7: error: one more", True),
        ("src/a.py:3: error: on a line that it left alone", False),
        ("other/a.py:2: error: in a namesake", False),
        ('src/b.py:7: error: Name "kept" is not defined', False),
        ("src/z.py:12: error: the first", False),
        (f"{FIRST}\nsrc/a.py:2: warning: only advice", False),
    ],
)
def test_a_new_complaint_is_the_patchs_if_it_points_at_it(after, caused):
    assert bool(list(side_effects(printing(FIRST), printing(after), [EDIT]))) is caused


@pytest.mark.parametrize(
    ("case", "caused"),
    [
        ({"origin": "app/src/a.py: new = 2", "message": "TypeError: no"}, True),
        ({"origin": "b.py: from a import old", "message": "ImportError: cannot import name 'old'"}, True),
        (
            {"origin": "t.py: import a", "message": 'File "/ci/work/app/src/a.py", line 2', "group": True},
            True,
        ),
        ({"origin": "b.py: x", "message": "app/src/a.py:2: in <module>\nb.py:1: in f", "group": True}, False),
        ({"origin": "app/src/a.py: end = 1", "message": "KeyError: 'new'"}, False),
    ],
)
def test_a_test_that_could_not_run_before_fails_by_the_patch_or_by_itself(case, caused):
    assert bool(list(side_effects(printing(FIRST), failing(**case), [EDIT]))) is caused


@pytest.mark.parametrize(
    ("after", "control", "caused"),
    [("another error", "", True), ("another error", "another error", False), ("an error", "", False)],
)
def test_a_new_failure_that_the_revert_lacks_is_the_patchs(after, control, caused):
    assert bool(list(spared_by(printing(control), printing("an error"), printing(after)))) is caused


@pytest.mark.needs("bwrap")
@pytest.mark.parametrize("first_line", ["from operator import nothing", "import sys"])
def test_the_gate_refuses_a_fix_that_trades_its_error_for_another(tmp_path, first_line):
    shop = Shop(tmp_path / "shop")
    base = shop.replace(SOURCE, "def total", "import os\n\n\ndef total").commit("Import")
    used = "\nnothing()" if "nothing" in first_line else ""
    patched = shop.replace(SOURCE, "import os", first_line + used).commit("Fix")
    with open_lab(shop, recipe_of(all=f"ruff check --select F src && {UNITTEST}")) as lab:
        verdict = judge(lab, Policy(), base, patched, "bug", targets=[Target(check="all")])
    assert (verdict.verdict, verdict.checks[-1].name) == ("fail", "green after")
