"""What each ecosystem must know to say which packages are installed, and to swap and pin them."""

import fnmatch
import posixpath
import re
import shlex
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Protocol

from pydantic import TypeAdapter, ValidationError

from citriage.checks.model import Target
from citriage.ecosystems.releases import Pin
from citriage.recipe.model import Recipe
from citriage.toml_text import parse_toml
from citriage.workspace.lab import Tree
from citriage.workspace.repository import Repository

INSTALL_SECONDS = 300
"""Old releases that compile from source would otherwise use up a whole search."""

Section = tuple[str, ...]

# A package manager's setting within a command, as in `GOPROXY=... go mod download`.
_SETTING = re.compile(
    r"""(?<![\w"'])(?:GO(?:PROXY|SUMDB|NOSUMDB|PRIVATE)|(?:CARGO|PIP|UV|POETRY|YARN|NPM_CONFIG|npm_config)_\w+)"""
    r"""=(?:"[^"`(]*"|'[^']*'|[^\s;&|"'`(]+)(?=[\s;]|$)"""
)


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    modules: tuple[str, ...] = field(default=(), compare=False)
    """The names under which code imports it."""
    folders: tuple[str, ...] = field(default=(), compare=False)
    """How a path into it shows in a traceback."""
    requires: tuple[str, ...] = field(default=(), compare=False)
    asked_by: tuple[str, ...] = field(default=(), compare=False, kw_only=True)
    """Where several copies may be installed, the manifests and packages that use this one."""
    slow_to_build: bool = field(default=False, compare=False)
    """Then only its prebuilt releases are tried."""

    def pin(self, version: str, *, below: str | None = None, exact: bool = False) -> Pin:
        return Pin(self.name, version, below, exact, self.version, self.asked_by)


@dataclass(frozen=True)
class Entry:
    """One line of a manifest that asks for a package."""

    file: str
    section: Section
    name: str
    spec: str
    written: str = ""
    """Where a format writes more than name and range in one string, that string as it stood."""


class Format(Protocol):
    """One kind of manifest. Both methods raise `ValueError` for a file that they cannot parse."""

    def entries(self, file: str, text: str) -> Iterable[Entry]: ...

    def put(self, text: str, entry: Entry) -> str:
        """The text with this entry changed or added, and all else as it was."""


