"""What the poll does for a repository between flows."""

from datetime import UTC, datetime, timedelta

import pytest

from citriage.errors import ServiceError
from citriage.hosting import delivering
from citriage.hosting.chronicle import happenings
from citriage.hosting.docket import OwnPull
from citriage.hosting.duties import claim_due
from citriage.hosting.visiting import visit
from citriage.state.approvals import Approvals
from citriage.triage.memory import Memory
from citriage.triage.report import Fix
from support.approvals import request
from support.github_shop import hosted_on, pytest_log

TOTAL, GROSS = pytest_log(total="assert 2 == 3"), pytest_log(gross="NameError: name 'rate' is not defined")
FIX = Fix(method="revert", title="Count every price", explanation="", diff="-a\n+b\n", proof=())


def kinds(hosted):
    return [each.kind for each in happenings(hosted.store, datetime.now(UTC) - timedelta(days=1))][::-1]


def found(shop, hosted, log=TOTAL, **run):
    shop.add_run(log, **run)
    visit(hosted)
    (incident,) = claim_due(hosted)
    return incident


def escalated(hosted, incident):
    """As a flow leaves it that could run no code."""
    report = delivering.deliver(hosted, incident, None, delivering.diagnosis(hosted, incident, ""))
    delivering.conclude(hosted, incident, report)


@pytest.fixture
def proposed(shop, hosted):
    """Our draft pull request, as a flow leaves it."""
    incident = found(shop, hosted)
    topic = incident.topic.about("pull")
    shop.repo.git("branch", "citriage/fix")
    ref = hosted.desk.draft(topic, "citriage/fix", "main", FIX.title, "This fixes it")
    report = delivering.diagnosis(hosted, incident, "")
    hosted.keep_report(incident, report.but(failures=(report.failures[0].but(outcome="fixed", fix=FIX),)))
    fix = OwnPull(topic=topic, ref=ref, branch="citriage/fix", commit=shop.repo.head, memory="shop")
    hosted.note(incident, state="handled", mode="fix", fix=fix)
    return shop.pulls[0]


def test_an_idle_visit_to_a_green_repository_is_one_request(shop, github, hosted):
    github.validate, commit, old = False, shop.repo.head, datetime.now(UTC) - timedelta(hours=1)
    for _ in range(101):
        shop.add_green_run(commit=commit, created=old)
    assert visit(hosted).all_green
    assert visit(hosted).all_green
    assert len(github.calls) == 2


def test_an_idle_visit_is_two_requests_with_a_fix_and_an_approval_waiting(shop, github, hosted, proposed):
    asked = ask(shop, hosted)
    shop.add_comment(shop.issues[0], "Let me think")
    visit(hosted)
    github.calls.clear()
    assert not visit(hosted).all_green
    assert (len(github.calls), Approvals(hosted.store).get(asked.id).outcome) == (2, None)


def test_a_first_visit_does_not_dig_up_the_past(shop, github, hosted):
    shop.add_run(GROSS)
    assert found(shop, hosted).name == "tests/test_total.py::test_total"
    assert len(github.storage.calls) == 1


def test_a_long_run_is_found_though_a_page_of_others_began_after_it(shop, github, hosted):
    github.validate, commit, now = False, shop.repo.head, datetime.now(UTC)
    slow = shop.add_run(conclusion=None, created=now - timedelta(hours=3))
    visit(hosted)
    for _ in range(100):
        shop.add_green_run(commit=commit, path="other.yml", created=now - timedelta(hours=2))
    shop.finish(slow, "failure", TOTAL)
    assert [incident.run.id for incident in visit(hosted).incidents] == [slow.id]


def test_the_sweep_finds_what_is_older_than_the_last_visit(shop, hosted):
    visit(hosted)
    shop.add_run(TOTAL).updated -= timedelta(hours=5)
    assert visit(hosted).all_green
    assert not visit(hosted, look_back=timedelta(days=1)).all_green


def test_a_run_that_cannot_be_read_holds_up_no_other_and_is_not_lost(shop, github, hosted):
    visit(hosted)
    shop.add_run(TOTAL)
    github.fail(f"GET /{shop.add_run(GROSS).id}/.*jobs$", 500, times=4)
    with pytest.raises(ServiceError):
        visit(hosted)
    assert len(hosted.docket().incidents) == 1
    assert len(visit(hosted).incidents) == 2


def test_our_pull_request_is_closed_when_the_branch_goes_green_without_it(shop, hosted, proposed):
    shop.add_green_run()
    assert visit(hosted).all_green
    assert (proposed.state, len(proposed.comments), kinds(hosted)) == ("closed", 1, ["green"])
    assert Memory(hosted.store, "shop").rejection(FIX.diff) is None


