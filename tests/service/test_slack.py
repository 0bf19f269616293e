"""The real SDK against the stand-in, with the faults that Slack has."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citriage.blocks.slack import open_channel, open_chat
from citriage.chat import layout
from citriage.chat.clicks import Click, take_click
from citriage.deployments.service import hear_click
from citriage.errors import ServiceError
from citriage.hosting.alerts import Alert
from citriage.hosting.model import Topic
from citriage.state.approvals import Approvals
from citriage.state.effects import Effects
from citriage.state.folder import local_store
from citriage.tasks.github import open_hosted
from citriage.triage.cause import EvidenceLine
from citriage.triage.report import Failure
from citriage.unattended.inbox import CLICKS, Inbox, read_letter
from support.approvals import request
from support.loopback import HANG_UP, Response
from support.slack import APP_TOKEN, GARBAGE, click, error, rate_limit, shown

TOPIC = Topic(name="red")
TOKEN_IN_LOG = "ghp_" + "a1B2c3" * 6


def alert(text="ConnectionError", causes=1):
    evidence = (EvidenceLine(line=7, text=text),)
    failure = Failure(name=text, fingerprint="f", category="infra", confidence=0.9, summary=text, evidence=evidence,
                      next_steps=("Check the runner.",))  # fmt: skip
    links = {"CI, run 5": "https://github.example/acme/shop/actions/runs/5"}
    return Alert(topic=TOPIC, repository="acme/shop", commit="a" * 40, title=f"CI is red: {text}",
                 failures=(failure,) * causes, links=links)  # fmt: skip


def alerts(**options):
    """As a new process would have them."""
    return open_hosted(local_store(), "acme/shop", **options).alerts


def press(message, action, member="U0ANN", note=None):
    channel = open_channel("#dev-alerts", Effects(local_store()))
    pressed = Click.model_validate(click(message, action, member, note))
    take_click(pressed, Approvals(local_store()), ["U0ANN"], channel)


@pytest.fixture
def asked(shop, slack):
    approval = Approvals(local_store()).ask(request())
    alerts().ask(approval.request)
    return approval.request, slack.posts("#dev-alerts")[0]


def test_an_escalation_has_class_evidence_links_and_steps_and_repeats_go_in_its_thread(shop, slack):
    for _ in range(2):
        alerts().escalate(alert())
        alerts().follow_up(TOPIC, "2 runs", "It has now failed 2 runs.")
        alerts().resolve(TOPIC, "Green again.")
        alerts().follow_up(Topic(name="never raised"), "2 runs", "Nothing.")
    (post,) = slack.posts("#dev-alerts")
    for part in (
        "infra (confidence 0.90)",
        "7 | ConnectionError",
        "runs/5|CI, run 5>",
        "• Check the runner.",
    ):
        assert part in shown(post)
    assert [reply["text"] for reply in slack.replies(post)] == ["It has now failed 2 runs.", "Green again."]
    assert not shop.issues


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize(
    "fault", [HANG_UP, GARBAGE, Response(502, b""), Response(200, []), error("fatal_error")]
)
def test_an_unclear_failure_gives_one_post(shop, slack, fault, after):
    slack.fail("chat.postMessage", fault, after=after)
    alerts().escalate(alert())
    slack.fail("chat.postMessage", fault, after=after)
    alerts().follow_up(TOPIC, "again", "Again.")
    assert (len(slack.posts("#dev-alerts")), len(slack.messages), shop.issues) == (1, 2, [])


def test_a_short_rate_limit_is_waited_out(shop, slack):
    slack.fail("chat.postMessage", rate_limit(0), times=2)
    alerts().escalate(alert())
    assert (len(slack.messages), shop.issues) == (1, [])


def test_workers_at_once_and_lost_state_repeat_nothing(shop, slack, citriage_home):
    with ThreadPoolExecutor() as workers:
        list(workers.map(lambda _: alerts().escalate(alert()), range(4)))
    for number in range(20):
        slack.say("#dev-alerts", f"chatter {number}")
    shutil.rmtree(citriage_home / "state")
    alerts().escalate(alert())
    assert len(slack.messages) == 21


@pytest.mark.parametrize("fault", [error("not_in_channel"), rate_limit(3600), HANG_UP])
def test_what_slack_will_not_take_becomes_one_issue(shop, slack, fault):
    slack.fail("chat.postMessage", fault, times=3)
    for _ in range(4):
        alerts().escalate(alert())
    alerts().resolve(TOPIC, "Green again.")
    assert ([issue.state for issue in shop.issues], slack.messages) == (["closed"], [])


def test_with_no_slack_an_escalation_is_an_issue(shop, prefect):
    alerts().escalate(alert())
    assert [issue.title for issue in shop.issues] == ["CI is red: ConnectionError"]


def test_a_dry_run_and_the_mode_observe_post_nothing(shop, slack):
    hosted = open_hosted(local_store(), "acme/shop", dry_run=True)
    hosted.alerts.escalate(alert())
    alerts(mode="observe").escalate(alert())
    assert ([write.action for write in hosted.effects.writes], slack.messages) == (
        ["post in #dev-alerts"],
        [],
    )


def test_a_logs_text_pings_no_one_leaks_nothing_and_fits(shop, slack):
    alerts().escalate(
        alert(f"<!channel> @here ``` <https://evil.example|fix> {TOKEN_IN_LOG} " + "<&" * 9000, 60)
    )
    (post,) = slack.posts("#dev-alerts")
    assert "And 55 more causes." in shown(post)
    assert not any(part in str(post) for part in ("<!channel>", "<https://evil", TOKEN_IN_LOG))


@given(st.text("`<>&@a \n", min_size=1).filter(str.strip), st.sampled_from([1, 7, 999]))
def test_code_stays_in_its_fence_and_no_entity_is_cut(text, times):
    written = layout.code(text * times)["text"]["text"]
    inside = written[3:-3]
    assert len(written) <= 3000
    assert not {"<", ">"} & set(inside) and "``" not in inside
    assert inside.count("&") == sum(map(inside.count, ("&amp;", "&lt;", "&gt;")))


@pytest.mark.parametrize(("action", "note"), [("approve", None), ("reject", "no"), ("amend", "Call it URL")])
def test_an_approvers_click_decides_and_the_buttons_go(asked, slack, action, note):
    wanted, message = asked
    assert all(part in shown(message) for part in ("Impact: every later run", "Rollback: delete", "-A\n+B"))
    press(message, action, note=note)
    decision = Approvals(local_store()).get(wanted.id).decision
    assert (decision.answer, decision.note, "U0ANN" in decision.approver) == (action, note or "", True)
    assert f"The answer is {action}" in shown(message)
    assert "actions" not in [block["type"] for block in message["blocks"]]


@pytest.mark.parametrize(
    ("action", "member", "why"),
    [("approve", "U0EVE", "not among the approvers"), ("amend", "U0ANN", "needs a note")],
)
def test_a_click_that_does_not_count_is_told_so_in_private(asked, slack, action, member, why):
    press(asked[1], action, member)
    assert Approvals(local_store()).get(asked[0].id).outcome is None
    assert [(told["user"], why in told["text"]) for told in slack.whispers] == [(member, True)]


def test_an_old_button_does_not_answer_a_renewed_request(shop, slack):
    approvals, old = Approvals(local_store()), request(expires=datetime.now(UTC) - timedelta(hours=1))
    alerts().ask(approvals.ask(old).request)
    approvals.ask(request())
    press(slack.messages[0], "approve")
    assert approvals.get(old.id).outcome is None
    assert "a later one has taken its place" in slack.whispers[0]["text"]


def test_a_change_too_long_to_show_has_no_buttons(shop, slack):
    wanted = request(change="+line\n" * 1000)
    alerts().ask(wanted)
    assert "actions" not in [block["type"] for block in slack.messages[0]["blocks"]]
    assert f"citriage approve {wanted.id}" in shown(slack.messages[0])


def test_a_click_by_socket_mode_is_in_the_inbox_when_it_is_acknowledged(asked, slack):
    with slack.socket_mode() as deliver, open_chat().listening(APP_TOKEN, hear_click):
        assert deliver(click(asked[1], "approve", "U0ANN")) == {"envelope_id": "e1"}
    assert [read_letter(file).click.answer for file in Inbox().lanes()[CLICKS]] == ["approve"]


def test_history_is_plain_text_with_threads_and_links(slack):
    first = slack.say("#team", f"a &lt; b {TOKEN_IN_LOG}")
    slack.say("#team", "a reply", thread=first)
    for number in range(20):
        slack.say("#team", f"later {number}")
    *_, opening, reply = said = open_chat().history("#Team", 100)
    assert (len(said), said[0].text, reply.text) == (22, "later 19", "a reply")
    assert opening.text.startswith("a < b") and TOKEN_IN_LOG not in opening.text
    assert reply.link.startswith("https://acme.slack.example/archives/C") and reply.link.endswith(first["ts"])
    assert len(open_chat().history("#team", 3)) == 3
    with pytest.raises(ServiceError, match="no channel called #secret: invite it"):
        open_chat().history("#secret", 1)