@dataclass(frozen=True)
class Project(ABC):
    """The packages of one ecosystem in one folder, or workspace, of one commit."""

    repository: Repository
    commit: str
    recipe: Recipe
    directory: str

    MARKERS: ClassVar[re.Pattern[str]]
    """The names of files that make a folder a project."""
    STALE: ClassVar[re.Pattern[str]]
    """How the tools say that the lock does not match the manifests."""
    UNMET: ClassVar[re.Pattern[str]]
    """Where a resolver starts to say that the manifests cannot be satisfied."""
    MISSING: ClassVar[re.Pattern[str]]
    """How an import of something that is not installed fails. Captures the module."""
    LOGGED: ClassVar[re.Pattern[str]]
    """How a log says that a package was installed. Captures `name` and `version`."""
    SOURCES: ClassVar[tuple[str, ...]]
    IMPORT: ClassVar[re.Pattern[str]]
    """Captures what a line of source imports."""
    UNLOADABLE: ClassVar[re.Pattern[str]] = re.compile(r"(?!)")
    """How a release fails that the project cannot load at all, whatever it then does with it."""
    UNBUILT: ClassVar[re.Pattern[str]] = re.compile(r"(?!)")
    """How set-up says that a package failed to build. Captures its name."""
    OUR_LACK: ClassVar[re.Pattern[str]] = re.compile(r"(?!)")
    """Signs that set-up fails for want of a toolchain or a library that CI may well have."""
    KEEP_SWAPS: ClassVar[Mapping[str, str]] = {}
    """Variables that stop a check from first putting the locked versions back."""

    @cached_property
    @abstractmethod
    def manifests(self) -> dict[str, Format]: ...

    @cached_property
    @abstractmethod
    def locks(self) -> list[str]: ...

    @abstractmethod
    def installed(self, tree: Tree) -> list[Package]:
        """Those that came from a registry, transitive ones included."""

    @abstractmethod
    def releases(self, tree: Tree, name: str, installed: Sequence[Package]) -> list[str]:
        """The versions on offer, less the yanked ones, in any order."""

    @abstractmethod
    def respell(self, entry: Entry, pin: Pin) -> str:
        """The entry's range, changed in its own style to obey the pin."""

    @abstractmethod
    def hold(self, pin: Pin, installed: Sequence[Package]) -> list[Entry]:
        """The entries that make a package obey the pin when no manifest names it."""

    @abstractmethod
    def declare(self, pin: Pin) -> Entry | None:
        """The entry that makes a package a direct dependency."""

    @abstractmethod
    def lock(self, tree: Tree, pins: Sequence[Pin]) -> bool:
        """Brings the tree's locks in step with its manifests and these pins, by their own tool."""

    @abstractmethod
    def swap(self, tree: Tree, pins: Sequence[Pin], installed: Sequence[Package]) -> bool:
        """Installs these exact versions, and what they need, in place of the present ones."""

    def canonical(self, name: str) -> str:
        return name

    def provider(self, module: str) -> str:
        """The name of the package that a module would come from."""
        return self.canonical(module)

    def logged(self, log: str) -> Iterator[Package]:
        return (Package(self.canonical(hit["name"]), hit["version"]) for hit in self.LOGGED.finditer(log))

    def governing(self, pin: Pin, installed: Sequence[Package]) -> list[Entry]:
        """The entries that chose the copy to be replaced."""
        return [entry for entry in self.entries if entry.name == pin.name]

    def is_runner(self, name: str) -> bool:
        """Whether the package shows in most tracebacks and causes few of them."""
        return False

    def is_well_known(self, name: str) -> bool:
        """Whether an import alone is reason enough to install it."""
        return False

    def is_exact(self, spec: str) -> bool:
        return bool(re.fullmatch(r"\s*(=+\s*v?[\d.]+|v?\d+\.\d+\.\d+)[\w.+-]*\s*", spec))

    def without_mirror(self, lock: str, text: str, mirror: str) -> str:
        """A regenerated lock with the project's usual registry in the mirror's place, where that is sound."""
        return text

    def is_root(self) -> bool:
        """Whether the projects in folders below share this one's lock."""
        return bool(self.locks)

    @cached_property
    def files(self) -> list[str]:
        return self.repository.files(self.commit)

    @cached_property
    def entries(self) -> list[Entry]:
        return [entry for file, kind in self.manifests.items() for entry in self._entries_of(file, kind)]

    def _entries_of(self, file: str, kind: Format) -> list[Entry]:
        try:
            return list(kind.entries(file, self.text(file).replace("\r\n", "\n")))
        except (ValueError, RecursionError):
            return []  # a manifest that does not parse is a bug, and its own tool says so

    @cached_property
    def commands(self) -> str:
        return "\n".join(step.command for step in (*self.recipe.setup, *self.recipe.checks))

    def at(self, commit: str) -> "Project":
        return replace(self, commit=commit)

    def path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.directory, name))

    def matching(self, folders: Iterable[str], name: str) -> list[str]:
        """The files of this name in the folders that a workspace's patterns match."""
        patterns = [self.path(f"{folder}/{name}") for folder in folders]
        return [file for pattern in patterns for file in fnmatch.filter(self.files, pattern)]

    def inside(self, file: str) -> bool:
        return self.directory == "." or file.startswith(f"{self.directory}/")

    def text(self, file: str) -> str:
        return self.repository.text(self.commit, file) or ""

    def toml(self, file: str) -> dict[str, Any]:
        try:
            return parse_toml(self.text(file))
        except tomllib.TOMLDecodeError:
            return {}

    def content(self, file: str) -> bytes:
        return self.repository.read(self.commit, file) or b""

    def commands_of(self, targets: Sequence[Target]) -> str:
        checks = {target.check for target in targets}
        return "\n".join(step.command for step in self.recipe.checks if step.name in checks)

    def pinned(self, pins: Sequence[Pin], installed: Sequence[Package]) -> list[Entry]:
        """The entries to change or add for these pins."""
        entries: list[Entry] = []
        for pin in pins:
            own = [replace(entry, spec=self.respell(entry, pin)) for entry in self.governing(pin, installed)]
            entries += own or self.hold(pin, installed)
        return entries

    def edited(self, entries: Sequence[Entry]) -> dict[str, bytes]:
        """This commit's manifests with the entries put in, and their line ends and byte-order marks kept."""
        files = {}
        for file in {entry.file for entry in entries}:
            text = self.content(file).decode(errors="surrogateescape")
            mark = "\ufeff" if text.startswith("\ufeff") else ""
            newline = "\r\n" if "\r\n" in text else "\n"
            text = text.removeprefix(mark).replace(newline, "\n")
            for entry in (entry for entry in entries if entry.file == file):
                text = self.manifests[file].put(text, entry)
            files[file] = (mark + text.replace("\n", newline)).encode(errors="surrogateescape")
        return files

    def run(self, tree: Tree, script: str) -> bool:
        """Runs a package manager as set-up would."""
        env = {name: value for step in self.recipe.setup for name, value in step.env.items()}
        settings = (setting for step in self.recipe.setup for setting in _SETTING.findall(step.command))
        script = "".join(f"export {setting}\n" for setting in settings) + script
        done = tree.run(script, directory=self.directory, env=env, network=True, timeout=INSTALL_SECONDS)
        return done.exit_code == 0

    def ask(self, tree: Tree, script: str) -> str:
        """A tool's standard output alone, uncut; empty where it fails."""
        answer = f"{tree.scratch_inside}/answer"
        succeeded = self.run(tree, f"{{\n{script}\n}} > {shlex.quote(answer)}")
        return (tree.read(answer) or b"").decode(errors="replace") if succeeded else ""

    def ask_for_packages(self, tree: Tree, script: str) -> list[Package]:
        """From the JSON on the last line: the project's own start-up hooks may print before it."""
        try:
            return TypeAdapter(list[Package]).validate_json(
                self.ask(tree, script).rstrip().rpartition("\n")[2]
            )
        except ValidationError:
            return []


def closure(names: Iterable[str], installed: Sequence[Package]) -> set[str]:
    """These packages and all that they need."""
    needs: dict[str, set[str]] = {}
    for package in installed:
        needs.setdefault(package.name, set()).update(package.requires)
    reached, waiting = set(), list(names)
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached.add(name)
            waiting += needs.get(name, ())
    return reached
