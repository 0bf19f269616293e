"""A log's cleaned lines, with the shape of each in the parts that matter."""

import re
from collections.abc import Iterable, Sequence

from citriage.logs.cleaning import without_lead
from citriage.logs.patterns import as_text, captures
from citriage.logs.redact import redact_bytes
from citriage.logs.signatures import Role, Shape, recognise, shapes

LONGEST_LINE = 1500
_PADDING = re.compile(rb" {20,}")
_ANNOTATION = re.compile(rb"(?m)^##\[\w+\]")


class Bare(dict[int, bytes]):
    """Lines as their own tools printed them, worked out when asked for. Past either end they are blank."""

    def __init__(self, lines: list[bytes]) -> None:
        self._lines = lines

    def __missing__(self, index: int) -> bytes:
        self[index] = line = without_lead(self._lines[index]) if 0 <= index < len(self._lines) else b""
        return line

    def of(self, indexes: Iterable[int]) -> Iterable[bytes]:
        return map(self.__getitem__, indexes)


class Log:
    def __init__(self, text: bytes, numbers: Sequence[int] | None = None) -> None:
        self.text = text
        self.lines = text.split(b"\n")
        self.lines.pop()
        self.numbers = numbers or range(1, len(self.lines) + 1)
        """Each line's number in the file, which differs from its place where a huge log was thinned."""
        self.bare = Bare(self.lines)
        self.shapes: list[Shape | None] = [None] * len(self.lines)

    def recognise(self, span: range) -> None:
        self.shapes[span.start : span.stop] = recognise(self.lines[span.start : span.stop])

    def role(self, index: int) -> Role | None:
        return shape.role if (shape := self.shapes[index]) else None

    def candidates(self, index: int) -> list[Shape]:
        """Every shape that the line has, the winner first."""
        return [shapes().rows[pattern] for pattern in shapes().matching(self.short(index))]

    def captures(self, index: int) -> dict[str, str]:
        table, line = shapes(), self.short(index)
        own = (pattern for pattern in table.matching(line) if table.rows[pattern] is self.shapes[index])
        return next((captures(table.patterns[pattern], line) for pattern in own), {})

    def short(self, index: int) -> bytes:
        """Bare, and of a length that is cheap to capture from."""
        return shortened(self.bare[index])

    def show(self, indexes: Sequence[int], widths: Sequence[int]) -> list[str]:
        """Lines fit to leave the reader. They are cut after redaction, since half a secret is not recognised."""
        text = _ANNOTATION.sub(b"", b"\n".join([self.lines[index].rstrip() for index in indexes]))
        lines = redact_bytes(text).split(b"\n")
        return [as_text(_ends(line, width)) for line, width in zip(lines, widths, strict=False)]


def shortened(line: bytes) -> bytes:
    return line if len(line) <= LONGEST_LINE else _ends(redact_bytes(line), LONGEST_LINE)


def _ends(line: bytes, width: int) -> bytes:
    if len(line) <= width or len(line := _PADDING.sub(b"  ", line)) <= width:
        return line
    tail = width // 5
    parts = line[: width - tail - 3], line[-tail:]
    return " … ".join(part.decode(errors="ignore") for part in parts).encode()
