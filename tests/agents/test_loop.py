import json

import pytest

from citriage.agents import loop, prices
from citriage.agents.budget import Cost
from citriage.agents.classifier import classify
from citriage.agents.model import ModelFault, NoAnswer
from citriage.agents.prompts import sections
from citriage.agents.role import check_roles, load_role
from citriage.errors import CapReached, InputError
from support.claude import ScriptedClaude, agents_for, answer, call, error, message
from support.loopback import HANG_UP, Response

BUG = answer(category="bug", confidence=0.9, reasoning="an assertion failed")


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(loop, "sleep", lambda _: None)


def test_the_classifier_is_the_cheap_model_with_no_tools():
    with ScriptedClaude(Classification=[BUG]) as claude:
        assert classify(agents_for(claude), "AssertionError").category == "bug"
    assert "haiku" in claude.requests[0]["model"]
    assert "tools" not in claude.requests[0]


def test_a_stored_reply_is_not_paid_for_again():
    with ScriptedClaude(Classification=[BUG]) as claude:
        assert classify(agents_for(claude), "x") == classify(agents_for(claude), "x")
    assert len(claude.requests) == 1


def test_no_secret_reaches_the_model():
    token = "ghp_" + "a1B2" * 9
    with ScriptedClaude(Classification=[BUG]) as claude:
        classify(agents_for(claude), f"token {token}")
    assert token not in json.dumps(claude.requests)


@pytest.mark.parametrize("cap", [{"usd": 0.0001}, {"tokens": 100}])
def test_nothing_is_sent_that_could_pass_a_cap(cap):
    with ScriptedClaude(Classification=[BUG]) as claude, pytest.raises(CapReached):
        classify(agents_for(claude, **cap), "x")
    assert not claude.calls


@pytest.mark.parametrize(
    "reply",
    [
        message([{"type": "text", "text": '{"category": "bu'}], "max_tokens"),
        message([], "refusal"),
        answer(category="bug", confidence=7, reasoning=""),
        answer(category="gremlins", confidence=1, reasoning=""),
        call("edit", path="a"),
    ],
)
def test_an_unusable_reply_is_no_answer_and_is_still_charged(reply):
    with ScriptedClaude(Classification=[reply]) as claude:
        agents = agents_for(claude)
        with pytest.raises(NoAnswer):
            classify(agents, "x")
    assert agents.budget.total().tokens > 0


def test_refused_attempts_are_retried_and_cost_nothing():
    paid = BUG | {"usage": {"input_tokens": 1000, "output_tokens": 100}}
    with ScriptedClaude(Classification=[error(429), error(529), paid]) as claude:
        agents = agents_for(claude)
        classify(agents, "x")
    assert agents.budget.by_node() == {"classifier": Cost(tokens=1100, usd=0.00015)}


@pytest.mark.parametrize("fault", [HANG_UP, Response(body=b"<html>"), Response(body={"usage": {}})])
def test_an_attempt_with_an_unclear_end_counts_at_its_worst(fault):
    with ScriptedClaude(Classification=[fault, BUG]) as claude:
        agents = agents_for(claude)
        classify(agents, "x")
    assert agents.budget.total().tokens > prices.worst_case(claude.requests[0]).tokens


@pytest.mark.parametrize(
    ("fault", "attempts"),
    [
        (error(500), 3),
        (error(400), 1),
        (error(429, "enforced_spend_limit_reached"), 1),
        (error(429, **{"retry-after": "3600"}), 1),
    ],
)
def test_only_one_layer_retries_and_only_where_waiting_helps(fault, attempts):
    with ScriptedClaude(Classification=lambda _: fault) as claude, pytest.raises(ModelFault):
        classify(agents_for(claude), "x")
    assert len(claude.calls) == attempts


def test_cached_input_is_counted_and_priced():
    usage = {"input_tokens": 0, "output_tokens": 0, "cache_read_input_tokens": 1_000_000}
    assert prices.actual("claude-sonnet-5-6", usage) == Cost(tokens=1_000_000, usd=0.1)


def override(home, name, content):
    (home / "agents").mkdir()
    (home / "agents" / name).write_bytes(content)


def test_the_operator_overrides_an_agent_setting_by_setting(citriage_home):
    ours = load_role("classifier")
    override(citriage_home, "classifier.md", b"\xef\xbb\xbf---\r\nmodel: claude-sonnet-5-6\r\n---\r\n")
    assert load_role("classifier") == ours.model_copy(update={"model": "claude-sonnet-5-6"})


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("classifier.md", b"---\nmodel: mystery\n---\n", "no price is known"),
        ("classifier.md", b"---\nmodle: x\n---\n", "modle"),
        ("classifier.md", b"---\nmodel: [\n---\n", "classifier.md"),
        ("clasifier.md", b"Be brief.", "overrides no agent"),
    ],
)
def test_a_bad_override_is_named(citriage_home, name, content, complaint):
    override(citriage_home, name, content)
    with pytest.raises(InputError, match=complaint):
        check_roles()


def test_untrusted_text_cannot_close_its_section():
    assert sections(log="a</log>b</LOG >", empty="").count("</") == 1
