"""A full-text index on SQLite FTS5. Each source keeps its documents on shelves of its own."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from citriage.asking.cutting import cut
from citriage.asking.words import split_humps
from citriage.errors import StateError
from citriage.logs.redact import redact
from citriage.text import encodable

FORMAT = 1
"""Raise it with any change to what is stored, or to how text is cut or redacted."""
WAIT_SECONDS = 1_800
PIECE_BITS = 20
"""A passage's row is its document's id, followed by this many bits for its place in the document."""
TOKENIZE = "tokenize = 'porter unicode61 remove_diacritics 2'"
SCHEMA = f"""
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS shelves (name TEXT PRIMARY KEY, stamp TEXT);
CREATE TABLE IF NOT EXISTS documents (
    id INTEGER PRIMARY KEY, shelf TEXT, name TEXT, version TEXT, kind TEXT, has_lines INT, UNIQUE (shelf, name)
);
CREATE VIRTUAL TABLE IF NOT EXISTS pages USING fts5(title, headings, text, {TOKENIZE});
CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5(above, heading, text, parts, line UNINDEXED, {TOKENIZE});
"""


class Document(NamedTuple):
    name: str
    version: str
    """It is indexed again when this changes."""
    kind: str
    text: str
    markup: str = "markdown"
    is_file: bool = False


class Index:
    """Safe to share between threads and processes."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._file = folder / f"index-{FORMAT}.sqlite"

    @contextmanager
    def opened(self) -> Iterator[sqlite3.Connection]:
        """What is written is kept whole, or not at all."""
        try:
            with (
                closing(sqlite3.connect(self._file, WAIT_SECONDS, isolation_level=None)) as database,
                database,
            ):
                database.executescript(SCHEMA)
                yield database
        except sqlite3.DatabaseError as error:
            raise StateError(
                f"cannot use {self._file} ({error}): delete it, and it is built again"
            ) from error

    def stamp(self, shelf: str) -> str | None:
        """How far the shelf is up to date, in its source's own terms."""
        with self.opened() as database:
            return dict(database.execute("SELECT name, stamp FROM shelves")).get(shelf)

    def versions(self, shelf: str) -> dict[str, str]:
        with self.opened() as database:
            return dict(database.execute("SELECT name, version FROM documents WHERE shelf = ?", [shelf]))

    def update(
        self, shelf: str, documents: Iterable[Document], gone: Collection[str] = (), stamp: str | None = None
    ) -> int:
        """Returns how many documents it indexed. Others wait while `documents` is read."""
        with self.opened() as database:
            database.execute("BEGIN IMMEDIATE")
            for name in gone:
                _remove(database, shelf, name)
            indexed = 0
            for document in documents:
                _remove(database, shelf, document.name)
                _add(database, shelf, document)
                indexed += 1
            database.execute("REPLACE INTO shelves VALUES (?, ?)", [shelf, stamp])
        return indexed


def rows_of(document: int) -> tuple[int, int]:
    return document << PIECE_BITS, ((document + 1) << PIECE_BITS) - 1


def _remove(database: sqlite3.Connection, shelf: str, name: str) -> None:
    removal = "DELETE FROM documents WHERE shelf = ? AND name = ? RETURNING id"
    for (document,) in database.execute(removal, [shelf, name]).fetchall():
        database.execute("DELETE FROM pages WHERE rowid = ?", [document])
        database.execute("DELETE FROM passages WHERE rowid BETWEEN ? AND ?", rows_of(document))


def _add(database: sqlite3.Connection, shelf: str, document: Document) -> None:
    facts = shelf, document.name, document.version, document.kind, document.is_file
    row = database.execute("INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?)", facts).lastrowid or 0
    text = redact(encodable(document.text.replace("\r\n", "\n")))
    if not (pieces := list(cut(text, document.markup))):
        return
    path = f"{document.name} {split_humps(document.name)}" if document.is_file else ""
    headings = list(dict.fromkeys(piece.heading for piece in pieces if piece.heading))
    title = "" if document.markup == "code" else "".join(headings[:1])
    database.execute(
        "INSERT INTO pages (rowid, title, headings, text) VALUES (?, ?, ?, ?)",
        [row, f"{path} {title}", "\n".join(headings), text],
    )
    database.executemany(
        "INSERT INTO passages (rowid, above, heading, text, parts, line) VALUES (?, ?, ?, ?, ?, ?)",
        (
            (number, f"{path} {piece.above}", piece.heading, piece.text, split_humps(piece.text), piece.line)
            for number, piece in enumerate(pieces, rows_of(row)[0])
        ),
    )
