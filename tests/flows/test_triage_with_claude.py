"""The edges that pass through a model, with the real SDK and a scripted server."""

import json

import pytest

from support.claude import ScriptedClaude, answer, call, error
from support.shop import BROKEN, CONFIG, TEST, passes_in_a_fresh_clone, regressed_shop, shop

EDITED = answer(result="edited", title="Double the price again", explanation="It was tripled.")
NO_DOUBTS = [answer(doubts=[])]


def rewrite(to):
    return [call("edit", path="src/prices.py", old="price * 3", new=to), EDITED]


def first_prompts(claude):
    return [each["messages"][0]["content"] for each in claude.asked("Repair") if len(each["messages"]) == 1]


def test_a_refusal_goes_back_to_the_fixer_and_a_second_run_spends_nothing(run, tmp_path):
    repo = regressed_shop(tmp_path)
    forward = [
        call("edit", path="src/prices.py", old="price * 3", new="price + price"),
        call("run_test"),
        EDITED,
    ]
    with ScriptedClaude(Repair=[*rewrite("price * 4"), *forward], Doubts=[answer(doubts=["odd"])]) as claude:
        report = run(repo, claude)
        paid_calls = len(claude.calls)
        again = run(repo, claude)
    (failure,) = report.failures
    assert (report.status, failure.fix.method, len(failure.refusals)) == ("fixed", "model", 1)
    assert "odd" in failure.fix.warnings[0]
    assert set(report.costs) == {"fixer", "skeptic"}
    assert passes_in_a_fresh_clone(repo, report.branch, tmp_path)
    opening, retry = first_prompts(claude)
    assert all(part in opening for part in (TEST, "assert double(4) == 8", "+    return price * 3"))
    assert all(part in retry for part in ("price * 4", "16 == 8"))
    assert claude.asked("Repair")[-1]["messages"][-1]["content"][0]["content"] == "They pass."
    assert (again.branch, again.tokens, len(claude.calls)) == (report.branch, 0, paid_calls)


def test_after_the_retries_the_revert_is_the_fallback(run, tmp_path):
    with ScriptedClaude(Repair=rewrite("price * 4") * 9) as claude:
        report = run(regressed_shop(tmp_path), claude, max_retries=1)
    (failure,) = report.failures
    assert (report.status, failure.fix.method, len(first_prompts(claude))) == ("fixed", "revert", 2)
    assert "refused before" in failure.refusals[1].reason


def test_with_no_revert_to_fall_back_on_it_escalates(run, tmp_path):
    cheat = call("edit", path="tests/test_prices.py", old="== 8", new="== 12")
    script = {
        "Classification": [answer(category="bug", confidence=1, reasoning="")],
        "Repair": [cheat, EDITED],
    }
    with ScriptedClaude(**script) as claude:
        report = run(shop(tmp_path, {"src/prices.py": BROKEN}), claude, max_retries=0)
    assert (report.status, report.branch) == ("needs_human", None)
    refusal = claude.asked("Repair")[1]["messages"][-1]["content"][0]
    assert refusal["is_error"]
    assert "is a test" in refusal["content"]


def test_an_outdated_test_is_handed_over_and_nothing_is_reverted(run, tmp_path):
    outdated = answer(result="test_is_outdated", title="", explanation="Tripling was meant.")
    with ScriptedClaude(Repair=[outdated]) as claude:
        report = run(regressed_shop(tmp_path), claude)
    assert (report.status, report.branch) == ("needs_human", None)
    assert "Tripling was meant." in report.failures[0].summary


@pytest.mark.parametrize(
    ("cap", "alert"), [({"max_spend_usd": 0.5}, "spend cap"), ({"max_tokens": 90_000}, "tokens")]
)
def test_at_a_cap_it_stops_the_model_alerts_and_keeps_what_it_can_prove(run, tmp_path, cap, alert):
    dear = call("read", path="src/prices.py") | {"usage": {"input_tokens": 3000, "output_tokens": 11_000}}
    with ScriptedClaude(Repair=lambda _: dear) as claude:
        report = run(regressed_shop(tmp_path), claude, **cap)
    assert 0 < report.spend_usd <= cap.get("max_spend_usd", 5)
    assert report.tokens <= cap.get("max_tokens", 2_000_000)
    assert alert in report.alerts[0]
    assert report.failures[0].fix.method == "revert"


def test_a_model_that_is_down_leaves_the_revert(run, tmp_path):
    with ScriptedClaude(Repair=lambda _: error(401)) as claude:
        report = run(regressed_shop(tmp_path), claude)
    assert (report.failures[0].fix.method, report.tokens) == ("revert", 0)


@pytest.mark.parametrize(
    ("category", "confidence", "status"),
    [
        ("flake", 1, "fixed"),
        ("bug", 0.69, "needs_human"),
        ("unknown", 1, "needs_human"),
        ("infra", 1, "needs_human"),
    ],
)
def test_the_classifier_gets_what_is_left_open_and_cannot_make_a_bug_a_flake(
    run, tmp_path, category, confidence, status
):
    silent = (
        "setup = []\n[checks]\nsmoke = \"cd src && python -c 'import prices; exit(prices.double(1) != 2)'\"\n"
    )
    repo = shop(tmp_path, {"citriage.toml": silent, "src/prices.py": BROKEN})
    guess = answer(category=category, confidence=confidence, reasoning="A guess.")
    with ScriptedClaude(
        Classification=[guess], Repair=rewrite("price * 2"), Doubts=list(NO_DOUBTS)
    ) as claude:
        report = run(repo, claude)
    assert report.status == status
    assert report.failures[0].category == ("bug" if category == "flake" else category)
    assert "No green commit" in json.dumps(claude.asked("Classification"))


def test_one_slip_that_fails_two_checks_is_one_cause_and_is_paid_for_once(run, tmp_path):
    smoke = """    smoke = "cd src && python -c 'from prices import double; assert double(1) == 2'"\n"""
    repo = regressed_shop(tmp_path, {"citriage.toml": CONFIG + smoke})
    with ScriptedClaude(Repair=rewrite("price + price"), Doubts=list(NO_DOUBTS)) as claude:
        report = run(repo, claude)
    assert (report.status, len(report.failures), len(claude.calls)) == ("fixed", 1, 3)
    assert repo.git("rev-list", "--count", f"main..{report.branch}").strip() == "1"
