"""Lays a change out for the model reviewers, in parts that each fit one reading."""

import re
from collections.abc import Iterable, Iterator

from citriage.gate import paths
from citriage.review.diff import FileDiff
from citriage.review.hearing import Hearing

PART_CHARACTERS = 40_000
LONGEST_LINE = 1_000

_GENERATED = re.compile(r"\.min\.(js|css)$|\.(js|css)\.map$", re.IGNORECASE)


def is_for_models(file: FileDiff) -> bool:
    return not (file.is_binary or paths.is_lock(file.path) or _GENERATED.search(file.path))


def split(hearing: Hearing, size: int = PART_CHARACTERS) -> list[str]:
    """A file stays whole where it fits a part. Files go in git's order, which keeps a folder together."""
    files = filter(is_for_models, hearing.diff.values())
    return list(_packed((piece for file in files for piece in _pieces(hearing, file, size)), size))


def _pieces(hearing: Hearing, file: FileDiff, size: int) -> Iterator[str]:
    renamed = f" (renamed from {file.old_path})" if file.old_path != file.path else ""
    heading = hearing.safe(f"=== {file.path}{renamed}\n")
    bodies = list(_packed(_numbered(hearing, file), size - len(heading)))
    return (heading + body for body in bodies or [""])


def _numbered(hearing: Hearing, file: FileDiff) -> Iterator[str]:
    for hunk in file.hunks:
        # Redacted before it is numbered, since some secrets are known by standing alone on their lines.
        texts = hearing.safe("\n".join(row.text for row in hunk)).split("\n")
        for row, text in zip(hunk, texts, strict=True):
            yield f"{row.sign}{row.line}\t{text[:LONGEST_LINE]}{' [cut]' * (len(text) > LONGEST_LINE)}\n"
        yield "...\n"


def _packed(pieces: Iterable[str], size: int) -> Iterator[str]:
    part: list[str] = []
    length = 0
    for piece in pieces:
        if part and length + len(piece) > size:
            yield "".join(part)
            part, length = [], 0
        part.append(piece)
        length += len(piece)
    if part:
        yield "".join(part)
