import pytest

from citriage.asking.citing import Quotation, cite
from citriage.asking.model import Passage
from citriage.asking.pursuing import Pursuit
from citriage.asking.reporting import conclude
from support.asking import KEPT, QUESTION, claiming, library_of, prompt_of, routing, shown
from support.claude import ScriptedClaude, agents_for, answer, error, message

INVENTED = "A cart is kept for ever"
PASSAGE = Passage(
    source="a.md:10", page="a.md", line=10, text="Intro.\nIt is unsafe to share\n  a cart (or two)."
)


def pursue(repo, question=QUESTION, usd=5, library=None, **scripts):
    with ScriptedClaude(**{"Route": routing()} | scripts) as claude:
        return Pursuit(agents_for(claude, usd), library or library_of(repo), question).run("question"), claude


class Unasked:
    shelves = ("unasked",)
    refreshed = 0

    def refresh(self, index):
        self.refreshed += 1
        return 0


@pytest.mark.parametrize(
    ("number", "quote", "place"),
    [
        (1, "unsafe to share a cart", "a.md:11"),
        (1, " a cart (or two). ", "a.md:12"),
        (1, "safe to share a cart", None),
        (1, "It is unsafe to sha", None),
        (1, "It is ... a cart (or two)", None),
        (1, "It is unsafe.*cart", None),
        (1, "It is", None),
        (1, "", None),
        (0, "unsafe to share", None),
        (-1, "unsafe to share", None),
        (2, "unsafe to share", None),
    ],
)
def test_a_quotation_must_stand_in_the_passage_that_it_names(number, quote, place):
    citation = cite(Quotation(passage=number, quote=quote), [PASSAGE])
    assert (citation and citation.source) == place


def test_the_answer_is_made_of_checked_claims_with_the_lines_that_code_found(repo):
    findings, claude = pursue(repo, Assertions=claiming(KEPT))
    assert conclude(QUESTION, findings).answer == f"So: {KEPT}. [docs/carts.md:5]"
    assert len(claude.requests) == 2


def test_empty_evidence_never_reaches_the_answerer(repo):
    findings, claude = pursue(repo, "Who feeds the zebras?", Assertions=claiming(KEPT))
    assert (findings.fault, findings.stopped) == ("No passage was found.", False)
    assert (len(claude.asked("Route")), claude.asked("Assertions")) == (3, [])


def test_a_retry_searches_with_other_words(repo):
    findings, claude = pursue(
        repo, "Basket lifetime?", Route=[routing("trolley"), routing("cart")], Assertions=claiming(KEPT)
    )
    assert "trolley" in prompt_of(claude.asked("Route")[1])
    assert findings.fault is None and len(findings.claims) == 1


@pytest.mark.parametrize(
    "first",
    [
        claiming(KEPT, INVENTED),
        claiming(),
        answer(claims=[{"statement": "For ever.", "quotations": []}]),
        answer(
            claims=[{"statement": "Both.", "quotations": [{"passage": n, "quote": KEPT} for n in (1, 2)]}]
        ),
        message([], "refusal"),
    ],
)
def test_a_failed_check_retrieves_again(repo, first):
    findings, claude = pursue(repo, Assertions=[first, claiming(KEPT)])
    assert [claim.statement for claim in findings.claims] == [f"So: {KEPT}."]
    assert (findings.fault, len(claude.asked("Route"))) == (None, 2)


def test_after_two_retries_what_is_left_is_an_answer_only_if_a_person_accepts_it(repo):
    findings, claude = pursue(repo, Assertions=claiming(INVENTED, KEPT))
    assert len(claude.asked("Assertions")) == 3
    assert conclude(QUESTION, findings).answer is None
    assert conclude(QUESTION, findings, accepted=True).answer == f"So: {KEPT}. [docs/carts.md:5]"


def test_the_route_is_held_to_the_sources_that_are_allowed(repo):
    github = Unasked()
    route = routing(sources=["slack", "web", "Repository"])
    library = library_of(repo, github=github)
    findings, _ = pursue(repo, library=library, Route=route, Assertions=claiming(KEPT))
    assert findings.fault is None and list(library.indexed) == ["repository"] and not github.refreshed


def test_a_retry_searches_every_source(repo):
    findings, claude = pursue(repo, Route=routing(sources=["history"]), Assertions=claiming(KEPT))
    (request,) = claude.asked("Assertions")
    assert findings.fault is None and shown(request)[0]["source"] == "docs/carts.md:1"


@pytest.mark.parametrize(
    ("usd", "route", "cause"), [(0, routing(), "spend cap"), (5, [error(401)], "Anthropic")]
)
def test_when_the_model_stops_the_passages_are_still_listed(repo, usd, route, cause):
    findings, _ = pursue(repo, usd=usd, Route=route)
    assert findings.stopped and cause in findings.fault
    assert findings.passages[0].source == "docs/carts.md:1"
