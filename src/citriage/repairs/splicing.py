"""Makes an old edit on text that has changed since, where git's own merge would give up."""

import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby, product
from typing import NamedTuple

_TOKEN = re.compile(rb"\w+|[ \t]+|.", re.DOTALL)
_LAYOUT = b" \t\r\n\\'\",;()"
MAX_TOKENS = 4000
"""Comparing word by word takes quadratic time at worst."""
MAX_PAIRS = 200
SURROUNDINGS = 8
TELLING_LENGTH = 4
"""A shorter line, such as a closing brace, is found anywhere."""
ENOUGH_VOTES = 0.5
"""One line next to the splice, or several further off."""

Pieces = Sequence[bytes]


class Splice(NamedTuple):
    """Replaces `pieces[start:end]`."""

    start: int
    end: int
    new: tuple[bytes, ...]

    def on(self, pieces: Pieces) -> list[bytes]:
        return [*pieces[: self.start], *self.new, *pieces[self.end :]]

    def shifted(self, by: int) -> "Splice":
        return Splice(self.start + by, self.end + by, self.new)


def lines(content: bytes) -> list[bytes]:
    return content.splitlines(keepends=True)


def splices(old: Pieces, new: Pieces) -> list[Splice]:
    """What turns `old` into `new`, top to bottom."""
    steps = SequenceMatcher(None, old, new, autojunk=len(new) > MAX_TOKENS).get_opcodes()
    return [
        Splice(start, end, tuple(new[low:high])) for tag, start, end, low, high in steps if tag != "equal"
    ]


def is_cosmetic(splice: Splice, then: Pieces) -> bool:
    old, new = (
        b"".join(side).translate(None, _LAYOUT) for side in (then[splice.start : splice.end], splice.new)
    )
    return old == new


def by_paragraph(splice: Splice, then: Pieces) -> list[Splice]:
    """Parts a changed passage from whole paragraphs, such as a new function, that were added beside it."""
    runs = groupby(range(splice.start, splice.end), key=lambda line: bool(then[line].strip()))
    paragraphs = [list(run) for has_text, run in runs if has_text]
    if len(paragraphs) < 2 or not splice.new or not all(map(bytes.strip, splice.new)):
        return [splice]
    changed = max(paragraphs, key=lambda run: _likeness(then[run[0] : run[-1] + 1], splice.new))
    start, end = changed[0], changed[-1] + 1
    return _not_empty(
        Splice(splice.start, start, ()), Splice(start, end, splice.new), Splice(end, splice.end, ())
    )


def by_line(splice: Splice, then: Pieces) -> list[Splice]:
    """Pairs each replaced line with its likest replacement."""
    pairs = list(product(range(splice.start, splice.end), range(len(splice.new))))
    if not 1 < len(pairs) <= MAX_PAIRS:
        return [splice]
    line, twin = max(pairs, key=lambda pair: _likeness([then[pair[0]]], [splice.new[pair[1]]]))
    parts = _not_empty(
        Splice(splice.start, line, splice.new[:twin]),
        Splice(line, line + 1, (splice.new[twin],)),
        Splice(line + 1, splice.end, splice.new[twin + 1 :]),
    )
    return [piece for part in parts for piece in by_line(part, then)]


def transplant(splice: Splice, then: Pieces, now: Pieces) -> Splice | None:
    """The splice of lines that does to `now` what this one does to `then`, and keeps every later change."""
    was, stands = _locate(splice, then, now)
    wanted = [*then[was.start : splice.start], *splice.new, *then[splice.end : was.stop]]
    merged = wanted if then[was] == now[stands] else _merge_words(then[was], wanted, now[stands])
    return None if merged is None else Splice(stands.start, stands.stop, tuple(merged))


def find_moved(splice: Splice, then: Pieces, now: Pieces) -> Splice | None:
    """For a passage that stands elsewhere now, perhaps edited or indented. It is known by the lines around it."""
    low, high = max(splice.start - SURROUNDINGS, 0), splice.end + SURROUNDINGS
    shift = _likeliest_shift(splice, then, now, range(low, min(high, len(then))))
    if shift is None:
        return None
    start = max(low + shift, 0)
    passage, there = then[low:high], now[start : max(high + shift, 0)]
    within = Splice(splice.start - low, splice.end - low, splice.new)
    if (own := then[splice.start : splice.end]) and now[splice.start + shift : splice.end + shift] == own:
        return splice.shifted(shift)
    found = transplant(within, passage, there)
    return found and found.shifted(start)


def overwrite(splice: Splice, then: Pieces, now: Pieces) -> Splice | None:
    """For lines that were rewritten later, one for one: the rewrite is lost with them."""
    was, stands = _locate(splice, then, now)
    if was.stop - was.start != stands.stop - stands.start:
        return None
    return splice.shifted(stands.start - was.start)


def _likeliest_shift(splice: Splice, then: Pieces, now: Pieces, passage: range) -> int | None:
    """Each line votes for how far it moved. One that is nearer the splice, or rarer, counts for more."""
    wanted = {then[line].strip() for line in passage}
    places = defaultdict(list)
    for place, text in enumerate(map(bytes.strip, now)):
        if text in wanted and len(text) >= TELLING_LENGTH:
            places[text].append(place)
    votes: defaultdict[int, float] = defaultdict(float)
    for line in passage:
        twins = places[then[line].strip()]
        for place in twins:
            votes[place - line] += 1 / len(twins) / (1 + max(splice.start - line, line + 1 - splice.end, 0))
    best = max(votes, key=votes.__getitem__, default=None)
    return best if best is not None and votes[best] >= ENOUGH_VOTES else None


def _not_empty(*parts: Splice) -> list[Splice]:
    return [part for part in parts if part.start < part.end or part.new]


def _likeness(one: Pieces, other: Pieces) -> float:
    words, others = (_TOKEN.findall(b"".join(side)) for side in (one, other))
    return SequenceMatcher(None, words, others).quick_ratio()


def _locate(splice: Splice, then: Pieces, now: Pieces) -> tuple[slice, slice]:
    """The spliced pieces, widened over every later change that overlaps them, in `then` and in `now`."""
    start, end, moved_by, grown_by = splice.start, splice.end, 0, 0
    for later in splices(then, now) if then != now else ():
        growth = len(later.new) - (later.end - later.start)
        if later.end <= splice.start:
            moved_by += growth
        elif later.start < splice.end:
            start, end, grown_by = min(start, later.start), max(end, later.end), grown_by + growth
    return slice(start, end), slice(start + moved_by, end + moved_by + grown_by)


def _merge_words(then: Pieces, wanted: Pieces, now: Pieces) -> list[bytes] | None:
    old, new, merged = (_TOKEN.findall(b"".join(side)) for side in (then, wanted, now))
    if max(len(old), len(merged)) > MAX_TOKENS:
        return None
    found = [(splice, *_locate(splice, old, merged)) for splice in splices(old, new)]
    if any(old[was] != merged[stands] for _, was, stands in found):
        return None
    for splice, _, stands in reversed(found):
        merged[stands] = splice.new
    return lines(b"".join(merged))
