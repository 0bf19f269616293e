"""Reads a log of any size in bounded memory: the end of it whole, and the telling parts of the rest."""

import re
from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import compress

from citriage.logs.cleaning import clean, gist, without_leads
from citriage.logs.log import Log
from citriage.logs.signatures import recognise

WHOLE_BYTES, WHOLE_LINES = 12 << 20, 250_000  # of the log's end
THINNED_BYTES, THINNED_FLOOR = 8 << 20, 4 << 10  # kept of the rest: in all, and then from each further chunk
LINE_END = 16 << 10  # kept of each end of a line that outgrows a chunk
BEFORE, AFTER = 12, 30  # lines kept around a telling one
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
        allowance = max(self._room // 8, THINNED_FLOOR)
        wanted: set[int] = set()
        windows = self._windows(lines)
        for window in windows:
            fresh = [index for index in window if 0 <= index < len(lines) and index not in wanted]
            cost = sum(len(lines[index]) + LINE_COST for index in fresh)
            if allowance <= 0:
                break
            wanted.update(fresh)
            allowance, self._room = allowance - cost, self._room - cost
        self._owed = max((window.stop - len(lines) for window in windows), default=0)
        self.lines += [lines[index] for index in sorted(wanted)]
        self.numbers.extend(self.seen + 1 + index for index in sorted(wanted))
        self.seen += len(lines)

    def _windows(self, lines: list[bytes]) -> list[range]:
        """The most telling first."""
        first = dict(zip(reversed(lines), range(len(lines) - 1, -1, -1), strict=True))
        weighed = [(2.0, first[line], 0) for line in filter(_STEP_MARK.match, first)]
        shapes = recognise(list(first))
        for line, shape in compress(zip(first, shapes, strict=True), shapes):
            if shape and shape.weight and self._is_new(line):
                weighed.append((shape.weight, first[line], 1))
        weighed.sort(key=lambda found: (-found[0], found[1]))
        return [
            range(self._owed),
            *(range(at - BEFORE * wide, at + 1 + AFTER * wide) for _, at, wide in weighed),
        ]

    def _is_new(self, line: bytes) -> bool:
        if (key := hash(gist(line))) in self._known:
            return False
        if len(self._known) >= MOST_GISTS:
            self._known.clear()
        self._known.add(key)
        return True
