"""A change to CI's configuration, from the request to each answer."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from citriage.state.approvals import Approvals
from citriage.state.folder import local_store
from support.approvals import eventually
from support.claude import ScriptedClaude, answer, call
from support.labs import LENT
from support.prefect_server import citriage
from support.shop import MISSPELT_VARIABLE, shop

CI = ".github/workflows/ci.yml"


@pytest.fixture
def repo(tmp_path):
    return shop(tmp_path, MISSPELT_VARIABLE)


def decide(report, given, note=""):
    Approvals(local_store()).decide(report.failures[0].approval, given, "operator", note)


def test_it_is_answered_from_the_command_line_after_the_process_has_gone(prefect, repo):
    asked = citriage("run", repo.path, "--json", "--no-sandbox", env=LENT)
    (failure,) = asked.json["failures"]
    assert (asked.returncode, asked.json["status"], asked.json["branch"]) == (1, "needs_human", None)
    assert (failure["category"], failure["outcome"]) == ("env", "awaiting_approval")
    assert failure["culprit"] == "SHOP_REGION"
    (waiting,) = citriage("status", "--json").json["approvals"]
    assert all(waiting[fact] for fact in ("action", "target", "impact", "rollback", "evidence", "expires"))

    failing = repo.head
    repo.commit("Move on", {"README.md": "shop"})
    done = citriage("approve", waiting["id"], "--json", env=LENT).json
    assert (done["status"], done["failures"][0]["outcome"]) == ("needs_human", "unverified")
    assert repo.git("rev-parse", f"{done['branch']}^").strip() == failing
    assert "SHOP_REGION: north" in repo.git("show", f"{done['branch']}:{CI}")
    assert citriage("status", "--json").json["approvals"] == []


def test_a_paused_run_goes_on_when_it_is_approved(run, repo):
    approvals = Approvals(local_store())
    with ThreadPoolExecutor() as pool:
        report = pool.submit(run, repo, wait_for_approval=True)
        (asked,) = eventually(lambda: [each for each in approvals.unclosed() if each.paused_run])
        assert "the waiting run carries on" in citriage("approve", asked.request.id).stderr
    assert report.result().failures[0].outcome == "unverified"


def test_a_rejected_change_is_not_offered_again(run, repo, citriage_home):
    decide(run(repo), "reject", "the code should change")
    rejected = run(repo)
    assert (rejected.failures[0].outcome, rejected.branch) == ("escalated", None)
    repo.commit("Move on", {"README.md": "shop"})
    (later,) = run(repo).failures
    assert (later.outcome, later.approval) == ("escalated", None)
    assert "the code should change" in later.refusals[0].reason
    assert "the code should change" in (citriage_home / "STATE.md").read_text()


def test_expiry_is_a_no(run, repo):
    report = run(repo, approval_timeout=0, wait_for_approval=True)
    assert (report.failures[0].outcome, report.branch) == ("escalated", None)
    assert "expired" in report.failures[0].summary


def test_an_amended_change_needs_an_approval_of_its_own(run, repo):
    script = [
        call("edit", path="src/prices.py", old="* 2", new="* 3"),
        call("edit", path=CI, old="north", new="south"),
        answer(result="edited", title="Set the region", explanation="As asked."),
    ]
    with ScriptedClaude(Repair=script) as claude:
        first = run(repo, claude)
        decide(first, "amend", "use south")
        (second,) = run(repo, claude).failures
    assert second.outcome == "awaiting_approval"
    assert second.approval != first.failures[0].approval
    assert "SHOP_REGION: south" in second.fix.diff
    assert "prices" not in second.fix.diff


def test_with_no_key_an_amendment_is_handed_over(run, repo):
    decide(run(repo), "amend", "use south")
    (failure,) = run(repo).failures
    assert failure.outcome == "escalated"
    assert "use south" in failure.summary
