"""Fills a fixed room with the lines that tell most, growing whole blocks outward from the best ones."""

import heapq
from collections.abc import Sequence

from citriage.logs.cleaning import gist
from citriage.logs.log import Log
from citriage.logs.scoring import Scores

ROOM = 8000  # characters
WIDTH, WIDE = 200, 600  # of a line, and of one that is evidence
GAP = "…"
FLOOR = 0.02  # a line worth less is left out even where there is room
MOST_SEEDS = 200

# How much of a line's worth its neighbour keeps.
IN_REPORT = 0.99
CONTINUES = 0.98  # indented, a frame, or alarming itself
BELOW, ABOVE = 0.94, 0.9
UNRELATED = 0.7  # progress, or a test that passed
REPEATED = 0.9
SHORTEST_FOLDED = 12  # shorter lines, such as a closing brace, hold a block together
MOST_ALIKE, MOST_ALIKE_FINDINGS = 6, 40  # lines that differ only in their numbers


def choose_excerpt(
    log: Log,
    seeds: Scores,
    reported: set[int],
    evidence: Sequence[int],
    room: int = ROOM,
    within: range | None = None,
) -> str:
    """`reported` holds the lines of failed tests' reports."""
    wide = set(evidence[:3])
    chosen = _grow(log, seeds, reported, wide, room, within or range(len(log.lines)))
    widths = [WIDE if index in wide else WIDTH for index in chosen]
    shown = dict(zip(chosen, log.show(chosen, widths), strict=False))
    while len(excerpt := _joined(log, shown)) > room:  # a mask may be longer than its secret
        shown.popitem()
    return excerpt


def _grow(log: Log, seeds: Scores, reported: set[int], wide: set[int], room: int, within: range) -> list[int]:
    """Best first."""
    lines, bare, shapes = log.lines, log.bare, log.shapes
    frontier = [(-worth, index) for index, worth in seeds.items()]
    heapq.heapify(frontier)
    chosen: list[int] = []
    visited: set[int] = set()
    texts: set[bytes] = set()
    alike: dict[bytes, int] = {}
    while frontier and room > 0:
        worth, index = heapq.heappop(frontier)
        if index in visited:
            continue
        visited.add(index)
        if text := bare[index]:
            key, own = gist(text), shapes[index]
            most = MOST_ALIKE_FINDINGS if own and own.role == "finding" else MOST_ALIKE
            if len(text) >= SHORTEST_FOLDED and (text in texts or alike.get(key, 0) >= most):
                worth *= REPEATED
            else:
                texts.add(text)
                alike[key] = alike.get(key, 0) + 1
                chosen.append(index)
                room -= min(len(lines[index]), WIDE if index in wide else WIDTH) + 1
        for near, plain in ((index + 1, BELOW), (index - 1, ABOVE)):
            if near not in visited and near in within:
                shape = shapes[near]
                if near in reported and index in reported:
                    kept = IN_REPORT
                elif shape and shape.role in ("quiet", "boundary"):
                    kept = plain if lines[near][:1].isspace() and shape.role == "quiet" else UNRELATED
                else:
                    kept = CONTINUES if shape or (near > index and lines[near][:1].isspace()) else plain
                if worth * kept < -FLOOR:
                    heapq.heappush(frontier, (worth * kept, near))
    return chosen


def _joined(log: Log, shown: dict[int, str]) -> str:
    parts: list[str] = []
    previous = None
    for index in sorted(shown):
        if previous is not None and (distance := log.numbers[index] - log.numbers[previous]) > 1:
            parts.append(GAP if distance > 3 or any(log.bare[previous + 1 : index]) else "")
        parts += [shown[index]] if shown[index] else []
        previous = index
    return "\n".join(parts)