def test_our_own_closing_is_no_rejection_even_where_it_breaks_off(shop, github, hosted, proposed):
    shop.add_green_run()
    github.fail("PATCH /pulls/1$", 500, after=True, times=3)
    with pytest.raises(ServiceError):
        visit(hosted)
    assert visit(hosted).all_green
    assert kinds(hosted) == ["green"]


def test_one_that_someone_pushed_to_is_left_open(shop, hosted, proposed):
    shop.repo.git("branch", "--force", "citriage/fix", shop.repo.commit("Theirs"))
    shop.add_green_run()
    assert (visit(hosted).all_green, proposed.state) == (True, "open")


@pytest.mark.parametrize("merged", [False, True])
def test_what_people_do_with_it_is_remembered(shop, hosted, proposed, merged):
    shop.close(proposed, merged=merged)
    (incident,) = visit(hosted).incidents
    assert kinds(hosted) == ["merged" if merged else "rejected"]
    assert hosted.report(incident).status == ("fixed" if merged else "needs_human")
    assert bool(Memory(hosted.store, "shop").rejection(FIX.diff)) is not merged
    assert claim_due(hosted) == []


def test_a_failure_that_outlives_the_merge_withdraws_fixed(shop, hosted, proposed):
    shop.close(proposed, merged=True)
    shop.add_run(TOTAL, created=datetime.now(UTC) + timedelta(seconds=5))
    visit(hosted)
    assert ["still there" in issue.title for issue in shop.issues] == [True]


def test_an_alert_that_was_deleted_does_not_keep_its_incident_open(shop, hosted):
    escalated(hosted, found(shop, hosted))
    shop.numbered.clear()
    shop.add_green_run()
    assert visit(hosted).all_green


@pytest.mark.parametrize("log", [TOTAL, GROSS], ids=["the same failure", "another"])
def test_red_ci_on_our_pull_request_withdraws_fixed_and_escalates_once(shop, hosted, proposed, log):
    shop.add_run(log, branch="citriage/fix", event="pull_request")
    visit(hosted)
    (incident,) = visit(hosted).incidents
    assert proposed.title == "[CI is red] Count every price"
    assert "not a proven fix" in proposed.body
    assert [issue.title for issue in shop.issues] == ["The fix in #1 fails its own CI"]
    assert (hosted.report(incident).status, claim_due(hosted)) == ("needs_human", [])


def test_a_failure_of_the_base_that_it_never_claimed_withdraws_nothing(shop, hosted, proposed):
    shop.add_run(GROSS)
    shop.add_run(GROSS, branch="citriage/fix", event="pull_request")
    visit(hosted)
    assert (proposed.title, shop.issues) == (FIX.title, [])


def test_a_default_branch_that_stays_red_is_escalated_once_and_resolved(shop, hosted, proposed):
    visit(hosted)
    assert shop.issues == []
    for _ in range(2):
        visit(hosted_on(shop, red_hours=0))
    (alert,) = shop.issues
    assert proposed.link in alert.body
    shop.add_green_run()
    visit(hosted)
    assert alert.state == "closed"


def test_repeats_go_under_the_escalation_and_ever_more_rarely(shop, hosted):
    escalated(hosted, found(shop, hosted))
    for _ in range(4):
        shop.add_run(TOTAL)
        visit(hosted)
    (alert,) = shop.issues
    assert "assert 2 == 3" in alert.body
    assert ["2 runs" in alert.comments[0].body, "4 runs" in alert.comments[1].body, len(alert.comments)] == [
        1,
        1,
        2,
    ]


def test_a_logs_text_stays_text_in_an_escalation(shop, hosted):
    escalated(
        hosted, found(shop, hosted, pytest_log(total="AssertionError: @everyone ``` <img src=x> fixes #1"))
    )
    prose = "".join(shop.issues[0].body.split("````")[::2])
    assert not any(markup in prose for markup in ("@everyone", " <img", " #1"))


def test_an_observed_repository_is_never_written_to(shop, github):
    hosted = hosted_on(shop, mode="observe", red_hours=0)
    escalated(hosted, found(shop, hosted))
    shop.add_run(TOTAL)
    visit(hosted)
    shop.add_green_run()
    visit(hosted)
    assert (github.writes, kinds(hosted)) == ([], ["triaged", "green"])


def test_a_flow_that_keeps_dying_ends_in_one_alert(shop, hosted):
    hosted.note(found(shop, hosted), state="started", tries=3)
    visit(hosted)
    assert ["broke off 3 times" in issue.title for issue in shop.issues] == [True]
    assert claim_due(hosted, patience=timedelta()) == []


