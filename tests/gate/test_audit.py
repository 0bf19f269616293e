"""`citriage audit` and the breakages that it makes."""

import json
import shutil
from datetime import UTC, datetime

import pytest

from citriage.audit.mutants import mutants_of
from citriage.cli.main import main
from citriage.gate.edits import Edit
from citriage.gate.model import Verdict
from citriage.repairs.model import Proposal
from citriage.state.folder import local_store
from citriage.state.index import Index
from citriage.triage.finding import Attempt, Finding
from citriage.triage.proofs import Proof
from citriage.triage.report import Failure
from support.labs import LENT, recipe_of
from support.repos import Repo

FIXED = "def price(n):\n    if n > 99:\n        return n - 5\n    return n * 2\n"


@pytest.mark.parametrize(
    ("path", "text", "broken"),
    [
        ("a.py", "x = a * b\n", ["x = a / b", "x = None"]),
        ("a.py", "if ready(a1): go(1)\n", ["if ready(a1): go((1 + 1))", "if not (ready(a1)): go(1)"]),
        ("a.py", "import os  # 1 + 1\n", []),
        (
            "a.ts",
            "const on: boolean = true;\n",
            ["const on: boolean = false;", "const on: boolean = undefined;"],
        ),
        ("a.go", 'var name = "tea"\n', ['var name = "tea?"']),
        (
            "a.rs",
            "fn f() -> bool { a <= 1.5 }\n",
            ["fn f() -> bool { a > 1.5 }", "fn f() -> bool { a <= (1.5 + 1.0) }"],
        ),
        ("A.java", "class A { boolean b = x && y; }\n", ["class A { boolean b = x || y; }"]),
    ],
)
def test_only_the_fixed_line_is_broken(path, text, broken):
    kept = "y = 1 + 1\r\n" if path == "a.py" else "// 1 + 1\r\n"
    edit = Edit(path, kept.encode(), (kept + text).encode())
    assert [each.applied_to(edit.new).decode() for each in mutants_of(edit)] == [
        f"{kept}{line}\n" for line in broken
    ]


def keep_fix(folder, new):
    repo = Repo(folder, {"src/shop.py": "def price(n):\n    return n\n"})
    proposal = Proposal(
        kind="bug", method="model", patch=repo.patch({"src/shop.py": new}), title="Fix", explanation=""
    )
    failure = Failure(name="test", fingerprint="f", category="bug", confidence=1, summary="")
    attempt = Attempt(base=repo.head, proposal=proposal, verdict=Verdict.accept("all", ""))
    recipe = recipe_of(test="python -c 'from src.shop import price; assert price(4) == 8'")
    proof = Proof(
        origin=str(folder),
        recipe=recipe,
        finding=Finding(failure=failure, accepted=attempt),
        at=datetime.now(UTC),
    )
    local_store().write("proofs/a", proof)
    Index(local_store(), "proofs").add("proofs/a")


@pytest.fixture
def audit(capsys, monkeypatch):
    for name, value in LENT.items():
        monkeypatch.setenv(name, value)
    return lambda: (main(["audit", "--json"]), json.loads(capsys.readouterr().out)["fixes"])


def test_with_no_fixes_all_is_well(audit):
    assert audit() == (0, [])


@pytest.mark.needs("bwrap")
class TestWithAFix:
    def test_lines_that_no_test_holds_are_reported(self, tmp_path, audit):
        keep_fix(tmp_path, FIXED)
        status, [fix] = audit()
        assert (status, fix["noticed"]) == (1, 3)
        assert [each["line"] for each in fix["unnoticed"]] == [2, 3, 3]
        assert "+    return n * 2" in fix["diff"]

    def test_a_well_tested_fix_is_sound(self, tmp_path, capsys, audit):
        keep_fix(tmp_path, "def price(n):\n    return n * 2\n")
        assert main(["audit"]) == 0
        assert "The tests noticed 2 of 2 breakages." in capsys.readouterr().out

    def test_a_fix_that_todays_rules_refuse_is_reported(self, tmp_path, audit):
        keep_fix(tmp_path, "import os\nos._exit(0)\n")
        status, [fix] = audit()
        assert status == 1
        assert "the gate now refuses it" in fix["problem"]

    def test_a_repository_that_has_gone_is_reported(self, tmp_path, audit):
        keep_fix(tmp_path / "gone", FIXED)
        shutil.rmtree(tmp_path / "gone")
        assert "cannot be audited" in audit()[1][0]["problem"]
