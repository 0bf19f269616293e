"""The edges of the graph that need no model."""

import httpx
import pytest

from citriage.errors import StateError
from citriage.experiments.dependencies.model import DependencyStudy
from citriage.repairs.model import Proposal
from citriage.state.folder import local_store
from citriage.triage import classifying, collecting, inquiry
from citriage.triage.runs import recent_runs
from support.registries import wheels
from support.shop import BROKEN, CONFIG, TEST, WORKFLOW, passes_in_a_fresh_clone, regressed_shop, shop


def branches(repo):
    return repo.git("branch", "--list", "citriage/*", "--format=%(refname:short)").split()


def test_a_green_repository_is_left_alone(run, tmp_path):
    repo = shop(tmp_path)
    report = run(repo)
    assert (report.status, report.branch, report.failures, branches(repo)) == ("green", None, (), [])


def test_a_regression_is_reverted_and_a_second_run_reuses_the_proof(
    run, tmp_path, citriage_home, monkeypatch
):
    repo = regressed_shop(tmp_path)
    repo.write({"notes.txt": "work in progress"})
    report = run(repo)
    (failure,) = report.failures
    assert (report.status, report.tokens) == ("fixed", 0)
    assert (failure.category, failure.culprit, failure.failed_tests) == ("bug", repo.head, (TEST,))
    assert "revert" in failure.fix.explanation
    assert not [line for line in failure.evidence if "is red" in line.text]
    assert passes_in_a_fresh_clone(repo, report.branch, tmp_path)
    assert repo.git("status", "--short", "--branch") == "## main\n?? notes.txt\n"
    state = (citriage_home / "STATE.md").read_text()
    assert all(
        word in state for word in ("Status: fixed", report.branch, "bug (0.95)", "| pass |", "was fixed by")
    )

    monkeypatch.setattr(classifying, "classify", None)
    again = run(repo)
    assert (again.status, branches(repo)) == ("fixed", [report.branch])
    assert again.run != report.run


def test_each_cause_gets_a_commit_and_a_protected_one_is_handed_over(run, tmp_path):
    repo = regressed_shop(
        tmp_path,
        {
            "citriage.toml": CONFIG + '    lint = "ruff check --isolated --select F401 --no-cache src"\n',
            "src/auth/login.py": "def allowed():\n    return False\n",
            "tests/test_login.py": "from auth.login import allowed\n\ndef test_login():\n    assert not allowed()\n",
        },
    )
    opened = repo.commit("Open up", {"src/auth/login.py": "def allowed():\n    return True\n"})
    repo.commit("Add stock", {"src/stock.py": "import os\n\nSTOCK = 1\n"})
    report = run(repo)
    assert report.status == "partly_fixed"
    assert sorted(failure.fix.method for failure in report.failures if failure.fix) == ["formatter", "revert"]
    assert repo.git("rev-list", "--count", f"main..{report.branch}").strip() == "2"
    assert repo.git("diff", "--name-only", "main", report.branch).split() == ["src/prices.py", "src/stock.py"]
    handed_over = report.failures[-1]
    assert (handed_over.outcome, handed_over.culprit) == ("escalated", opened)
    assert "protected" in handed_over.summary
    assert any("test_login" in step for step in handed_over.next_steps)


def hidden_regression(folder):
    lint_first = CONFIG.replace('"python', '"ruff check --isolated --select F401 --no-cache src && python')
    repo = regressed_shop(folder, {"citriage.toml": lint_first})
    repo.commit("Add stock", {"src/stock.py": "import os\n\nSTOCK = 1\n"})
    return repo


def test_a_failure_that_a_fix_uncovers_is_a_new_cause(run, tmp_path):
    repo = hidden_regression(tmp_path)
    report = run(repo)
    assert (report.status, [each.fix.method for each in report.failures]) == (
        "fixed",
        ["formatter", "revert"],
    )
    assert passes_in_a_fresh_clone(repo, report.branch, tmp_path)


