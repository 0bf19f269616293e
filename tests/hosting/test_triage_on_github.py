"""The real flow, sandbox and git, from a run on the stand-in to what people find there."""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from citriage.errors import InputError
from citriage.experiments.flakes import FlakeStudy
from citriage.experiments.model import FlakyTest
from citriage.home import home
from citriage.hosting import proposing
from citriage.hosting.chronicle import happenings
from citriage.hosting.duties import claim_due
from citriage.hosting.visiting import visit
from citriage.operator import operator_file
from citriage.triage.runs import recent_runs
from support.claude import ScriptedClaude
from support.github import FakeJob
from support.github_shop import BROKEN_CART, BROKEN_TAX, CART, WORKFLOW, ci_log, hosted_on
from support.prefect_server import citriage

pytestmark = pytest.mark.needs("bwrap")

CI = ".github/workflows/ci.yml"
PASSES_HERE = """
======================================================================
ERROR: test_total (tests.test_cart.TestCart.test_total)
----------------------------------------------------------------------
Traceback (most recent call last):
  File "/home/runner/work/shop/shop/tests/test_cart.py", line 8, in test_total
TimeoutError: timed out

----------------------------------------------------------------------
Ran 2 tests in 0.001s

FAILED (errors=1)
"""
DEPLOY = "  last: {needs: test, environment: production, runs-on: ubuntu-latest, steps: [{run: ./go}]}\n"
NEEDS_KEY = {
    CI: WORKFLOW + "        env:\n          API_KEY: ${{ secrets.API_KEY }}\n",
    "tests/test_key.py": "import os\n\nif not os.environ.get('API_KEY'):\n    raise KeyError('API_KEY')\n",
}


@pytest.fixture
def triage(prefect, github):
    from citriage.flows.triage import triage

    def run_flow(target, **parameters):
        mode = None if operator_file().exists() else "fix"
        return triage(
            getattr(target, "link", target), **{"mode": mode, "wait_for_approval": False} | parameters
        )

    return run_flow


@pytest.fixture
def sampled(monkeypatch):
    """What repeating a test shows. The real experiment has its own tests, and takes seconds."""
    flaky = []
    monkeypatch.setattr(
        "citriage.triage.inquiry.study_flake", lambda *_, **__: FlakeStudy(flaky=tuple(flaky))
    )
    return flaky


def break_main(shop, files=BROKEN_CART, **run):
    shop.add_green_run()
    shop.repo.commit("Break it", files)
    return shop.add_run(ci_log(shop.repo), **run)


def file_at(shop, ref, path):
    return shop.repo.git("show", f"{ref}:{path}")


def test_from_the_command_to_a_draft_pull_request_and_the_repeat_costs_nothing(shop, github, triage):
    break_main(shop)
    red = shop.finish(
        shop.attempts[-1], "failure", jobs=[FakeJob(log=ci_log(shop.repo)), FakeJob("docs", "", "success")]
    )
    github.fail("POST /pulls$", 502, after=True)
    done = citriage("run", "acme/shop", "--json")
    assert done.returncode == 0, done.stderr
    (pull,) = shop.pulls
    assert (done.json["status"], done.json["branch"], pull.draft, pull.base) == (
        "fixed",
        pull.branch,
        True,
        "main",
    )
    assert (file_at(shop, pull.branch, "shop/cart.py"), shop.tip("main")) == (CART, red.commit)
    for part in (
        red.link,
        red.commit,
        "This fixes it",
        "green after",
        "job docs: only CI runs it",
        "no tokens",
    ):
        assert part in pull.body

    shop.repo.commit("Something else", {"README": "Hello"})
    github.calls.clear()
    again = triage(shop.add_run(ci_log(shop.repo)))
    assert (again.status, again.branch, github.git_calls, github.writes) == ("fixed", pull.branch, [], [])


def test_a_dry_run_shows_each_write_and_a_moved_branch_is_gated_again(shop, github, triage):
    red = break_main(shop)
    tip = shop.repo.commit("Something else", {"README": "Hello"})
    shown = triage(red, dry_run=True)
    assert [write.action.split()[0] for write in shown.writes] == ["push", "open"]
    assert (github.writes, shown.branch) == ([], None)
    triage(red)
    (pull,) = shop.pulls
    assert pull.title in shown.writes[1].action
    assert f"proven again on {tip[:10]}" in pull.body
    assert shop.repo.git("rev-parse", f"{pull.branch}^").strip() == tip


