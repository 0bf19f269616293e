"""The tools that read and edit a repository. They work on commits, so no path can lead outside it."""

import posixpath
from collections.abc import Callable

from pydantic import PositiveInt

from citriage.agents.tools import Tool
from citriage.errors import InputError
from citriage.frozen import Frozen
from citriage.logs.redact import redact
from citriage.workspace.git import complaint
from citriage.workspace.repository import Repository

LINES_AT_ONCE = 300
MATCHES_AT_ONCE = 60


class Read(Frozen):
    """Read part of a file, with line numbers; or list a folder."""

    path: str
    first_line: PositiveInt = 1


class Search(Frozen):
    """Find the lines that match an extended regular expression."""

    pattern: str
    path: str = "."
    """A file or folder to search in."""


class Edit(Frozen):
    """Replace text that stands exactly once in a file. With empty `old`, create the file."""

    path: str
    old: str
    new: str


class Draft:
    def __init__(
        self, repository: Repository, base: str, refusal: Callable[[str], str | None] | None = None
    ) -> None:
        """`refusal` says why a path may not be edited; without it, the draft is read-only."""
        self._repository = repository
        self._base = base
        self._refusal = refusal
        self.commit = base

    @property
    def patch(self) -> str:
        return self._repository.diff(self._base, self.commit)

    def tools(self) -> list[Tool]:
        reading = [Tool("read", Read, self._read), Tool("search", Search, self._search)]
        return [*reading, Tool("edit", Edit, self._edit, changes_state=True)] if self._refusal else reading

    def _read(self, call: Read) -> str:
        path = _inside(call.path)
        if (text := self._repository.text(self.commit, path)) is None:
            return self._listing(path)
        lines = list(enumerate(text.split("\n"), 1))[call.first_line - 1 :]
        more = [f"[{len(lines) - LINES_AT_ONCE} more lines]"] if len(lines) > LINES_AT_ONCE else []
        return "\n".join([*(f"{number}\t{line.rstrip()}" for number, line in lines[:LINES_AT_ONCE]), *more])

    def _listing(self, folder: str) -> str:
        prefix = "" if folder == "." else f"{folder}/"
        inner = (
            name.removeprefix(prefix)
            for name in self._repository.files(self.commit)
            if name.startswith(prefix)
        )
        if entries := dict.fromkeys("".join(name.partition("/")[:2]) for name in inner):
            return "\n".join(entries)
        raise InputError(f"{folder} does not exist")

    def _search(self, call: Search) -> str:
        if not call.pattern.isprintable():
            raise InputError("the pattern must be one line of printable text")
        git = self._repository.plumbing.with_env(GIT_LITERAL_PATHSPECS="1")
        found = git.attempt("grep", "-nIE", "-e", call.pattern, self.commit, "--", _inside(call.path))
        if found.returncode > 1:
            raise InputError(complaint(found))
        lines = found.stdout.decode(errors="replace").split("\n")[:-1]
        matches = [redact(line.removeprefix(f"{self.commit}:")) for line in lines]
        more = [f"[{len(matches) - MATCHES_AT_ONCE} more]"] if len(matches) > MATCHES_AT_ONCE else []
        return "\n".join([*(match[:240] for match in matches[:MATCHES_AT_ONCE]), *more])

    def _edit(self, call: Edit) -> str:
        path = _inside(call.path)
        if self._refusal and (reason := self._refusal(path)):
            raise InputError(f"refused: {reason}")
        content = _edited(self._repository.read(self.commit, path), call)
        self.commit = self._repository.commit_files(self.commit, {path: content}, f"Edit {path}")
        return "done"


def _edited(content: bytes | None, call: Edit) -> bytes:
    if content is None and not call.old:
        return call.new.encode()
    if content is None:
        raise InputError(f"{call.path} does not exist")
    ending = "\r\n" if b"\r\n" in content else "\n"
    old, new = (text.replace("\r\n", "\n").replace("\n", ending).encode() for text in (call.old, call.new))
    if (found := content.count(old)) != 1:
        raise InputError(f"`old` stands {found} times in {call.path}; it must stand exactly once")
    return content.replace(old, new)


def _inside(path: str) -> str:
    plain = posixpath.normpath(path)
    if {"", "..", ".git"} & set(plain.lower().split("/")) or not plain.isprintable():
        raise InputError(f"{path!r} is not a path inside the repository")
    return plain
