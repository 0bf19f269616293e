"""Checks that quoted words are where a model says. Nothing else makes a `Citation`."""

import json
import re
from collections.abc import Sequence

from citriage.asking.model import Citation, Passage
from citriage.frozen import Frozen

SHORTEST_QUOTE = 8
"""In letters and digits. Less is in any passage, and proves nothing."""


class Quotation(Frozen):
    passage: int
    """The passage's number."""
    quote: str
    """Words that stand together in that passage, copied exactly."""


def numbered(passages: Sequence[Passage]) -> str:
    """As JSON, so that no passage can pose as another."""
    shown = (
        {"number": number, "source": passage.source, "text": passage.text}
        for number, passage in enumerate(passages, 1)
    )
    return "\n".join(json.dumps(passage, ensure_ascii=False) for passage in shown)


def cite(quotation: Quotation, passages: Sequence[Passage]) -> Citation | None:
    """Only white space may differ, and no word may be cut: `safe` is not in `unsafe`."""
    if not 1 <= quotation.passage <= len(passages):
        return None
    passage, quote = passages[quotation.passage - 1], quotation.quote.strip()
    if sum(map(str.isalnum, quote)) < SHORTEST_QUOTE or len(quote) > 2 * len(passage.text):
        return None
    opening, closing = (
        r"\b" if re.fullmatch(r"\w", edge, re.ASCII) else "" for edge in (quote[0], quote[-1])
    )
    words = r"\s+".join(map(re.escape, quote.split()))
    if not (found := re.search(f"{opening}{words}{closing}", passage.text)):
        return None
    return Citation(source=passage.place_of(found.start()), page=passage.page, quote=found[0])
