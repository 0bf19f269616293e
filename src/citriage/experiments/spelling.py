"""Tells a slip of the fingers from a different name."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

SHORTEST_WITH_TYPO = 5
NEAR = 0.8


def is_typo(one: str, other: str) -> bool:
    """Apart from case and separators, they differ by one letter, or by two that changed places."""
    left, right = (re.sub(r"[\W_]", "", name.upper()) for name in (one, other))
    if one == other or left == right:
        return one != other
    start = shared_start(left, right)
    end = shared_start(left[start:][::-1], right[start:][::-1])
    here, there = left[start : len(left) - end], right[start : len(right) - end]
    slip = max(len(here), len(there)) == 1 or (len(here) == 2 and here == there[::-1])
    # KEY_1 and KEY_2 are two names.
    return slip and (here + there).isalpha() and min(len(one), len(other)) >= SHORTEST_WITH_TYPO


def shared_start(one: str, other: str) -> int:
    differing = (place for place, (left, right) in enumerate(zip(one, other, strict=False)) if left != right)
    return next(differing, min(len(one), len(other)))


def nearest(name: str, candidates: Iterable[str]) -> str | None:
    def closeness(other: str) -> float:
        return is_typo(name, other) + SequenceMatcher(None, name.upper(), other.upper()).ratio()

    others = sorted(other for other in set(candidates) if other != name and not is_sibling(name, other))
    best = max(others, key=closeness, default=None)
    return best if best and closeness(best) >= NEAR else None


def is_sibling(one: str, other: str) -> bool:
    """POSTGRES_HOST and POSTGRES_PORT look alike only because they share a word."""
    words, others = (set(name.upper().split("_")) for name in (one, other))
    here, there = "".join(sorted(words - others)), "".join(sorted(others - words))
    unlike = bool(here and there) and SequenceMatcher(None, here, there).ratio() < 0.6
    return unlike and not is_typo(one, other)
