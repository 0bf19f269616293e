"""Cuts a text into passages, at its headings or definitions. Joined again, they are the text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST = 1_500
SHORTEST_PROSE, SHORTEST_CODE = 100, 400
LONGEST_HEADING = 200

HEADING = re.compile(
    r"^(?P<fence> {0,3}(?:```|~~~(?=[^~\n])).*)$"
    r"|^(?P<marks>#{1,6}|={1,6}) +(?P<marked>\S.*)$"
    r"|^title: *(?P<title>\S.*)$"
    r"|^(?:[-=*#]{3,}\n)?(?P<underlined>[^\s=#-].*)\n(?P<rule>[-=~^\"*+#'`])(?P=rule){2,} *$",
    re.MULTILINE,
)
DEFINITION = re.compile(
    r"^(?:[ \t]{0,4}(?:#|//|/?\*|@).*\n){0,12}"  # its comment and decorators
    r"[ \t]{0,4}(?:(?:export|default|async|pub(?:\(\w+\))?|public|private|protected|static|final|abstract) )*"
    r"(?:def|class|func(?: \([^)\n]*\))?|fn|function|interface|struct|enum|trait|impl|type|module) (\w+)",
    re.MULTILINE,
)


class Piece(NamedTuple):
    line: int
    heading: str
    """Of its own section."""
    above: str
    """The headings of the sections that hold its own."""
    text: str


class Section(NamedTuple):
    start: int
    heading: str = ""
    above: str = ""


def cut(text: str, markup: str) -> Iterator[Piece]:
    """`markup` is `markdown`, `underlined` (reStructuredText and the like) or `code`."""
    found = _definitions(text) if markup == "code" else _headings(text, fenced=markup == "markdown")
    sections = _merged(found, SHORTEST_CODE if markup == "code" else SHORTEST_PROSE)
    line = 1
    for section, end in zip(sections, [*(later.start for later in sections[1:]), len(text)], strict=True):
        for window in _windows(text, section.start, end):
            yield Piece(line, section.heading[:LONGEST_HEADING], section.above, window)
            line += window.count("\n")


def _definitions(text: str) -> Iterator[Section]:
    return (Section(found.start(), found[1]) for found in DEFINITION.finditer(text))


def _headings(text: str, *, fenced: bool) -> Iterator[Section]:
    trail: dict[str, str] = {}  # by style: one that is met again closes all that were opened since
    in_code = False
    for found in HEADING.finditer(text):
        if fenced and (found["fence"] or found["rule"] in ("`", "~")):
            in_code = not in_code
        elif not (in_code or found["fence"]):
            style = found["marks"] or found["rule"] or "title"
            styles = list(trail)
            trail = {
                kept: trail[kept] for kept in (styles[: styles.index(style)] if style in trail else styles)
            }
            heading = (found["marked"] or found["underlined"] or found["title"]).strip()[:LONGEST_HEADING]
            yield Section(found.start(), heading, " > ".join(trail.values())[:LONGEST_HEADING])
            trail[style] = heading


def _merged(sections: Iterator[Section], shortest: int) -> list[Section]:
    """A section too short to stand alone takes in the next."""
    merged = [Section(0)]
    for section in sections:
        last = merged[-1]
        if section.start - last.start >= shortest:
            merged.append(section)
        else:
            merged[-1] = last._replace(heading=", ".join(filter(None, (last.heading, section.heading))))
    return merged


def _windows(text: str, start: int, end: int) -> Iterator[str]:
    while end - start > LONGEST:
        limit = start + min(LONGEST, (end - start) * 2 // 3)  # so that no scrap is left over
        breaks = ((text.rfind(gap, start + LONGEST // 3, limit), gap) for gap in ("\n\n", "\n", " "))
        stop = next((place + len(gap) for place, gap in breaks if place >= 0), limit)
        yield text[start:stop]
        start = stop
    if start < end:
        yield text[start:end]
