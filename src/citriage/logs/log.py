"""A log's cleaned lines, with the shape of each in the parts that matter."""

import re
from collections.abc import Sequence

from citriage.logs.cleaning import without_leads
from citriage.logs.patterns import as_text, captures
from citriage.logs.redact import redact_bytes
from citriage.logs.signatures import Shape, shapes

LONGEST_LINE = 1500
_ANNOTATION = re.compile(rb"(?m)^##\[\w+\]")


class Log:
    def __init__(self, text: bytes, numbers: Sequence[int] | None = None) -> None:
        self.text = text
        self.lines = text.split(b"\n")[:-1]
        self.numbers = numbers or range(1, len(self.lines) + 1)
        """Each line's number in the file, which differs from its place where a huge log was thinned."""
        self.bare = self.lines.copy()
        self.shapes: list[Shape | None] = [None] * len(self.lines)
        self._matches: list[list[int] | None] = [None] * len(self.lines)

    def recognise(self, start: int, end: int) -> None:
        table = shapes()
        rows = table.rows
        self.bare[start:end] = bare = without_leads(self.lines[start:end])
        self._matches[start:end] = matches = list(map(table.match, bare))
        self.shapes[start:end] = [rows[min(match)] if match else None for match in matches]

    def annotated(self, span: range) -> list[int]:
        """The lines that GitHub's runner marks as errors."""
        if b"\n##[error]" not in self.text:
            return []
        return [index for index in span if self.lines[index].startswith(b"##[error]")]

    def candidates(self, index: int) -> list[Shape]:
        """Every shape that the line has, the winner first."""
        return [shapes().rows[pattern] for pattern in sorted(self._matches[index] or ())]

    def captures(self, index: int) -> dict[str, str]:
        table, shape = shapes(), self.shapes[index]
        own = [pattern for pattern in self._matches[index] or () if table.rows[pattern] is shape]
        return captures(table.patterns[min(own)], self.short(index)) if own else {}

    def short(self, index: int) -> bytes:
        """Bare, and of a length that is cheap to capture from."""
        line = self.bare[index]
        return line if len(line) <= LONGEST_LINE else _ends(redact_bytes(line), LONGEST_LINE)

    def show(self, indexes: Sequence[int], widths: Sequence[int]) -> list[str]:
        """Lines fit to leave the reader. They are cut after redaction, since half a secret is not recognised."""
        text = _ANNOTATION.sub(b"", b"\n".join([self.lines[index].rstrip() for index in indexes]))
        lines = redact_bytes(text).split(b"\n")
        return [as_text(_ends(line, width)) for line, width in zip(lines, widths, strict=False)]


def _ends(line: bytes, width: int) -> bytes:
    if len(line) <= width:
        return line
    tail = width // 4
    parts = line[: width - tail - 3], line[-tail:]
    return " … ".join(part.decode(errors="ignore") for part in parts).encode()
