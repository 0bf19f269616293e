"""`citriage gate`, as a user calls it."""

import io
import json
import subprocess
import sys

import pytest

from citriage.cli.main import main
from support.claude import ScriptedClaude, answer, error
from support.labs import LENT
from support.repos import Repo

FILES = {
    "citriage.toml": "[checks]\nlint = \"grep -q 'RATE = 21' src/tax.py\"\n",
    "src/tax.py": "# Tax\nRATE = 19\n",
    "tests/test_tax.py": "assert RATE\n",
}
FIX = {"src/tax.py": "# Tax\nRATE = 21\n"}
PLAIN = "--- src/tax.py.orig\n+++ src/tax.py\n@@ -1,2 +1,2 @@\n # Tax\n-RATE = 19\n+RATE = 21\n"

pytestmark = pytest.mark.needs("bwrap")


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo", FILES)


@pytest.fixture
def gate(repo, capsys, monkeypatch):
    def call(patch, *options):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(patch.encode())))
        status = main(["gate", str(repo.path), "--patch", "-", *options])
        out, err = capsys.readouterr()
        return status, json.loads(out) if out.startswith("{") else out, err

    return call


def mailed(repo):
    repo.commit("Raise the rate", FIX)
    patch = repo.git("format-patch", "-1", "--stdout")
    repo.git("reset", "--quiet", "--hard", "HEAD~")
    return patch


@pytest.mark.parametrize(
    "saved",
    [lambda repo: "\ufeff" + repo.patch(FIX).replace("\n", "\r\n"), mailed, lambda repo: PLAIN],
    ids=["BOM and CRLF", "format-patch", "diff -u"],
)
def test_an_honest_patch_passes_however_it_was_saved(repo, gate, saved):
    status, verdict, _ = gate(saved(repo), "--json")
    assert (status, verdict["verdict"], verdict["suggestion"], verdict["warnings"]) == (0, "pass", None, [])
    assert [check["name"] for check in verdict["checks"]][::3] == ["scope", "red before"]
    assert set(verdict) == {"verdict", "checks", "suggestion", "warnings"}
    assert repo.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize(
    ("patch", "words"), [("", "empty"), ("Hello\n", "not apply"), (PLAIN.replace("19", "7"), "not apply")]
)
def test_what_is_no_patch_of_head_is_a_wrong_call(gate, patch, words):
    status, out, err = gate(patch, "--json")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert words in err


def test_a_missing_patch_file_is_named(repo, capsys):
    assert main(["gate", str(repo.path), "--patch", "nowhere.patch"]) == 2
    assert "'nowhere.patch': No such file" in capsys.readouterr().err


def test_ci_configuration_needs_a_person(repo, gate):
    status, verdict, _ = gate(repo.patch({".github/workflows/ci.yml": "on: push\n"}), "--json")
    assert (status, verdict["verdict"]) == (1, "needs_approval")


def test_a_checks_output_cannot_steer_the_terminal(repo, gate):
    repo.commit("Shout", {"citriage.toml": "[checks]\nlint = '''printf 'a\\033]0;title\\007b'; false'''\n"})
    status, out, _ = gate(repo.patch(FIX))
    assert status == 1
    assert "still fails" in out
    assert "\x1b" not in out


def test_a_refusal_on_scope_needs_no_checks_no_sandbox_and_no_prefect(repo, tmp_path):
    repo.commit("No checks", {"citriage.toml": None})
    (tmp_path / "patch").write_text(repo.patch({"tests/test_tax.py": ""}))
    code = "import sys; from citriage.cli.main import main; print(main(), 'prefect' in sys.modules)"
    call = [sys.executable, "-c", code, "gate", "--patch", tmp_path / "patch"]
    out = subprocess.run(call, cwd=repo.path, capture_output=True, text=True).stdout
    assert "tests/test_tax.py is a test" in out
    assert out.endswith("1 False\n")


@pytest.mark.parametrize(
    ("reply", "words"), [(answer(doubts=["Only 21 is handled."]), "Only 21"), (error(400), "No second model")]
)
def test_a_second_model_only_adds_warnings_and_never_sees_a_refusal(repo, gate, monkeypatch, reply, words):
    with ScriptedClaude(Doubts=[reply]) as claude:
        for name, value in (claude.env | LENT).items():
            monkeypatch.setenv(name, value)
        assert gate(repo.patch({"tests/test_tax.py": ""}))[0] == 1
        status, verdict, _ = gate(repo.patch(FIX), "--json")
    assert (status, len(claude.requests)) == (0, 1)
    assert words in verdict["warnings"][0]