@pytest.mark.parametrize(
    ("meanwhile", "status", "pulls", "issues"),
    [
        ({"shop/cart.py": "def total(prices):\n    return sum(list(prices))\n"}, "fixed", 0, 0),
        (
            {"tests/test_new.py": "from shop.cart import total\n\nassert total([1, 2]) == 2\n"},
            "needs_human",
            0,
            1,
        ),
        (BROKEN_TAX, "partly_fixed", 1, 0),
    ],
    ids=["mended", "relied on", "broken otherwise"],
)
def test_a_fix_claims_only_what_the_new_tip_proves(shop, triage, meanwhile, status, pulls, issues):
    red = break_main(shop)
    shop.repo.commit("Meanwhile", meanwhile)
    assert (triage(red).status, len(shop.pulls), len(shop.issues)) == (status, pulls, issues)
    assert not any("This fixes it" in pull.body for pull in shop.pulls)


def test_a_run_that_broke_off_ends_with_one_pull_request_whose_ci_is_watched(
    hosted, shop, triage, monkeypatch
):
    red = break_main(shop)
    with monkeypatch.context() as crashing, pytest.raises(ZeroDivisionError):
        crashing.setattr(proposing, "OwnPull", lambda **_: 1 / 0)
        triage(red)
    (incident,) = claim_due(hosted)
    shop.repo.commit("Something else", {"README": "Hello"})
    assert triage(incident.run.target).branch == shop.pulls[0].branch
    assert (len(shop.pulls), len(shop.branches)) == (1, 2)

    shop.add_pull_run(shop.pulls[0], ci_log(shop.repo))
    visit(hosted)
    assert next(recent_runs(hosted.store)).status == "needs_human"


def test_trust_grows_from_a_patch_in_an_issue_and_stops_at_the_daily_cap(shop, github, triage):
    red = shop.finish(break_main(shop), "failure", jobs=[FakeJob(log=None)])  # and with an expired log
    operator_file().write_text('[repositories."acme/shop"]\nmode = "comment"')
    assert triage(red).status == "fixed"
    (issue,) = shop.issues
    patch = issue.body.partition("```diff\n")[2].partition("```")[0]
    (shop.repo.path.parent / "fix.patch").write_text(patch)
    shop.repo.git("apply", "--check", "../fix.patch")

    operator_file().write_text('[repositories."acme/shop"]\nmode = "fix"\ndaily.pull_requests = 0')
    triage(red)
    assert "daily cap on pull requests, 0, is reached" in issue.body
    assert (shop.issues, shop.pulls, shop.branches) == ([issue], [], ["main"])


def test_the_daily_cap_on_spend_stops_the_models_with_one_alert(shop, triage, monkeypatch):
    operator_file().write_text('daily.spend_usd = 0\n[repositories."acme/shop"]\nmode = "fix"')
    with ScriptedClaude() as claude:
        for name, value in claude.env.items():
            monkeypatch.setenv(name, value)
        assert (triage(break_main(shop)).status, claude.calls, len(shop.pulls)) == ("fixed", [], 1)
    assert ["overall daily spend cap" in issue.body for issue in shop.issues] == [True]


def test_on_a_persons_pull_request_the_merge_is_run_and_the_bases_failure_is_not_blamed(shop, triage):
    shop.add_green_run()
    pull = shop.add_pull("feature", BROKEN_CART)
    shop.repo.commit("Break the tax", BROKEN_TAX)
    shop.add_run(ci_log(shop.repo))
    shop.add_pull_run(pull)
    merge = shop.repo.git("rev-parse", "refs/pull/1/merge").strip()
    report = triage(shop.finish(shop.attempts[-1], "failure", ci_log(shop.repo, merge)))
    assert report.commit == merge
    assert [(each.outcome, each.excused) for each in report.failures] == [
        ("fixed", False),
        ("escalated", True),
    ]
    (comment,) = pull.comments
    assert "+    return sum(prices)" in comment.body
    assert "main fails in the same way" in comment.body
    assert (shop.pulls, shop.issues, shop.branches) == ([pull], [], ["feature", "main"])


