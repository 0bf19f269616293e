"""Leaves what a terminal would show, without the runner's prefixes. No line is added or lost."""

import codecs
import re

from citriage.logs.redact import redact_keys

FIRST_FOLD_WITHIN = 1 << 14  # bytes; a search of every log to its end is slow

_ESCAPE = rb"(?:\[[0-9;:?]*+[A-Za-z]|\(B|\][^\a\x1b\n]{0,500}(?:\a|\x1b\\))"
_COLOUR = re.compile(
    rb"\x1b%s?+(?:\x1b%s?+)*+" % (_ESCAPE, _ESCAPE)
)  # starting with a byte makes it quick to find
_SPELT_COLOUR = re.compile(rb"\^\[" + _ESCAPE)
_STAMP = rb"\d\d\d\d-\d\d-\d\dT[\d:.]+Z"
_TIME = re.compile(rb"\n\[?" + _STAMP + rb"\]?(?: \d\d[OE][ +]| ?)")
_HAS_COLUMNS = re.compile(rb"\n++[^\t\n]++\t[^\t\n]*\t" + _STAMP)  # as `gh run view --log` prints
_COLUMNS = re.compile(rb"\n[^\t\n]*\t[^\t\n]*\t")
_FOLDS = (
    re.compile(rb"travis_(?:time|fold):[^\r\n\x1b^]*\r?"),
    re.compile(rb"section_(?:start|end):\d+:[^\r\n\x1b^]*\r?"),
)
_REDRAW = re.compile(rb"\r(?!\n)(?=[ \t]*+[^\r\n])")
_STRAY = bytes([*range(9), *range(11, 27), *range(28, 32), 127])

# What may stand before a tool's own line.
_WRAPPERS = (
    rb"[ \t]++",
    rb"##\[error\]|::error[^\n]{0,400}?::",  # an annotation, as GitHub shows it and as a tool prints it
    rb"INTERNALERROR>|\xe2\x94\x82 ",  # pytest's own crash; the bar of Terraform's boxes
    rb"#\d++ \d++\.\d++ ",  # BuildKit
    rb"\[(?:junit|javac|exec|info|autobuild|build-std\w++)\] ",  # Ant, sbt, CodeQL
    rb"\[[\d -]{0,11}\d\d:\d\d:\d\d\] |\d\d:\d\d:\d\d ",
    rb"[\w@/.-]++(?:(?<=[-_]\d) ++\| |:(?:test|build|lint|typecheck|check)[\w:-]*: )",  # Compose, Turborepo
)
_LEAD = re.compile(b"(?:%s)++" % b"|".join(_WRAPPERS))
_LEADS = re.compile(b"\n" + _LEAD.pattern)


def clean(lines: bytes) -> bytes:
    """Takes whole lines, each ended by a line feed."""
    text = b"\n" + (lines.replace(codecs.BOM_UTF8, b"") if b"\xef" in lines else lines)
    for marker in _FOLDS:
        text = marker.sub(b"", text) if marker.search(text, 0, FIRST_FOLD_WITHIN) else text
    text = b"".join(_COLOUR.split(text)) if b"\x1b" in text else text
    text = _SPELT_COLOUR.sub(b"", text) if b"^" in text else text
    if _HAS_COLUMNS.match(text):
        text = _COLUMNS.sub(b"\n", text)
    return redact_keys(_last_drawn(_TIME.sub(b"\n", text)).translate(None, _STRAY))[1:]


def _last_drawn(text: bytes) -> bytes:
    """Of a line that a progress bar drew over and over, the last state that is not blank."""
    *overdrawn, last = _REDRAW.split(text) if b"\r" in text else [text]
    return b"".join([*[part[: part.rfind(b"\n") + 1] for part in overdrawn], last])


def without_lead(line: bytes) -> bytes:
    """The line as its own tool printed it, less the space around it."""
    lead = _LEAD.match(line)
    return (line[lead.end() :] if lead else line).rstrip()


def without_leads(lines: list[bytes]) -> list[bytes]:
    """The same in one pass."""
    return list(map(bytes.rstrip, _LEADS.sub(b"\n", b"\n".join([b"", *lines])).split(b"\n")[1:]))


def gist(line: bytes) -> bytes:
    """Equal for lines that differ only in their numbers."""
    return line.translate(None, b"0123456789 ")
