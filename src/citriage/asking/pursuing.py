"""One question's way to an answer: route, retrieve, answer, check, and again where that fails."""

from collections.abc import Sequence

from citriage.agents.loop import Agents
from citriage.agents.model import NoAnswer
from citriage.agents.prompts import sections
from citriage.asking.citing import Quotation, cite, numbered
from citriage.asking.library import Library, interleaved
from citriage.asking.model import Claim, Findings, Passage, clean_words
from citriage.errors import CapReached, ServiceError
from citriage.frozen import Frozen
from citriage.progress import say
from citriage.text import counted

RETRIES = 2
MOST_QUERIES = 4
MOST_CLAIMS = 8
PASSAGES, MORE_ON_A_RETRY = 12, 4


class Route(Frozen):
    sources: tuple[str, ...]
    """Those of the offered sources that may hold the answer."""
    queries: tuple[str, ...]
    """Up to three keyword searches."""


class Assertion(Frozen):
    statement: str
    """One sentence of the answer."""
    quotations: tuple[Quotation, ...]


class Assertions(Frozen):
    claims: tuple[Assertion, ...]
    """None, where the passages do not answer the question."""


class Pursuit:
    def __init__(
        self, agents: Agents, library: Library, question: str, note: str = "", around: int = 0
    ) -> None:
        """`note` is a person's advice. `around` widens each passage by so many neighbours."""
        self._agents, self._library = agents, library
        self._question, self._note, self._around = question, note, around

    def run(self, path: str, web: Sequence[Passage] = ()) -> Findings:
        findings = Findings()
        for retries in range(RETRIES + 1):
            node = f"{path}, try {retries + 1}"
            try:
                route = self._route(findings, node)
                say(path, f"searching for {'; '.join(route.queries)}")
                findings = self._retrieve(route, findings, retries, web)
                findings = self._answer(findings, node)
            except (CapReached, ServiceError) as error:
                passages = findings.passages or tuple(self._library.search([self._question]))
                findings = findings.but(passages=passages, fault=f"The model stopped: {error}", stopped=True)
            say(path, findings.fault or f"{counted(len(findings.claims), 'claim')} checked", done=True)
            if findings.stopped or not findings.fault:
                break
        return findings

    def _route(self, last: Findings, node: str) -> Route:
        """A retry searches every source: the model's choice may be what failed."""
        offered, tried = ", ".join(self._library.sources), "\n".join(last.searches)
        prompt = sections(question=self._question, sources=offered, note=self._note, tried=tried)
        try:
            route = self._agents.ask("router", prompt, Route, node=f"{node}, route")
        except NoAnswer:
            route = Route(sources=(), queries=())
        queries = [self._note, self._question, *map(clean_words, route.queries)]
        return Route(
            sources=() if last.fault else route.sources,
            queries=tuple(dict.fromkeys(filter(None, queries)))[:MOST_QUERIES],
        )

    def _retrieve(self, route: Route, last: Findings, retries: int, web: Sequence[Passage]) -> Findings:
        most = (PASSAGES + MORE_ON_A_RETRY * retries) // (1 + self._around)
        found = self._library.search(route.queries, route.sources, most, self._around)
        searches = tuple(dict.fromkeys(last.searches + route.queries))
        return last.but(passages=tuple(interleaved([found, web])), searches=searches, claims=())

    def _answer(self, findings: Findings, node: str) -> Findings:
        if not findings.passages:
            return findings.but(fault="No passage was found.")
        prompt = sections(
            passages=numbered(findings.passages),
            question=self._question,
            note=self._note,
            fault=findings.fault,
        )
        try:
            asserted = self._agents.ask("answerer", prompt, Assertions, node=node).claims[:MOST_CLAIMS]
        except NoAnswer as error:
            return findings.but(fault=f"There was no usable reply: {error}.")
        claims = tuple(filter(None, (_checked(assertion, findings.passages) for assertion in asserted)))
        if dropped := len(asserted) - len(claims):
            fault = f"Dropped {counted(dropped, 'claim')} whose quoted words are not in the passage cited."
            return findings.but(claims=claims, fault=fault)
        return findings.but(
            claims=claims, fault=None if claims else "The passages do not answer the question."
        )


def _checked(assertion: Assertion, passages: Sequence[Passage]) -> Claim | None:
    """One invented quotation sinks the claim, whatever else it cites."""
    citations = [cite(quotation, passages) for quotation in assertion.quotations]
    if not (citations and all(citations) and assertion.statement.strip()):
        return None
    statement = clean_words(" ".join(assertion.statement.split()))
    return Claim(statement=statement, citations=tuple(dict.fromkeys(filter(None, citations))))
