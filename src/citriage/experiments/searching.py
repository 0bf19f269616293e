"""Finds where a sequence turns from good to bad, in as few probes as the evidence allows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Generic, Literal, TypeVar

Item = TypeVar("Item")
Mark = Literal["good", "bad", "skip"]

NOTHING_GOOD_ODDS = 0.2
"""High enough that a search with no good item ends after a handful of probes."""
MAX_SKIPS = 6
"""After this many, whatever lies between two skips is taken to be untestable too."""


@dataclass(frozen=True)
class Boundary(Generic[Item]):
    good: Item | None
    """The last good item before `bad`, if there is one."""
    bad: Item
    """The first item seen to be bad."""
    skipped: tuple[Item, ...]
    """What lies between the two and could not be tested. The real first bad item may be among these."""


def find_boundary(
    items: Sequence[Item],
    probe: Callable[[Item], Mark],
    *,
    first_is_good: bool = False,
    suspicion: Sequence[float] | None = None,
) -> Boundary[Item]:
    """`items` run from oldest to newest, and the last is known to be bad. None is probed twice.

    Each probe halves the odds that are left. With no good end known, recent items are likelier, so the
    search gallops back. `suspicion`, a positive number for each item, changes the cost and never the answer.
    """
    odds = _odds(suspicion or [1.0] * len(items), first_is_good)
    good, bad = (0 if first_is_good else -1), len(items) - 1
    skips: list[int] = []
    while places := _worth_probing(good, bad, skips):
        place = _halfway(places, odds)
        match probe(items[place]):
            case "good":
                good = place
            case "bad":
                bad = place
            case "skip":
                skips.append(place)
    return Boundary(items[good] if good >= 0 else None, items[bad], tuple(items[good + 1 : bad]))


def _odds(suspicion: Sequence[float], first_is_good: bool) -> list[float]:
    """For each item, the odds that it is the first bad one."""
    if first_is_good:
        return list(suspicion)
    odds = [weight / (len(suspicion) - place) ** 1.2 for place, weight in enumerate(suspicion)]
    return [sum(odds[1:]) * NOTHING_GOOD_ODDS, *odds[1:]]


def _worth_probing(good: int, bad: int, skips: list[int]) -> range:
    """The next gap to search. Untestable items come in runs, so the gaps at both ends go first."""
    walls = [good, *sorted(skip for skip in skips if good < skip < bad), bad]
    gaps = [range(low + 1, high) for low, high in pairwise(walls)]
    inner = sorted(gaps[1:-1], key=len, reverse=True) if len(walls) - 2 < MAX_SKIPS else []
    return next((gap for gap in (gaps[-1], gaps[0], *inner) if gap), range(0))


def _halfway(places: range, odds: list[float]) -> int:
    sums = list(accumulate(odds[places.start : places.stop + 1]))
    return min(places, key=lambda place: abs(sums[place - places.start] - sums[-1] / 2))


def shrink(items: Sequence[Item], suffices: Callable[[list[Item]], bool]) -> list[Item]:
    """A part of `items`, in order, that suffices and from which no single item can go.

    All of `items` must suffice, and none must not. Earlier items are kept in preference to later ones.
    """
    kept = list(items)
    size = len(kept)
    while size > 1:
        size = (min(size, len(kept)) + 1) // 2
        for start in reversed(range(0, len(kept), size)):
            rest = kept[:start] + kept[start + size :]
            if rest and suffices(rest):
                kept = rest
    return kept
