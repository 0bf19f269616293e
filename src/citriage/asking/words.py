"""Turns a question into FTS5 queries. Every word is quoted, so none is read as query syntax."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

MOST_WORDS = 48
WORD = re.compile(r"[^\W_]+")
COMPOUND = re.compile(r"[^\W_]+(?:[-_./:]+[^\W_]+)*")
CONTRACTION = re.compile(r"(?:\b\w+n['\u2019]t|(?<=\w)['\u2019](?:s|re|ve|ll|d|m))\b", re.IGNORECASE)
HUMPED = re.compile(r"\b(?=\w*?(?:[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}))\w{3,80}")
HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
FILLERS = """
a about after again all also am an and any anything are as at be because been before being both but by can
could did do does doing for from get gets getting go goes going had has have here how i if in instead into is
it its just let like make makes me might more much must my need needs no not now of on one only onto or other
our out over own please possible really shall should so some something such tell than that the their them
then there these they thing things this those to too up us use used uses using very want was way ways we were
what when where whether which while who whom whose why will with would you your
"""
STOP_WORDS = frozenset(FILLERS.split())
# What askers and authors call by different names, where stemming does not join them.
ALIKE = (
    "config configuration settings",
    "option flag parameter argument",
    "directory folder dir",
    "env environment",
    "auth authentication login",
    "db database",
    "docs documentation",
    "repo repository",
    "dependency deps requirements",
    "delete remove drop",
    "error exception",
    "fail failure",
    "disable off",
    "ignore exclude skip",
    "stop close abort",
    "save store persist",
    "run execute",
    "check assert verify validate",
    "fast speed performance",
    "parallel concurrent",
    "several multiple",
    "upgrade update migrate",
    "temporary temp tmp",
    "regex regexp pattern",
    "app application",
    "async asynchronous",
)
SYNONYMS = {word: group.split() for group in ALIKE for word in group.split()}


class Query(NamedTuple):
    """Each is an FTS5 expression, and may be empty."""

    words: str
    phrases: str
    """Words that stand together in the question, and do in a passage."""
    alike: str


def split_humps(text: str) -> str:
    """The `camelCase` names in the text, in parts. The tokenizer splits `snake_case` by itself."""
    return HUMP.sub(" ", " ".join(dict.fromkeys(HUMPED.findall(text))))


def key_words(question: str) -> list[str]:
    words = WORD.findall(HUMP.sub(" ", CONTRACTION.sub("", question)).lower())
    return ([word for word in words if word not in STOP_WORDS] or words)[:MOST_WORDS]


def query_for(question: str) -> Query:
    words = key_words(question)
    alike = (
        other for word in words for other in SYNONYMS.get(word, SYNONYMS.get(word.removesuffix("s"), ()))
    )
    joined = map("".join, pairwise(WORD.findall(question.lower())[:MOST_WORDS]))  # "time out", "log in"
    return Query(
        words=_any_of([*words, *_names(question)]),
        phrases=_any_of(map(" ".join, pairwise(words))),
        alike=_any_of(word for word in [*alike, *joined] if word not in words and f"{word}s" not in words),
    )


def _names(question: str) -> Iterator[str]:
    """An identifier, path or version as a whole, in either style of writing it."""
    for compound in COMPOUND.findall(question)[:MOST_WORDS]:
        parts = WORD.findall(HUMP.sub(" ", compound).lower())
        if len(parts) > 1:
            yield from (" ".join(parts), "".join(parts))


def _any_of(phrases: Iterable[str]) -> str:
    return " OR ".join(f'"{phrase}"' for phrase in dict.fromkeys(phrases))
