"""The tables beside this file: `tools/` says what a line is, and `clues/` says what class it points to."""

import sys
import threading
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from citriage.logs.cleaning import without_leads
from citriage.logs.model import Category
from citriage.logs.patterns import matcher

Built = TypeVar("Built")
Role = Literal[
    "test", "finding", "error", "alarm", "warning", "echo", "frame", "detail", "boundary", "success", "quiet"
]

WEIGHTS: dict[Role, float] = {
    "test": 0.95,  # names a failed test
    "finding": 1.0,  # a compiler's or linter's complaint
    "error": 0.8,  # says what went wrong
    "alarm": 0.33,  # has a worrying word in it
    "warning": 0.14,
    "echo": 0.3,  # repeats that something failed, and not why
    "frame": 0,  # of a stack trace
    "detail": 0,  # of a diff or a list
    "boundary": 0,  # belongs to another test
    "success": 0,  # a tool's closing line when all is well
    "quiet": 0,  # progress, commands and source code, whatever their words
}

REMEMBERED_BYTES, ENTRY_BYTES = 8 << 20, 64
REMEMBERED_LINES = 2_000

_ALL_ONES = bytes.maketrans(b"23456789", b"11111111")  # a shape may tell zero from other digits, and no more


@dataclass(frozen=True, kw_only=True, eq=False)
class Row:
    id: str
    lines: list[list[str]]
    """Pairs of an RE2 pattern and an example line."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Shape(Row):
    """A kind of line that a tool prints. Where several match a line, the first in the tables wins."""

    tool: str
    role: Role
    weight: float
    ends_details: bool = False
    """Whether a failed test's report stops here."""
    details: Literal["below", "above", "none"] = "below"
    """Where a failed test's report stands."""
    name: str = "{test}"
    """How the runner wants the captures joined, to run the test again."""
    separator: str = ""
    """Stands between the parts of a title in the report, and not in the runner's filter."""
    wraps: bool = False
    """Whether the title goes on over further lines, up to a colon."""
    after: str = ""
    """The heading under which alone this shape counts."""
    before: str = ""
    """What the next line must start with, for this shape to count."""
    lasting: bool = False
    """Counts however far it stands from the step's end, as tests and findings do."""


class Verdict(NamedTuple):
    category: Category
    confidence: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Clue(Row):
    """Words that point to a class, where they stand in a failure's own lines."""

    verdict: Verdict
    says: str
    when: dict[str, Verdict] = field(default_factory=dict)
    """Other verdicts, by circumstance. The last that holds wins."""
    sweeping: bool = False
    """Explains a step from anywhere near its end."""
    yields_to: Category | None = None
    """A nearby clue of this class is the cause, and this one its result."""
    general: bool = False
    """True of failures of every class, so that any other clue says more."""
    in_findings: bool = False
    """Counts in a compiler's message too."""
    unless: str = ""
    """A pattern that voids the clue in its line."""
    needs_test: bool = False
    asserted: bool = False
    """Counts inside an assertion too, where other clues are only quoted."""


R = TypeVar("R", bound=Row)


class Table(Generic[R]):
    def __init__(self, rows: list[R], together: int) -> None:
        """`together` patterns share an automaton. Small ones are quicker to build, and one is quicker to run."""
        self.rows = [row for row in rows for _ in row.lines]
        self.patterns = [pattern for row in rows for pattern, _ in row.lines]
        starts = range(0, len(self.patterns), together)
        self.matchers = {start: matcher(self.patterns[start : start + together]) for start in starts}
        self.matching = lru_cache(REMEMBERED_LINES)(self._matching)

    def _matching(self, line: bytes) -> list[int]:
        """Indexes of rows and patterns, in the table's order."""
        return sorted(start + index for start, match in self.matchers.items() for index in match(line) or ())


class Recogniser:
    """But for its numbers, most of a log repeats itself, or another job's. Each such line is matched once."""

    def __init__(self) -> None:
        self._known: dict[bytes, Shape | None] = {}
        self._size = 0

    def __call__(self, lines: list[bytes]) -> list[Shape | None]:
        table, known = shapes(), self._known
        keys = b"\n".join(lines).translate(_ALL_ONES).split(b"\n") if lines else []
        fresh = list(set(keys).difference(known))
        matches = map(table.matchers[0], without_leads(fresh))
        known.update(
            zip(fresh, [table.rows[min(match)] if match else None for match in matches], strict=True)
        )
        self._size += sum(map(len, fresh)) + ENTRY_BYTES * len(fresh)
        if self._size > REMEMBERED_BYTES:  # a new one, since another thread may be reading this
            self._known, self._size = {}, 0
        return list(map(known.__getitem__, keys))


recognise = Recogniser()


def _built_once(build: Callable[[], Built]) -> Callable[[], Built]:
    """Rows are compared by identity, and `cache` alone lets two threads each build their own."""
    cached, building = cache(build), threading.Lock()

    def table() -> Built:
        with building:
            return cached()

    return table


@_built_once
def shapes() -> Table[Shape]:
    rows = [
        Shape(id=name, tool=tool, **{"weight": WEIGHTS[row["role"]], **row})
        for tool, name, row in _rows("tools")
    ]
    # A row that needs a heading is tried last of the tools' own, so that it hides none of them.
    rows.sort(key=lambda row: (row.tool in ("general", "unknown-runner"), bool(row.after)))
    return Table(rows, together=sys.maxsize)


@_built_once
def clues() -> Table[Clue]:
    return Table([_clue(group, name, **row) for group, name, row in _rows("clues")], together=32)


@_built_once
def sweeping_clues() -> Table[Clue]:
    """Apart, since they are tried on far more lines, and a small table is much the quicker."""
    return Table([clue for clue in dict.fromkeys(clues().rows) if clue.sweeping], together=32)


def _clue(
    group: Any, name: str, *, confidence: float, category: Any = None, when: Any = (), **rest: Any
) -> Clue:
    others = {circumstance: Verdict(**verdict) for circumstance, verdict in dict(when).items()}
    return Clue(id=name, verdict=Verdict(category or group, confidence), when=others, **rest)


def _rows(folder: str) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for path in sorted(Path(__file__).with_name(folder).glob("*.toml")):
        for group, rows in tomllib.loads(path.read_text(encoding="utf-8")).items():
            yield from ((group, f"{group}.{name}", row) for name, row in rows.items())
