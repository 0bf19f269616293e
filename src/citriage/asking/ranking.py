"""Finds the best passages: by their own words, by their page's, and by their page's kind."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from sqlite3 import Connection

from citriage.asking.index import PIECE_BITS, Index, rows_of
from citriage.asking.kinds import weights_for
from citriage.asking.model import Passage
from citriage.asking.words import query_for

# The weights of the columns, in their order in the index.
BM25 = {"passages": "bm25(passages, 1.5, 3, 1, 0.7)", "pages": "bm25(pages, 8, 3, 1)"}
PHRASES, ALIKE, PAGE = 0.3, 0.35, 1.0
"""What each counts for, where the question's own words in the passage count 1."""
CANDIDATES = 1_000
DISTINCT_PAGES = 5
"""So many of the first passages are each from another page."""
REPEAT = 0.75
"""After those, a passage's score is multiplied by this for each better one on its page."""


def search(
    index: Index, shelves: Collection[str], question: str, most: int, around: int = 0
) -> list[Passage]:
    """Best first. Each is widened by `around` passages on either side."""
    query, weights = query_for(question), weights_for(question)
    with index.opened() as database:
        database.execute("BEGIN")

        def scores(table: str, *parts: tuple[str, float]) -> dict[int, float]:
            total: dict[int, float] = defaultdict(float)
            for expression, share in parts:
                for row, score in _matches(database, table, expression, shelves, weights):
                    total[row] += share * score
            return total

        own = scores("passages", (query.words, 1), (query.phrases, PHRASES), (query.alike, ALIKE))
        pages = scores("pages", (query.words, PAGE), (query.alike, PAGE * ALIKE))
        ranked = _spread({row: score + pages[row >> PIECE_BITS] for row, score in own.items()})
        return [_passage(database, row, around) for row in _apart(ranked, 2 * around)[:most]]


def _matches(
    database: Connection, table: str, expression: str, shelves: Collection[str], weights: Mapping[str, float]
) -> list[tuple[int, float]]:
    if not expression:
        return []
    weight = " ".join(f"WHEN '{kind}' THEN {value}" for kind, value in weights.items())
    return database.execute(
        f"""SELECT {table}.rowid, -{BM25[table]} * CASE kind {weight} END AS score
        FROM {table} CROSS JOIN documents ON id = {table}.rowid >> {PIECE_BITS if table == "passages" else 0}
        WHERE {table} MATCH ? AND shelf IN (SELECT value FROM json_each(?))
        ORDER BY score DESC LIMIT {CANDIDATES}""",
        [expression, json.dumps(list(shelves))],
    ).fetchall()


def _spread(scores: Mapping[int, float]) -> list[int]:
    """So that one page does not crowd out the rest."""
    seen: Counter[int] = Counter()
    leaders, lowered = list[int](), dict[int, float]()
    for row in sorted(scores, key=lambda row: -scores[row]):
        if not seen[row >> PIECE_BITS] and len(leaders) < DISTINCT_PAGES:
            leaders.append(row)
        else:
            lowered[row] = scores[row] * REPEAT ** seen[row >> PIECE_BITS]
        seen[row >> PIECE_BITS] += 1
    return leaders + sorted(lowered, key=lambda row: -lowered[row])


def _apart(rows: list[int], reach: int) -> list[int]:
    """Without those that, once widened, would repeat part of a better one."""
    kept, covered = [], set[int]()
    for row in rows:
        if row not in covered:
            kept.append(row)
            covered.update(range(row - reach, row + reach + 1))
    return kept


def _passage(database: Connection, row: int, around: int) -> Passage:
    document = row >> PIECE_BITS
    name, has_lines = database.execute(
        "SELECT name, has_lines FROM documents WHERE id = ?", [document]
    ).fetchone()
    span = max(row - around, rows_of(document)[0]), row + around
    found = database.execute(
        "SELECT rowid, line, heading, text FROM passages WHERE rowid BETWEEN ? AND ?", span
    )
    rows, lines, headings, texts = zip(*found, strict=True)
    text = "".join(texts).rstrip()
    line = lines[0] + len(text) - len(text.lstrip("\n"))
    source = f"{name}:{line}" if has_lines else name
    return Passage(
        source=source, text=text.lstrip("\n"), page=name, line=line, heading=headings[rows.index(row)]
    )
