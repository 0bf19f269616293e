"""A question, the passages found for it, and what can be said from them."""

from typing import Literal

from citriage.errors import InputError
from citriage.frozen import Frozen
from citriage.logs.redact import redact
from citriage.text import encodable

Status = Literal["answered", "listed", "unanswered", "awaiting_approval"]

LONGEST_QUESTION = 2_000


class Passage(Frozen):
    source: str
    """Its place: `docs/a.md:12`, `commit 1a2b3c4d5e6f`, `triage RUN`, or a URL."""
    text: str
    page: str
    """The file, thread or other document that it is part of."""
    line: int
    heading: str = ""

    def place_of(self, offset: int) -> str:
        """The place of a character of its text. Only in a file does that name a line."""
        lines_before = self.text.count("\n", 0, offset)
        return self.source if self.source == self.page else f"{self.page}:{self.line + lines_before}"


class Citation(Frozen):
    """Made only by `citing`, from words that it has found in a passage."""

    source: str
    page: str
    quote: str


class Claim(Frozen):
    statement: str
    citations: tuple[Citation, ...]
    against: tuple[Citation, ...] = ()
    """Where a source says otherwise."""
    cross_checked: bool = False


class Findings(Frozen):
    """What came of one question, or of all the angles on one."""

    claims: tuple[Claim, ...] = ()
    passages: tuple[Passage, ...] = ()
    searches: tuple[str, ...] = ()
    fault: str | None = None
    """Why the claims are no answer yet."""
    stopped: bool = False
    """A cap is reached or the model is out of reach, so that no further try can help."""
    notes: tuple[str, ...] = ()


class AskReport(Frozen):
    question: str
    status: Status
    answer: str | None = None
    claims: tuple[Claim, ...] = ()
    passages: tuple[Passage, ...] = ()
    notes: tuple[str, ...] = ()
    """What was not searched, was dropped or is still open."""
    approval: str | None = None
    """The id to give to `citriage approve`."""
    tokens: int = 0
    spend_usd: float = 0


def clean_question(question: str) -> str:
    if len(question) > LONGEST_QUESTION:
        raise InputError(f"the question has {len(question):,} characters; the most is {LONGEST_QUESTION:,}")
    if not any(character.isalnum() for character in question):
        raise InputError("the question has no word in it")
    return clean_words(question)


def clean_words(text: str) -> str:
    """A person's or a model's words, fit to search for and to store."""
    return redact(encodable(text.strip()))[:LONGEST_QUESTION]