def test_the_one_comment_on_a_pull_request_is_kept_up_to_date(shop, hosted):
    pull = shop.add_pull("feature", {"a": "a"})
    on_pull = {"branch": "feature", "event": "pull_request"}
    for path, log in [("a.yml", TOTAL), ("b.yml", GROSS), ("b.yml", "curl: (56) Connection reset by peer")]:
        escalated(hosted, found(shop, hosted, log, path=path, **on_pull))
    (comment,) = pull.comments
    assert [error in comment.body for error in ("2 == 3", "NameError", "reset by peer")] == [
        True,
        False,
        True,
    ]
    for path in ("a.yml", "b.yml"):
        shop.add_green_run(path=path, **on_pull)
    visit(hosted)
    assert (pull.comments, shop.issues) == ([comment], [])
    assert "are gone" in comment.body


def test_a_closed_pull_request_is_forgotten(shop, hosted):
    pull = shop.add_pull("feature", {"a": "a"})
    found(shop, hosted, branch="feature", event="pull_request")
    shop.close(pull)
    assert visit(hosted).all_green
    assert visit(hosted, look_back=timedelta(days=1)).all_green


def rerun(shop, hosted, log):
    incident = found(shop, hosted, log)
    hosted.desk.rerun(incident.run)
    hosted.note(incident, state="rerun", mode="fix")
    visit(hosted)
    return shop.attempts[-1]


@pytest.mark.parametrize(("closed_as", "state"), [("completed", "open"), ("not_planned", "closed")])
def test_a_named_test_that_passes_again_has_one_issue(shop, hosted, closed_as, state):
    for _ in range(2):
        shop.finish(rerun(shop, hosted, TOTAL), "success")
        assert visit(hosted).all_green
        (issue,) = shop.issues
        seen = issue.state
        shop.close(issue, reason=closed_as)
    assert (issue.title, seen) == ("Flaky test: tests/test_total.py::test_total", state)
    assert issue.body.count("/actions/runs/") == 2


def test_a_pass_with_no_test_named_was_infra(shop, hosted):
    shop.finish(rerun(shop, hosted, "curl: (56) Connection reset by peer"), "success")
    visit(hosted)
    assert (shop.issues, kinds(hosted)) == ([], ["blip", "green"])


def test_a_second_failure_is_triaged_again(shop, hosted):
    again = rerun(shop, hosted, TOTAL)
    assert claim_due(hosted) == []
    shop.finish(again, "failure", TOTAL)
    visit(hosted)
    assert [incident.run.attempt for incident in claim_due(hosted)] == [2]


def ask(shop, hosted, **changes):
    incident = next(iter(hosted.docket().incidents.values()), None) or found(shop, hosted)
    asked = Approvals(hosted.store).ask(request(**changes)).request
    hosted.alerts.ask(asked)
    hosted.note(incident, state="waiting", approvals=(asked.id,))
    return asked


@pytest.mark.parametrize(
    ("said", "answer", "note"),
    [
        ("/approve", "approve", ""),
        ("/Reject  too risky\r\n", "reject", "too risky"),
        ("/amend use B", "amend", "use B"),
    ],
)
def test_an_answer_in_the_issue_counts_from_those_who_can_write(shop, hosted, said, answer, note):
    asked, shop.writers = ask(shop, hosted), {"maintainer", "echo[bot]"}
    (issue,) = shop.issues
    for body, author in [("/approve", "stranger"), ("/approve", "echo[bot]"), ("> /approve", "maintainer")]:
        shop.add_comment(issue, body, author)
    visit(hosted)
    assert (Approvals(hosted.store).get(asked.id).outcome, claim_due(hosted)) == (None, [])
    for body in ("/amend", said, "/reject"):
        shop.add_comment(issue, body)
    visit(hosted)
    decision = Approvals(hosted.store).get(asked.id).decision
    assert (decision.answer, decision.approver, decision.note) == (answer, "maintainer", note)
    assert (issue.state, len(claim_due(hosted))) == ("closed", 1)


def test_an_expired_request_is_closed_and_carried_on(shop, hosted):
    ask(shop, hosted, seconds=0)
    visit(hosted)
    assert (shop.issues[0].state, len(claim_due(hosted))) == ("closed", 1)


def test_a_request_lapses_when_the_branch_goes_green(shop, hosted):
    ask(shop, hosted)
    shop.add_green_run()
    visit(hosted)
    assert (shop.issues[0].state, Approvals(hosted.store).unclosed()) == ("closed", [])
