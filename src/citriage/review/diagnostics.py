"""Reads places and messages out of what linters, type checkers and compilers print."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

LONGEST_LINE = 1_000

_PATH = r"(?P<path>[^\s:(\[][^:]*?)"
# A form with no `path` takes the last one that stood alone; one with no `message` takes the line above.
FORMS = tuple(
    re.compile(form)
    for form in (
        r"::(?P<level>error|warning) (?>(?:.*?,)??file=(?P<path>[^,]+),)(?>(?:.*?,)??line=(?P<line>\d+))"
        r".*?::(?P<message>.*)",
        rf"\s*(?:--> |[╭,][─-]\[){_PATH}:(?P<line>\d+):\d+\]?",  # ruff, rustc, clippy, ty, oxlint
        r"\s+(?P<line>\d+):\d+\s+(?P<level>error|warning)\s+(?P<message>.+)",  # eslint, yamllint
        rf"(?P<message>Diff) in {_PATH}(?::| at line )(?P<line>\d+):",  # rustfmt
        rf"{_PATH}\((?P<line>\d+),\d+\): (?P<message>.+)",  # tsc
        rf"\[(?P<level>ERROR|WARN)\w*\] {_PATH}:\[?(?P<line>\d+)(?:[,:]\d+)?\]?:? (?P<message>.+)",  # Maven
        rf"\s*(?:vet: )?{_PATH}:(?P<line>\d+)(?::\d+){{0,3}}(?::| -)? (?P<message>.+)",  # the rest
    )
)
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_ASIDE = re.compile(r"(note|help|info(rmation)?)\b ?[:\[]|in \S+$")
_WARNING = re.compile(r"warn(ing)?\b", re.IGNORECASE)
_WORD = re.compile(r"[^\s:'\"`,]+")


class Diagnostic(NamedTuple):
    path: str
    line: int
    """0 where the tool names only the file, as formatters do."""
    message: str
    is_warning: bool = False


class Places:
    """Turns a path as a tool wrote it into the repository's."""

    def __init__(self, files: Iterable[str], root: str, directory: str) -> None:
        self._files, self._root, self._directory = set(files), root, directory
        self._by_name: dict[str, list[str]] = {}
        for file in self._files:
            self._by_name.setdefault(posixpath.basename(file), []).append(file)

    def find(self, written: str) -> str | None:
        if written.startswith("/"):
            return path if (path := posixpath.relpath(written, self._root)) in self._files else None
        for folder in (self._directory, "."):
            if (path := posixpath.normpath(posixpath.join(folder, written))) in self._files:
                return path
        # The check's own script may have gone into a folder.
        ending = f"/{posixpath.normpath(written)}"
        fitting = [
            file for file in self._by_name.get(posixpath.basename(ending), ()) if file.endswith(ending)
        ]
        return fitting[0] if len(fitting) == 1 else None


def read_diagnostics(output: str, places: Places) -> list[Diagnostic]:
    lines = [_COLOUR.sub("", line)[:LONGEST_LINE].rstrip() for line in output.split("\n")]
    return list(dict.fromkeys(_placed(lines, places))) or list(dict.fromkeys(_mentioned(lines, places)))


def _placed(lines: list[str], places: Places) -> Iterator[Diagnostic]:
    heading, above = None, ""
    for line in filter(None, lines):
        if found := next(filter(None, (form.fullmatch(line) for form in FORMS)), None):
            parts = found.groupdict()
            path = places.find(parts["path"]) if "path" in parts else heading
            message = " ".join(parts.get("message", above).split("%0A")[0].rstrip("━ ").split())
            if path and len(parts["line"]) < 10 and not _ASIDE.match(message):
                is_warning = bool(_WARNING.match(parts.get("level") or message))
                yield Diagnostic(path, int(parts["line"]), message, is_warning)
        elif not line[0].isspace():
            heading = places.find(line)
        above = line


def _mentioned(lines: list[str], places: Places) -> Iterator[Diagnostic]:
    for line in lines:
        paths = filter(None, (places.find(word) for word in _WORD.findall(line) if "." in word))
        yield from (Diagnostic(path, 0, line.strip()) for path in paths)