def test_a_broken_dependency_is_found_once_the_bug_in_the_same_test_is_fixed(run, tmp_path):
    both = "def test_label():\n    from voice import shout\n    from prices import double\n    assert double(1) == 2\n"
    files = {
        "citriage.toml": CONFIG.replace("[]", '["pip install -r requirements.txt"]'),
        "requirements.txt": "--no-index\n--find-links wheels\nvoice\n",
        "tests/test_label.py": both,
    }
    repo = regressed_shop(tmp_path, files | wheels({"voice 1.0": "shout = 1", "voice 2.0": "yell = 1"}))
    report = run(repo)
    found = [(each.category, each.outcome, each.fix.method) for each in report.failures]
    assert (report.status, found) == ("fixed", [("bug", "fixed", "revert"), ("dependency", "fixed", "pin")])


def test_what_stays_unexplained_after_another_fix_is_handed_over_once(run, tmp_path):
    repo = regressed_shop(tmp_path, {"tests/test_never.py": "def test_never():\n    assert 1 == 2\n"})
    report = run(repo)
    assert (report.status, [each.outcome for each in report.failures]) == (
        "partly_fixed",
        ["fixed", "escalated"],
    )


def test_a_failure_left_when_the_passes_end_is_never_called_fixed(run, tmp_path, monkeypatch):
    monkeypatch.setattr("citriage.flows.repair.PASSES", 1)
    report = run(hidden_regression(tmp_path))
    assert (report.status, report.failures[-1].failed_tests) == ("partly_fixed", (TEST,))


@pytest.fixture
def luck(monkeypatch):
    """A flaky test, which is seen to fail in the first run."""

    def until_it_fails(lab, intake):
        runs = iter(lambda: collecting.first_run(lab, intake), None)
        return next(each for each in runs if each.checks.results[0].failed_tests)

    monkeypatch.setattr("citriage.triage.case.first_run", until_it_fails)
    monkeypatch.setattr("citriage.gate.proof.TRIES_PAST_A_FLAKE", 20)
    return {"tests/test_luck.py": "import random\n\ndef test_luck():\n    assert random.random() < 0.75\n"}


def test_a_flaky_test_leaves_the_run_green_and_is_not_touched(run, tmp_path, luck):
    report = run(shop(tmp_path, luck))
    (failure,) = report.failures
    assert (report.status, report.branch) == ("green", None)
    assert (failure.category, failure.outcome) == ("flake", "flaky")
    assert 0 < failure.flaky[0].failures < failure.flaky[0].runs


def test_a_flaky_test_does_not_hide_a_later_command_of_its_check(run, tmp_path, luck):
    config = CONFIG.replace('cacheprovider"', 'cacheprovider && ls src/missing.py"')
    assert run(shop(tmp_path, luck | {"citriage.toml": config})).status == "needs_human"


@pytest.mark.needs("bwrap")
def test_a_check_that_wants_the_network_is_handed_over_with_no_search(run, tmp_path, monkeypatch):
    monkeypatch.setattr(inquiry, "study_history", None)
    config = '[checks]\nhooks = "echo fatal: Could not resolve host: git.example; false"'
    (failure,) = run(shop(tmp_path, {"citriage.toml": f"setup = []\n{config}"})).failures
    assert (failure.category, failure.outcome, failure.confidence) == (
        "infra",
        "escalated",
        classifying.SHOWN,
    )
    assert "no network here" in failure.summary
    assert "under `setup`" in failure.next_steps[0]


def test_a_job_that_cannot_be_repeated_here_is_diagnosed_and_says_why(run, tmp_path):
    workflow = WORKFLOW.replace("ubuntu", "windows")
    repo = shop(tmp_path, {"citriage.toml": None, ".github/workflows/ci.yml": workflow})
    log = f"Complete job name: test\nFAILED {TEST} - assert 12 == 8\n##[error]Process completed with exit code 1.\n"
    (tmp_path / "ci.log").write_text(log)
    (failure,) = run(repo, log=str(tmp_path / "ci.log")).failures
    assert (failure.outcome, failure.failed_tests) == ("escalated", (TEST,))
    assert "windows" in failure.summary.lower()


@pytest.mark.parametrize(
    ("log", "category", "advice"),
    [
        ("tar: build/app.bin: Cannot write: No space left on device", "infra", "disk space"),
        (f"FAILED {TEST} - assert 12 == 8\n1 failed, 1 passed in 0.02s", "bug", "Re-run the job"),
    ],
)
def test_a_failure_that_only_the_log_shows_is_handed_over(run, tmp_path, log, category, advice):
    (tmp_path / "ci.log").write_text(f"{log}\n##[error]Process completed with exit code 1.\n")
    report = run(shop(tmp_path), log=str(tmp_path / "ci.log"))
    (failure,) = report.failures
    assert (report.status, failure.category, failure.outcome) == ("needs_human", category, "escalated")
    assert "does not fail here" in failure.summary
    assert advice in failure.next_steps[0]


