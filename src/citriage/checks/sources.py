"""A quick look at a tree's source, by its layout alone. It guides the grouping of failures, never a proof."""

import os
import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from citriage.workspace.lab import Tree

SUFFIXES = ("py", "js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx", "go", "rs", "java", "kt")
MOST_FILES = 300
MOST_NAMES = 1000
LONGEST_LINE = 500

_TEST_CODE = re.compile(r"(?:^|/)(?:(?:tests?|__tests__|specs?)/|test_|conftest)|[._](?:test|spec)\.")
_STRING_OR_COMMENT = re.compile(r""""[^"]*"|'[^']*'|`[^`]*`|(?:^|\s)(?:#\s|//).*""")
_CALL = re.compile(r"(?<![\w$])([A-Za-z_$][\w$]*)\(")
_DEFINITION = re.compile(
    r"""\b(?:def|fn|func|function\*?|class)\ +(?:\([^()]*\)\ *)?([\w$]+)  # Go's receiver comes first
    |(?<![\w$])([\w$]+)\ *[=:]\ *(?:async\ *)?(?:function\b|(?:\([^()]*\)[^=()]*|[\w$]+\ *)=>)
    |^\s+(?:[\w<>\[\],]+\ )*([\w$]+)\([^()]*\)[^;=()]*\{  # a method
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Definition:
    path: str
    name: str
    calls: tuple[str, ...]
    is_class: bool


def is_test_code(path: str) -> bool:
    return bool(_TEST_CODE.search(path))


def calls_in(line: str) -> list[str]:
    return _CALL.findall(_STRING_OR_COMMENT.sub("", line[:LONGEST_LINE]))


class Sources:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._lines: dict[str, list[str]] = {}
        self._definitions: dict[str, list[Definition]] = {}
        self._searched: set[str] = set()
        self._indexed: set[str] = set()

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            self._lines[path] = (self.tree.read(path) or b"").decode("utf-8-sig", "replace").split("\n")
        return self._lines[path]

    def search(self, names: Collection[str]) -> None:
        """Makes the definitions of these names known, with one command for them all."""
        new = sorted(set(names) - self._searched)[:MOST_NAMES]
        if not new:
            return
        self._searched.update(new)
        words = [*(f"-e{name}" for name in new), "--", *(f"*.{suffix}" for suffix in SUFFIXES)]
        found = self.tree.run(f"git grep -zlwF {shlex.join(words)} 2>/dev/null").output.split("\0")[:-1]
        paths = [
            path for path in found if is_own(path) and not is_test_code(path) and path not in self._indexed
        ]
        for path in paths[:MOST_FILES]:
            self._indexed.add(path)
            for definition in _definitions(path, self.lines(path)):
                self._definitions.setdefault(definition.name, []).append(definition)

    def definition(self, name: str, near: str) -> Definition | None:
        """Outside the tests. Of several, the one closest to the file `near`."""
        candidates = self._definitions.get(name, [])
        return max(candidates, key=lambda each: len(os.path.commonpath([each.path, near])), default=None)


def is_own(path: str) -> bool:
    return not re.search(r"^\.?$|^/|(?:^|/)(?:site-packages|node_modules|\.\.)(?:/|$)", path)


def _definitions(path: str, lines: list[str]) -> Iterator[Definition]:
    for number, line in enumerate(lines):
        if len(line) <= LONGEST_LINE and (match := _DEFINITION.search(line)):
            is_class = match[0].startswith("class ")
            body = [] if is_class else [line[match.end() :], *_body(lines, number)]
            calls = tuple(call for each in body for call in calls_in(each))
            yield Definition(path, match[match.lastindex or 0], calls, is_class)


def _body(lines: list[str], start: int) -> Iterator[str]:
    margin = len(lines[start]) - len(lines[start].lstrip())
    for line in lines[start + 1 : start + 200]:
        if line[: margin + 1].strip(" \t\r)"):
            return
        yield line