def test_a_merge_queues_commit_is_run_after_its_branch_has_gone(shop, triage):
    pull = shop.add_pull("feature", BROKEN_CART)
    queued = shop.repo.git("commit-tree", "feature^{tree}", "-p", "main", "-m", "Queued").strip()
    shop.repo.git("update-ref", "refs/kept", queued)
    run = shop.add_run(
        ci_log(shop.repo, queued), event="merge_group", branch="gh-readonly-queue/main/pr-1-ab", commit=queued
    )
    report = triage(run)
    assert (report.commit, report.status, len(pull.comments), shop.pulls) == (queued, "fixed", 1, [pull])


def test_an_update_bots_bump_and_its_adaptation_make_one_pull_request(shop, triage):
    bump = {"requirements.txt": "left==2\n", **BROKEN_CART}
    pull = shop.add_pull("dependabot/left-2", bump, title="Bump left from 1 to 2", author="dependabot[bot]")
    run, head = shop.add_pull_run(pull, ci_log(shop.repo, pull.branch)), shop.tip(pull.branch)
    shop.repo.commit("Something else", {"README": "Hello"})
    triage(run)
    ours = shop.pulls[1]
    assert [file_at(shop, ours.branch, path) for path in (*bump, "README")] == ["left==2\n", CART, "Hello"]
    assert (ours.base, shop.tip(pull.branch)) == ("main", head)
    assert "#2 holds this update" in pull.comments[0].body


@pytest.mark.parametrize("event", ["pull_request", "merge_group"])
def test_a_fork_is_only_diagnosed(shop, github, triage, event):
    pull = shop.add_pull("feature", NEEDS_KEY, source="stranger/shop")
    log = ci_log(shop.repo, "feature")
    queue = {"event": event, "branch": "gh-readonly-queue/main/pr-1-ab", "commit": shop.tip("feature")}
    report = triage(shop.add_pull_run(pull, log) if event == "pull_request" else shop.add_run(log, **queue))
    assert (report.status, github.git_calls, len(github.writes)) == ("needs_human", [], 1)
    assert "ran nothing" in pull.comments[0].body
    assert ("no secrets, on purpose" in pull.comments[0].body) is (event == "pull_request")


def test_a_job_that_checked_out_another_commit_is_only_diagnosed(shop, triage):
    report = triage(break_main(shop, checkout=f"[command]/usr/bin/git log -1 --format=%H\n{'a' * 40}"))
    assert (report.status, shop.pulls) == ("needs_human", [])
    assert "checked out aaaaaaaaaa" in shop.issues[0].body


def test_a_job_that_cannot_be_repeated_is_escalated_with_the_reason(shop, triage):
    report = triage(break_main(shop, BROKEN_TAX | {CI: WORKFLOW.replace("ubuntu", "windows")}, attempt=2))
    assert (report.status, shop.pulls) == ("needs_human", [])
    assert "windows-latest" in shop.issues[0].body


def test_a_flake_is_run_again_once_and_then_classified_again(shop, hosted, triage, sampled):
    red = shop.add_run(PASSES_HERE)
    assert (triage(red).failures[0].outcome, shop.reruns, shop.issues) == ("unverified", [red.id], [])
    shop.finish(red, "failure", PASSES_HERE)
    visit(hosted)
    (incident,) = claim_due(hosted)
    assert (triage(incident.run.target).failures[0].outcome, shop.reruns) == ("escalated", [red.id])
    assert "run again already" in shop.issues[0].body


@pytest.mark.parametrize(
    ("workflow", "why"), [(WORKFLOW + DEPLOY, "names an environment"), (WORKFLOW, "moved on")]
)
def test_no_rerun_before_a_deployment_or_behind_the_tip(shop, triage, sampled, workflow, why):
    shop.repo.commit("The workflow", {CI: workflow})
    red = shop.add_run(PASSES_HERE)
    if why == "moved on":
        shop.repo.commit("Later")
    triage(red)
    assert shop.reruns == []
    assert why in shop.issues[0].body


