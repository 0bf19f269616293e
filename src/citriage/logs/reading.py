"""Reads a log of any size in bounded memory: the end of it whole, and the telling parts of the rest."""

import re
from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

from citriage.logs.cleaning import clean, gist, without_leads
from citriage.logs.log import Log, shortened
from citriage.logs.signatures import recognise

WHOLE_BYTES, WHOLE_LINES = 12 << 20, 250_000  # of the log's end
THINNED_BYTES, THINNED_FLOOR = 8 << 20, 8 << 10  # kept of the rest: in all, and then from each further chunk
LINE_END = 16 << 10  # kept of each end of a line that outgrows a chunk
BEFORE, AFTER = 12, 20  # lines kept around a telling one
HEAD = 3000  # lines kept of the start, where set-up prints versions
LINE_COST = 64  # bytes that a kept line takes beside its text
MOST_GISTS = 200_000

_STEP_MARK = re.compile(rb"##\[(?:group\]Run |endgroup|error)|\$ |The command |ERROR: Job failed|Post job")


def read_log(chunks: Iterable[bytes]) -> Log:
    thinned, recent = Thinned(), deque[tuple[bytes, int]]()
    size = count = 0
    for text in map(clean, _whole_lines(chunks)):
        recent.append((text, text.count(b"\n")))
        size, count = size + len(text), count + recent[-1][1]
        while len(recent) > 1 and (size > WHOLE_BYTES or count > WHOLE_LINES):
            oldest, lines = recent.popleft()
            size, count = size - len(oldest), count - lines
            thinned.add(oldest)
    end = b"".join([text for text, _ in recent])
    if not thinned.seen:
        return Log(end)
    thinned.numbers.extend(range(thinned.seen + 1, thinned.seen + count + 1))
    return Log(b"\n".join([*thinned.lines, end]), thinned.numbers)


def read_gists(chunks: Iterable[bytes]) -> frozenset[bytes]:
    """What a green run printed."""
    return frozenset(map(gist, without_leads(read_log(chunks).lines)))


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        lines, newline, last = chunk.rpartition(b"\n")
        if newline:
            yield b"".join((rest, lines, newline))
        rest = last if newline else rest + last
        if len(rest) > 4 * LINE_END:
            rest = rest[:LINE_END] + b" " + rest[-LINE_END:]
    if rest:
        yield rest + b"\n"


class Thinned:
    """Keeps the marks of steps, and the surroundings of each kind of alarming line where it first shows."""

    def __init__(self) -> None:
        self.lines: list[bytes] = []
        self.numbers = array("q")
        self.seen = 0
        self._room = THINNED_BYTES
        self._known: set[int] = set()
        self._owed = HEAD

    def add(self, text: bytes) -> None:
        lines = text.split(b"\n")[:-1]
        windows = self._windows(lines)
        kept = sorted(self._within_allowance(lines, chain.from_iterable(windows)).items())
        self._owed = max(window.stop for window in windows) - len(lines)
        self.lines += [line for _, line in kept]
        self.numbers.extend(self.seen + 1 + index for index, _ in kept)
        self.seen += len(lines)

    def _within_allowance(self, lines: list[bytes], wanted: Iterable[int]) -> dict[int, bytes]:
        kept: dict[int, bytes] = {}
        floor = self._room - max(self._room // 8, THINNED_FLOOR)
        for index in wanted:
            if self._room <= floor:
                break
            if 0 <= index < len(lines) and index not in kept:
                kept[index] = shortened(lines[index])
                self._room -= len(kept[index]) + LINE_COST
        return kept

    def _windows(self, lines: list[bytes]) -> list[range]:
        """The most telling first."""
        first = dict(zip(reversed(lines), range(len(lines) - 1, -1, -1), strict=True))
        marks = [range(first[line], first[line] + 1) for line in filter(_STEP_MARK.match, first)]
        shaped = zip(first, recognise(list(first)), strict=True)
        alarms = [(-shape.weight, first[line]) for line, shape in shaped if shape and shape.weight]
        new = [index for _, index in sorted(alarms) if self._is_new(lines[index])]
        return [*marks, range(self._owed), *(range(index - BEFORE, index + AFTER) for index in new)]

    def _is_new(self, line: bytes) -> bool:
        if (key := hash(gist(line))) in self._known:
            return False
        if len(self._known) >= MOST_GISTS:
            self._known.clear()
        self._known.add(key)
        return True