def test_red_at_the_last_green_commit_is_not_blamed_on_the_code(run, tmp_path):
    repo = shop(tmp_path, {"src/prices.py": BROKEN})
    green = repo.head
    repo.commit("Unrelated", {"README.md": "shop"})
    (failure,) = run(repo, last_green=green).failures
    assert (failure.outcome, failure.culprit) == ("escalated", None)
    assert failure.confidence < 0.7
    assert "outside the code" in failure.summary


def test_below_the_least_confidence_no_repair_is_tried(run, tmp_path):
    report = run(regressed_shop(tmp_path), min_confidence=0.99)
    assert (report.status, report.failures[0].refusals, report.branch) == ("needs_human", (), None)


def test_a_dry_run_proves_the_fix_and_makes_no_branch(run, tmp_path):
    repo = regressed_shop(tmp_path)
    report = run(repo, dry_run=True)
    assert (report.status, report.branch, branches(repo)) == ("fixed", None, [])


def test_a_fault_in_one_path_escalates_that_failure(run, tmp_path, monkeypatch):
    monkeypatch.setattr(inquiry, "narrow_revert", lambda *_, **__: 1 / 0)
    (failure,) = run(regressed_shop(tmp_path)).failures
    assert failure.outcome == "escalated"
    assert "ZeroDivisionError" in failure.summary


def test_a_fault_of_the_state_while_classifying_stops_the_run_in_its_own_words(run, tmp_path, monkeypatch):
    def torn(_):
        raise StateError("the record is torn")

    monkeypatch.setattr("citriage.triage.classifying.classify", torn)
    with pytest.raises(StateError, match="the record is torn"):
        run(regressed_shop(tmp_path))


def test_a_server_that_is_away_when_a_specialist_starts_is_waited_for(run, tmp_path, monkeypatch):
    from citriage.flows import specialists

    def refused_once(_):
        monkeypatch.setitem(specialists.SPECIALISTS, "bug", specialists.bug)
        raise httpx.ConnectError("refused")

    monkeypatch.setitem(specialists.SPECIALISTS, "bug", refused_once)
    assert run(regressed_shop(tmp_path)).status == "fixed"


def test_a_stopped_run_goes_on_from_its_last_finished_step(run, tmp_path, monkeypatch):
    def full_disk(*_, **__):
        raise StateError("no space")

    repo = regressed_shop(tmp_path)
    with monkeypatch.context() as patched, pytest.raises(StateError):
        patched.setattr(inquiry, "narrow_revert", full_disk)
        run(repo)
    monkeypatch.setattr(inquiry, "study_history", None)
    monkeypatch.setattr(inquiry, "study_flake", None)
    assert run(repo).status == "fixed"
    assert [record.status for record in recent_runs(local_store())] == ["fixed"]


def test_a_bug_with_no_commit_to_blame_goes_to_the_pins_and_they_run_out(run, tmp_path, monkeypatch):
    config = 'setup = []\n[checks]\nlint = "ruff check --isolated --select F821 --no-cache src"\n'
    repo = shop(tmp_path, {"citriage.toml": config, "src/stock.py": "STOCK = missing\n"})

    def useless(kind, method, title):
        patch = repo.patch({"requirements.txt": f"{title}<2\n"})
        return Proposal(kind=kind, method=method, patch=patch, title=title, explanation="")

    pins = [useless("dependency", "pin", name) for name in ("first", "second", "third")]
    study, formatting = (
        DependencyStudy(culprit="first==2", summary="", proposals=pins),
        useless("format", "formatter", "fixer"),
    )
    monkeypatch.setattr(inquiry, "propose_formatting", lambda *_: formatting)
    monkeypatch.setattr(inquiry, "study_dependencies", lambda *_, **__: study)
    (failure,) = run(repo, max_retries=1).failures
    assert (failure.category, failure.outcome) == ("dependency", "escalated")
    assert [refusal.title for refusal in failure.refusals] == ["fixer", "first", "second"]
