"""What `--deep` adds: angles, pages from the web, and a cross-check of each claim."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from citriage.agents.loop import Agents
from citriage.agents.prompts import sections
from citriage.asking import ranking
from citriage.asking.citing import Quotation, cite, numbered
from citriage.asking.index import Document, Index
from citriage.asking.library import Library, interleaved
from citriage.asking.model import Citation, Claim, Findings, Passage, clean_words
from citriage.asking.pursuing import Pursuit
from citriage.errors import CapReached, ServiceError
from citriage.frozen import Frozen
from citriage.logs.redact import redact
from citriage.operator import Asking
from citriage.text import counted

MOST_ANGLES = 4
MOST_CLAIMS = 16
AROUND = 1
"""A hit is read in its original, with so many passages on either side."""
WEB_PASSAGES = 4
OTHER_PASSAGES = 8


class Angle(Frozen):
    question: str
    """It stands alone."""
    web: bool
    """Whether public pages could answer it."""


class Angles(Frozen):
    angles: tuple[Angle, ...]


class CrossCheck(Frozen):
    follows: bool
    """Whether the claim's own quotations, read in their passages, say what it says."""
    agreeing: tuple[Quotation, ...]
    disagreeing: tuple[Quotation, ...]


def split(agents: Agents, question: str, note: str) -> list[Angle]:
    """The splitter sees no source. A person's note may quote one, so then no angle goes to the web."""
    try:
        angles = agents.ask("splitter", sections(question=question, note=note), Angles).angles
    except (CapReached, ServiceError):
        angles = ()  # the pursuit meets the same fault, and reports it
    held = {
        text: Angle(question=text, web=angle.web and not note)
        for angle in angles
        if (text := clean_words(angle.question))
    }
    return list(held.values())[:MOST_ANGLES] or [Angle(question=question, web=not note)]


def research(
    agents: Agents, library: Library, settings: Asking, angle: Angle, note: str, path: str
) -> Findings:
    web, notes = list[Passage](), list[str]()
    if settings.web and angle.web:
        try:
            web = _from_the_web(agents, angle.question, settings.web_domains, path)
        except (CapReached, ServiceError) as error:
            notes.append(f"The web was not searched: {error}")
    findings = Pursuit(agents, library, angle.question, note, AROUND).run(path, web)
    notes += [f"Left open: {angle.question} {findings.fault}"] if findings.fault else []
    return findings.but(notes=tuple(notes))


def _from_the_web(agents: Agents, question: str, domains: Sequence[str], path: str) -> list[Passage]:
    """Only the text of fetched pages is kept: nothing that the scout says is evidence."""
    pages = agents.browse("scout", sections(question=question), domains, node=f"{path}, web")
    with TemporaryDirectory() as folder:
        index = Index(Path(folder))
        index.update("web", [Document(redact(page.url), "", "docs", page.text) for page in pages])
        return ranking.search(index, ["web"], question, WEB_PASSAGES, AROUND)


def pool(parts: Sequence[Findings]) -> Findings:
    """Each angle's first claims come first, so that a limit cuts none out altogether."""
    placed = sorted((pair for part in parts for pair in enumerate(part.claims)), key=lambda pair: pair[0])
    claims: dict[str, Claim] = {}
    for _, claim in placed:
        claims.setdefault(claim.statement.casefold(), claim)
    return Findings(
        claims=tuple(claims.values())[:MOST_CLAIMS],
        passages=tuple(interleaved(part.passages for part in parts)),
        searches=tuple(dict.fromkeys(search for part in parts for search in part.searches)),
        stopped=any(part.stopped for part in parts),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def cross_check(agents: Agents, library: Library, claim: Claim, seen: Sequence[Passage]) -> Claim | None:
    """None where it does not follow from what it quotes. Other sources count only by checked quotations."""
    own = [passage for passage in seen if any(_holds(passage, citation) for citation in claim.citations)]
    others = interleaved(
        [library.search([claim.statement]), [passage for passage in seen if passage not in own]]
    )
    passages = [*own, *others[:OTHER_PASSAGES]]
    quotes = "\n".join(f"{citation.source}: {citation.quote}" for citation in claim.citations)
    prompt = sections(passages=numbered(passages), claim=claim.statement, quotations=quotes)
    try:
        check = agents.ask("checker", prompt, CrossCheck)
    except (CapReached, ServiceError):
        return claim
    agreeing, against = (
        tuple(dict.fromkeys(filter(None, (cite(quotation, passages) for quotation in quotations))))
        for quotations in (check.agreeing, check.disagreeing)
    )
    cited = {citation.page for citation in claim.citations}
    further = tuple({citation.page: citation for citation in agreeing if citation.page not in cited}.values())
    return (
        claim.but(citations=claim.citations + further, against=against, cross_checked=True)
        if check.follows
        else None
    )


def _holds(passage: Passage, citation: Citation) -> bool:
    return passage.page == citation.page and citation.quote in passage.text


def rank(findings: Findings, checked: Sequence[Claim | None]) -> Findings:
    """Undisputed claims first, then by how many documents bear them out."""
    claims = sorted(
        filter(None, checked),
        key=lambda claim: (
            bool(claim.against),
            not claim.cross_checked,
            -len({c.page for c in claim.citations}),
        ),
    )
    counts = {
        "dropped by the cross-check, as not following from the words quoted": len(checked) - len(claims),
        "not cross-checked, since the model stopped": sum(not claim.cross_checked for claim in claims),
    }
    notes = tuple(f"{counted(count, 'claim')} {fate}." for fate, count in counts.items() if count)
    fault = None if claims else "No angle gave a claim that stands."
    return findings.but(claims=tuple(claims), notes=findings.notes + notes, fault=fault)