def test_a_flake_that_is_seen_here_too_has_one_issue_with_its_rate(shop, hosted, triage, sampled):
    name = "tests/test_cart.py::TestCart::test_total"
    sampled.append(FlakyTest(name=name, failures=3, runs=20, cause="It reads the clock.", command="./repeat"))
    red = shop.add_run(PASSES_HERE)
    assert (triage(red).status, shop.reruns) == ("green", [red.id])
    shop.finish(red, "success")
    assert visit(hosted).all_green
    assert ["failed 3 of 20 runs" in issue.body for issue in shop.issues] == [True]


def test_a_second_worker_leaves_an_incident_to_the_first(shop, github, hosted, triage):
    red = break_main(shop)
    with hosted.store.lock(visit(hosted).incidents[0].flow_lock):
        assert "Another run" in triage(red).alerts[0]
    assert (github.git_calls, github.writes) == ([], [])


def test_an_allowed_secret_is_added_once_a_writer_approves_in_the_issue(shop, hosted, triage, monkeypatch):
    from prefect.blocks.system import Secret

    from citriage.blocks.vault import SecretBlocks
    from citriage.vault import Allowance

    Secret(value="marked-value").save("api-key", overwrite=True)
    monkeypatch.setattr(
        "citriage.blocks.vault.open_vault", lambda _: Allowance(SecretBlocks(), frozenset({"API_KEY"}))
    )
    assert triage(break_main(shop, NEEDS_KEY)).is_waiting
    (question,) = shop.issues
    assert (question.title, shop.secrets) == ("Approval needed: Add the secret API_KEY", {})
    shop.add_comment(question, "/approve")
    visit(hosted)
    report = triage(claim_due(hosted)[0].run.target)
    assert (report.failures[0].outcome, shop.secrets) == ("unverified", {"API_KEY": "marked-value"})
    assert (question.state, shop.issues, claim_due(hosted)) == ("closed", [question], [])
    stored = [*home().glob("state/**/*.json"), *Path(os.environ["PREFECT_HOME"]).glob("prefect.db*")]
    seen = [*(call.body for call in shop.github.calls), *map(Path.read_bytes, stored)]
    assert not any(b"marked-value" in each for each in seen)


@pytest.mark.parametrize("may_push_workflows", [True, False])
def test_an_approved_change_to_a_workflow_is_a_draft_or_else_a_patch(
    shop, github, triage, may_push_workflows
):
    from citriage.state.approvals import Approvals

    if not may_push_workflows:
        del github.permissions["workflows"]
    red = break_main(shop, NEEDS_KEY | {CI: WORKFLOW + "        env:\n          API_KYE: given\n"})
    approval = triage(red).failures[0].approval
    assert shop.branches == ["main"]
    Approvals(hosted_on(shop).store).decide(approval, "approve", "someone")
    assert triage(red).failures[0].outcome == "unverified"
    (offer,) = shop.pulls if may_push_workflows else shop.issues[1:]
    assert "Only a green CI run can prove" in offer.body
    assert shop.issues[0].state == "closed"


def test_a_green_repository_and_an_unlisted_one_cost_no_clone(shop, github, hosted, triage):
    shop.add_run("An old failure")
    shop.add_green_run()
    shop.add_run(conclusion="cancelled", jobs=[FakeJob(conclusion="cancelled")])
    assert (triage("acme/shop").status, github.git_calls) == ("green", [])
    assert list(happenings(hosted.store, datetime.now(UTC) - timedelta(days=1))) == []
    github.calls.clear()
    operator_file().write_text('[repositories."acme/other"]')
    with pytest.raises(InputError, match="is not listed"):
        triage("acme/shop")
    assert github.calls == []


def test_doctor_checks_permissions_and_rehearses_the_last_green_run(shop, github, prefect):
    windows = (
        "  other:\n    runs-on: windows-latest\n    steps: [{run: pytest, env: {A: '${{ secrets.LOST }}'}}]\n"
    )
    shop.repo.commit("Another job", {CI: WORKFLOW + windows})
    shop.add_green_run()
    del github.permissions["issues"]
    done = citriage("doctor", "acme/shop", "--json")
    states = {check["name"]: check["state"] for check in done.json["checks"]}
    wanted = {"CI / test": "ok", "CI / other": "optional", "actions: read": "ok", "issues: read": "broken"}
    assert states.items() >= (wanted | {"LOST": "optional"}).items()
    assert (done.returncode, github.writes) == (1, [])
