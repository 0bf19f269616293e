import json

import pytest

from citriage.agents import prices
from citriage.asking.model import Findings
from citriage.asking.reporting import conclude
from citriage.asking.researching import Angle, cross_check, pool, rank, research, split
from citriage.operator import Asking
from support.asking import KEPT, QUESTION, checking, claiming, library_of, routing, shown
from support.claude import ScriptedClaude, agents_for, answer, browsed, error

CODE = "carts are kept for 14 days"
URL, LAW = "https://law.example/carts", "Carts may be kept for 90 days at most"
WEB = Asking(web=True, web_domains=("law.example",))


def researched(repo, settings=WEB, *, web=True, usd=5, **scripts):
    with ScriptedClaude(**{"Route": routing(), "Pages": [browsed({URL: LAW})]} | scripts) as claude:
        agents, angle = agents_for(claude, usd), Angle(question=QUESTION, web=web)
        return research(agents, library_of(repo), settings, angle, "", "angle"), claude, agents.budget


def cross_checked(repo, quotes, checks):
    findings, *_ = researched(repo, web=False, Assertions=claiming(*quotes))
    with ScriptedClaude(CrossCheck=checks) as claude:
        agents, library = agents_for(claude), library_of(repo)
        return rank(
            findings, [cross_check(agents, library, claim, findings.passages) for claim in findings.claims]
        )


def test_the_web_agent_sees_no_private_source_and_no_other_agent_reaches_the_web(repo):
    findings, claude, _ = researched(repo, Assertions=claiming(LAW, KEPT))
    assert [claim.citations[0].source for claim in findings.claims] == [URL, "docs/carts.md:5"]
    (scout,) = (request for request in claude.requests if "tools" in request)
    assert scout["messages"] == [{"role": "user", "content": f"<question>\n{QUESTION}\n</question>"}]
    assert {tool["name"]: tool["allowed_domains"] for tool in scout["tools"]} == {
        "web_search": ["law.example"],
        "web_fetch": ["law.example"],
    }


@pytest.mark.parametrize(("settings", "web"), [(Asking(), True), (WEB, False)])
def test_the_web_needs_the_operators_yes_and_an_angle_that_calls_for_it(repo, settings, web):
    findings, claude, _ = researched(repo, settings, web=web, Assertions=claiming(KEPT))
    assert findings.claims and "web_search" not in json.dumps(claude.requests)


def test_a_search_is_charged_and_its_worst_case_covers_the_services_own_loop(repo):
    _, claude, budget = researched(repo, Assertions=claiming(KEPT))
    assert 0.01 < budget.by_node()["angle, web"].usd < 0.011
    usage = {
        "input_tokens": 1_400_000,
        "output_tokens": 30_000,
        "server_tool_use": {"web_search_requests": 1},
    }
    (request,) = claude.asked("Pages")
    worst, heavy = prices.worst_case(request), prices.actual(request["model"], usage)
    assert worst.usd > heavy.usd and worst.tokens > heavy.tokens


def test_a_search_that_could_pass_the_cap_is_not_made(repo):
    findings, claude, _ = researched(repo, usd=0.2, Assertions=claiming(KEPT))
    assert findings.claims and not claude.asked("Pages")
    assert "The web was not searched: this run's spend cap" in findings.notes[0]


def test_a_search_that_costs_more_than_was_reserved_is_charged_in_full_and_ends_the_spending(repo):
    huge = browsed({URL: LAW})
    huge["usage"] = huge["usage"] | {"input_tokens": 3_000_000}
    findings, claude, budget = researched(repo, Pages=[huge], Assertions=claiming(LAW))
    assert budget.total().tokens > 3_000_000 and findings.stopped and len(claude.requests) == 1


def test_a_paused_search_goes_on_and_a_pdf_is_no_evidence(repo):
    pdf = browsed({"https://law.example/a.pdf": "Carts are kept in base 64"})
    pdf["content"][-1]["content"]["content"]["source"].update(type="base64", media_type="application/pdf")
    _, claude, _ = researched(repo, Pages=[browsed({URL: LAW}, "pause_turn"), pdf], Assertions=claiming(LAW))
    places = [passage["source"] for passage in shown(claude.asked("Assertions")[0])]
    assert len(claude.asked("Pages")) == 2 and [place for place in places if "//" in place] == [URL]


def test_a_hit_is_read_with_what_stands_around_it(repo):
    beside = "Both limits were set by the auditors"
    repo.commit("Add", {"docs/limits.md": f"# Carts kept\n\n{'So it is. ' * 20}\n\n# Origin\n\n{beside}.\n"})
    findings, *_ = researched(repo, web=False, Assertions=claiming(beside))
    assert findings.claims[0].citations[0].source == "docs/limits.md:7"


def test_angles_are_bounded_and_a_persons_note_keeps_them_off_the_web():
    angles = [{"question": f"Angle {number}?", "web": True} for number in range(9)]
    with ScriptedClaude(Angles=lambda _: answer(angles=angles)) as claude:
        assert [angle.web for angle in split(agents_for(claude), QUESTION, "")] == [True] * 4
        assert [angle.web for angle in split(agents_for(claude), QUESTION, "See the wiki")] == [False] * 4


def test_claims_are_ranked_by_their_support_and_disagreements_are_shown(repo):
    checks = [
        checking(disagreeing=[CODE]),
        checking(agreeing=["An invented agreement"]),
        checking(agreeing=[KEPT]),
    ]
    findings = cross_checked(repo, [KEPT, "Each customer has one", "def expire_carts"], checks)
    assert conclude(QUESTION, findings).answer.split("\n") == [
        "So: def expire_carts. [src/expiry.py:1, docs/carts.md:5]",
        "So: Each customer has one. [docs/carts.md:3]",
        f"So: {KEPT}. [docs/carts.md:5] (disputed by src/expiry.py:2)",
    ]


def test_a_claim_that_does_not_follow_is_dropped_and_one_that_was_not_checked_says_so(repo):
    findings = cross_checked(repo, [KEPT, CODE], [checking(follows=False), error(400)])
    assert [(claim.statement, claim.cross_checked) for claim in findings.claims] == [(f"So: {CODE}.", False)]
    assert [note.split(",")[0] for note in findings.notes] == [
        "1 claim dropped by the cross-check",
        "1 claim not cross-checked",
    ]


def test_with_no_claim_from_any_angle_there_is_no_answer():
    assert rank(pool([Findings(fault="No passage was found.")]), []).fault
