"""What an ecosystem's commands are for, and how its projects are usually set up and checked."""

import json
import posixpath
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import lru_cache
from typing import Any

from citriage.toml_text import parse_toml
from citriage.workspace.repository import Repository


class Role(IntEnum):
    """What a command is for. A statement takes the highest role among its commands."""

    NEUTRAL = 0
    """Only prints."""
    CONTEXT = 1
    """Changes the shell for the rest of its step."""
    FILES = 2
    UNKNOWN = 3
    INSTALL = 4
    PREPARE = 5
    """Starts or fills a server, which lasts for one check only."""
    BUILD = 6
    """Makes something from the source that later tests use."""
    LINT = 7
    TEST = 8
    PACKAGE = 9
    REMOTE = 10
    SYSTEM = 11
    UPLOAD = 12
    PUBLISH = 13


@dataclass(frozen=True)
class Project:
    """One commit, seen from one of its folders. A file that is absent or malformed reads as empty."""

    repository: Repository
    commit: str
    paths: frozenset[str]
    directory: str = "."
    texts: dict[str, str] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, repository: Repository, commit: str) -> "Project":
        return cls(repository, commit, frozenset(repository.files(commit)))

    def at(self, directory: str) -> "Project":
        return replace(self, directory=self.path(directory))

    @property
    def root(self) -> "Project":
        return replace(self, directory=".")

    def path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.directory, name))

    def files(self) -> list[str]:
        prefix = "" if self.directory == "." else f"{self.directory}/"
        return sorted(path.removeprefix(prefix) for path in self.paths if path.startswith(prefix))

    def exists(self) -> bool:
        return self.directory == "." or any(path.startswith(f"{self.directory}/") for path in self.paths)

    def has(self, *names: str) -> bool:
        return any(self.path(name) in self.paths for name in names)

    def text(self, name: str) -> str:
        path = self.path(name)
        if path in self.paths and path not in self.texts:
            self.texts[path] = (self.repository.text(self.commit, path) or "").replace("\r\n", "\n")
        return self.texts.get(path, "")

    def table(self, name: str, *keys: str) -> dict[str, Any]:
        """The table under these keys of a JSON or TOML file."""
        found = parsed(self.text(name), is_json=name.endswith(".json"))
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}


@lru_cache(maxsize=256)
def parsed(text: str, *, is_json: bool) -> Any:
    try:
        return json.loads(text) if is_json else parse_toml(text)
    except (ValueError, RecursionError):
        return None


@dataclass(frozen=True)
class Habit:
    setup: Sequence[str]
    checks: Mapping[str, str]
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Fetch:
    """Gets during set-up what a check would download."""

    command: str
    """Empty where the rest of set-up has fetched all."""
    offline: Mapping[str, str] = field(default_factory=dict)
    """The variables that make the check use what was fetched."""


@dataclass(frozen=True)
class Habits:
    """One ecosystem. Commands arrive as words, with the program's folder taken off the first."""

    name: str
    habit: Callable[[Project], Habit | None]
    roles: Sequence[tuple[Role, str]]
    """The first pattern that matches whole words at a command's start gives its role."""
    fetch: Callable[[Sequence[str], Project], Fetch | None]
    expand: Callable[[Sequence[str], Project], str | None] = lambda words, project: None
    """The script that a launcher such as `uv run` or `npm run` starts."""
    provide: Callable[[str, str | None, Project], str | None] = lambda program, version, project: None
    """The command that installs one of its tools, at the version that an action asks for.

    The version is empty where the action leaves it open, and None where no action asks for the tool.
    """
    rewrites: Sequence[tuple[str, str]] = ()
    """Substitutions that keep a command true while one environment serves many commits and jobs."""


def operands(words: Sequence[str], valued: str) -> Sequence[str]:
    """The words from the first that is neither an option nor the value of one of these options."""
    position = 0
    while position < len(words) and words[position].startswith("-"):
        position += 2 if words[position] in valued.split() else 1
    return words[position:]


def option(words: Sequence[str], *names: str) -> str | None:
    for position, word in enumerate(words):
        name, equals, value = word.partition("=")
        if name in names:
            return value if equals else next(iter(words[position + 1 :]), None)
    return None


def spell(words: Sequence[str]) -> str:
    """Words as a command again. Unlike `shlex.join`, it lets the shell expand variables."""
    return " ".join(map(quote, words))


def quote(word: str) -> str:
    if word and all(letter.isalnum() or letter in "@%+=:,./-_" for letter in word):
        return word
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("`", "\\`") + '"'


def unless_present(program: str, install: str) -> str:
    return f"command -v {program} >/dev/null || {install}"
