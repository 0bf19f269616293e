"""Fills a fixed room with the lines that tell most, growing whole blocks outward from the best ones."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from citriage.logs.cleaning import gist
from citriage.logs.log import Log
from citriage.logs.scoring import Scores

ROOM = 8000  # characters
WIDTH, WIDE = 220, 600  # of a line, and of the best evidence
GAP = "…"
FLOOR = 0.02  # a line worth less is left out even where there is room

# How much of a line's worth its neighbour keeps.
IN_REPORT = 0.99
CONTINUES = 0.985  # indented, a frame, or alarming itself
BELOW, ABOVE = 0.96, 0.95
UNRELATED = 0.7  # progress, or a test that passed
REPEATED = 0.97

SHORTEST_FOLDED = 12  # shorter lines, such as a closing brace, hold a block together
MOST_ALIKE, MOST_ALIKE_ERRORS = 10, 40  # lines that differ only in their numbers


@dataclass(frozen=True)
class Excerpt:
    log: Log
    seeds: Scores
    wide: Collection[int]
    reported: Collection[int]
    """The lines of failed tests' reports."""
    walls: Collection[int]
    """Lines that no block grows across."""
    room: int = ROOM

    def text(self) -> str:
        chosen = list(self._best_first())
        shown = dict(zip(chosen, self.log.show(chosen, list(map(self._width, chosen))), strict=False))
        # Gaps take room, and a mask may outgrow its secret.
        while len(text := self._joined(shown)) > self.room:
            shown.popitem()
        return text

    def _best_first(self) -> Iterator[int]:
        frontier = sorted((-worth, index) for index, worth in self.seeds.items())
        visited = {-1, len(self.log.lines), *self.walls} - self.seeds.keys()
        repeats, room = Repeats(self.log), self.room
        while frontier and room > 0:
            worth, index = heapq.heappop(frontier)
            if index in visited:
                continue
            visited.add(index)
            if repeats.holds(index):
                worth *= REPEATED
            elif self.log.bare[index]:
                room -= min(len(self.log.lines[index]), self._width(index)) + 1
                yield index
            for near in (index + 1, index - 1):
                if near not in visited and (left := worth * self._kept(index, near)) < -FLOOR:
                    heapq.heappush(frontier, (left, near))

    def _kept(self, index: int, near: int) -> float:
        if near in self.reported and index in self.reported:
            return IN_REPORT
        role, indented = self.log.role(near), self.log.lines[near][:1].isspace()
        if role == "boundary" or (role == "quiet" and not indented):
            return UNRELATED
        if role != "quiet" and (role or (near > index and indented)):
            return CONTINUES
        return BELOW if near > index else ABOVE

    def _width(self, index: int) -> int:
        return WIDE if index in self.wide else WIDTH

    def _joined(self, shown: dict[int, str]) -> str:
        parts: list[str] = []
        ordered, numbers = sorted(shown), self.log.numbers
        for previous, index in zip([*ordered[:1], *ordered], ordered, strict=False):
            if (distance := numbers[index] - numbers[previous]) > 1:
                parts.append(GAP if distance > 3 or any(self.log.bare.of(range(previous + 1, index))) else "")
            parts.append(shown[index])
        return "\n".join(parts)


class Repeats:
    """Remembers the lines that it is asked about."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._texts: set[bytes] = set()
        self._alike: Counter[bytes] = Counter()

    def holds(self, index: int) -> bool:
        text, shape = self._log.bare[index], self._log.shapes[index]
        if len(text) < SHORTEST_FOLDED:
            return False
        if text in self._texts:
            return True
        self._texts.add(text)
        self._alike[key := gist(text)] += 1
        return self._alike[key] > (MOST_ALIKE_ERRORS if shape and shape.weight >= 0.5 else MOST_ALIKE)
