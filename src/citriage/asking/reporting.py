"""Puts the answer together. It holds checked claims and nothing else that a model wrote."""

from collections.abc import Iterator, Sequence

from citriage.asking.library import Library
from citriage.asking.model import AskReport, Citation, Claim, Findings, Passage
from citriage.asking.words import key_words
from citriage.text import fenced, markdown

GIST_LINES = 4
STEM = 5


def listing(library: Library, question: str) -> AskReport:
    """All that can be done with no model."""
    passages = tuple(library.search([question]))
    lack = "With no ANTHROPIC_API_KEY, passages are listed and no answer is written."
    notes = *library.notes, lack if passages else "No passage was found."
    return AskReport(
        question=question, status="listed" if passages else "unanswered", passages=passages, notes=notes
    )


def conclude(question: str, findings: Findings, *, accepted: bool = False) -> AskReport:
    """Claims that were left when others were dropped are an answer only once a person has accepted them."""
    claims = findings.claims if accepted or not findings.fault else ()
    cited = {citation.page for claim in claims for citation in claim.citations}
    return AskReport(
        question=question,
        status="answered" if claims else "unanswered",
        answer="\n".join(map(_sentence, claims)) or None,
        claims=claims,
        passages=tuple(sorted(findings.passages, key=lambda passage: passage.page not in cited)),
        notes=(*findings.notes, *filter(None, [findings.fault])),
    )


def _sentence(claim: Claim) -> str:
    dispute = f" (disputed by {_places(claim.against)})" if claim.against else ""
    return f"{claim.statement} [{_places(claim.citations)}]{dispute}"


def _places(citations: Sequence[Citation]) -> str:
    return ", ".join(dict.fromkeys(citation.source for citation in citations))


def quoted(claim: Claim) -> Iterator[str]:
    for prefix, citations in (("", claim.citations), ("But ", claim.against)):
        yield from (f'{prefix}{c.source}: "{" ".join(c.quote.split())}"' for c in citations)


def gist(passage: Passage, question: str) -> tuple[str, list[str]]:
    """The place and the text of the few lines that hold most of the question's words."""
    stems, lines = {word[:STEM] for word in key_words(question)}, passage.text.split("\n")

    def worth(start: int) -> tuple[int, bool]:
        window = " ".join(lines[start : start + GIST_LINES]).lower()
        return sum(stem in window for stem in stems), any(stem in lines[start].lower() for stem in stems)

    start = max(range(len(lines)), key=worth)
    offset = sum(len(line) + 1 for line in lines[:start])
    return passage.place_of(offset), [line for line in lines[start : start + GIST_LINES] if line.strip()]


def page(report: AskReport) -> str:
    parts = [f"# {markdown(report.question)}"]
    for number, claim in enumerate(report.claims, 1):
        parts += [f"**{number}.** {markdown(claim.statement)}", fenced("\n".join(quoted(claim)))]
    for passage in () if report.claims else report.passages:
        place, lines = gist(passage, report.question)
        parts += [markdown(place), fenced("\n".join(lines))]
    return "\n\n".join([*parts, *(f"> {markdown(note)}" for note in report.notes)])
