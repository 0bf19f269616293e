"""Leaves what a terminal would show, without the runner's prefixes. No line is added or lost."""

import codecs
import re

from citriage.logs.redact import redact_keys

_ESCAPE = rb"(?:\[[0-9;:?]*[A-Za-z]|\(B|\][^\a\x1b\n]{0,500}(?:\a|\x1b\\))"
_COLOUR = re.compile(rb"\x1b" + _ESCAPE + b"?")
_SPELT_COLOUR = re.compile(rb"\^\[" + _ESCAPE)
_STAMP = rb"\d\d\d\d-\d\d-\d\dT[\d:.]+Z"
_TIME = re.compile(rb"\n\[?" + _STAMP + rb"\]?(?: \d\d[OE][ +]| ?)")
_HAS_COLUMNS = re.compile(rb"\s*[^\t\n]+\t[^\t\n]*\t" + _STAMP)  # as `gh run view --log` prints
_COLUMNS = re.compile(rb"\n[^\t\n]*\t[^\t\n]*\t")
_FOLDS = (
    re.compile(rb"travis_(?:time|fold):[^\r\n]*\r?"),
    re.compile(rb"section_(?:start|end):\d+:[^\r\n]*\r?"),
)
_UNUSED_RETURN = re.compile(rb"\r[ \t\r]*+(?=\n)|\r[ \t\r]*\r")
_STRAY = bytes([*range(9), 11, 12, *range(14, 27), *range(28, 32), 127])

# What a wrapper puts before another tool's line: an annotation, BuildKit, Ant, sbt, a clock, Compose, Turborepo.
_LEAD = re.compile(
    rb"\n(?:[ \t]++|##\[error\]|::error[^\n]{0,400}?::|#\d+ \d+\.\d+ |\[(?:junit|javac|exec|info|autobuild|build-std\w+|[\d -]*\d\d:\d\d:\d\d)\] "
    rb"|\d\d:\d\d:\d\d +|[\w@/.-]++(?:(?<=[-_]\d) +\| |:(?:test|build|lint|typecheck|check)[\w:-]*: ))++"
)


def clean(lines: bytes) -> bytes:
    """Takes whole lines, each ended by a line feed."""
    text = b"\n" + lines.replace(codecs.BOM_UTF8, b"").replace(b"\r\n", b"\n")
    text = _SPELT_COLOUR.sub(b"", _COLOUR.sub(b"", text)).translate(None, _STRAY)
    if _HAS_COLUMNS.match(text):
        text = _COLUMNS.sub(b"\n", text)
    text = _TIME.sub(b"\n", text)
    for marker in _FOLDS:
        text = marker.sub(b"", text)
    return redact_keys(_last_drawn(text) if b"\r" in text else text)[1:]


def _last_drawn(text: bytes) -> bytes:
    """Of a line that a progress bar drew over and over, the last state."""
    *overdrawn, last = _UNUSED_RETURN.sub(lambda run: b"" if text[run.end()] == 10 else b"\r", text).split(
        b"\r"
    )
    return b"".join([*(part[: part.rfind(b"\n") + 1] for part in overdrawn), last])


def without_leads(lines: list[bytes]) -> list[bytes]:
    """The lines as their own tools printed them, less the space around them."""
    return list(map(bytes.rstrip, _LEAD.sub(b"\n", b"\n".join([b"", *lines])).split(b"\n")[1:]))


def gist(line: bytes) -> bytes:
    """Equal for lines that differ only in their numbers."""
    return line.translate(None, b"0123456789 ")
