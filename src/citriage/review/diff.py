"""A change line by line. Renames are followed, so a moved file's old lines are not new."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from citriage.errors import InputError
from citriage.review.model import Subject
from citriage.workspace.git import fields
from citriage.workspace.repository import Repository

MAX_FILES = 3_000
MAX_DIFF_BYTES = 20 * 2**20

_FILE_START = re.compile(r"^(?=diff --git )", re.MULTILINE)
_HUNK_START = re.compile(r"@@ -(\d+)\S* \+(\d+)")


class Row(NamedTuple):
    sign: str
    """`+`, `-` or a space."""
    line: int
    """In the new file; for a removed line, in the old one."""
    text: str


@dataclass
class FileDiff:
    path: str
    old_path: str
    hunks: list[list[Row]]
    is_binary: bool

    @cached_property
    def added(self) -> set[int]:
        return self._lines("+")

    @cached_property
    def removed(self) -> set[int]:
        return self._lines("-")

    @cached_property
    def shown(self) -> set[int]:
        """The lines of the new file that a diff shows."""
        return self._lines("+ ")

    def _lines(self, signs: str) -> set[int]:
        return {row.line for hunk in self.hunks for row in hunk if row.sign in signs}


def read_diff(repository: Repository, subject: Subject) -> dict[str, FileDiff]:
    """By path. Raises `InputError` where the change is too large."""
    base = empty_commit(repository) if subject.whole else subject.base
    git = repository.plumbing.with_env(GIT_LITERAL_PATHSPECS="1")
    command, sides = ("diff-tree", "-r", "--find-renames"), (base, subject.head, "--", *subject.whole)
    names = list(_names(fields(git(*command, "-z", "--name-status", *sides))))
    refuse_too_many(len(names))
    patch = within_limit(git(*command, "--patch", *sides))
    # A file that becomes a link has two sections under one header.
    sections = groupby(
        _FILE_START.split(patch.decode(errors="replace"))[1:], lambda text: text.partition("\n")[0]
    )
    texts = ("".join(same) for _, same in sections)
    return {
        new: FileDiff(new, old, list(_hunks(text)), "\nBinary files " in text)
        for (old, new), text in zip(names, texts, strict=True)
    }


def within_limit(patch: bytes) -> bytes:
    if len(patch) > MAX_DIFF_BYTES:
        raise InputError(f"the diff is larger than {MAX_DIFF_BYTES // 2**20} MiB: review it in parts")
    return patch


def refuse_too_many(files: int) -> None:
    if files > MAX_FILES:
        raise InputError(
            f"the change has {files:,} files, and the limit is {MAX_FILES:,}: review it in parts"
        )


def empty_commit(repository: Repository) -> str:
    """Stands in for the parent of a first commit."""
    git = repository.plumbing.with_env(GIT_AUTHOR_DATE="@1 +0000", GIT_COMMITTER_DATE="@1 +0000")
    return git.line("commit-tree", git.line("mktree"), "-m", "Nothing")


def _names(listed: list[str]) -> Iterator[tuple[str, str]]:
    items = iter(listed)
    for status in items:
        old = next(items)
        yield old, next(items) if status.startswith("R") else old


def _hunks(text: str) -> Iterator[list[Row]]:
    for section in _FILE_START.split(text):
        for hunk in re.split(r"^(?=@@ )", section, flags=re.MULTILINE)[1:]:
            yield list(_rows(hunk))


def _rows(hunk: str) -> Iterator[Row]:
    start = _HUNK_START.match(hunk)
    assert start
    old, new = int(start[1]), int(start[2])
    for line in hunk.split("\n")[1:]:
        if line.startswith(("+", "-", " ")):
            yield Row(line[0], old if line[0] == "-" else new, line[1:].removesuffix("\r").lstrip("\ufeff"))
            old, new = old + (line[0] != "+"), new + (line[0] != "-")
