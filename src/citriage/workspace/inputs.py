"""Which tracked files set-up read, and so which commits its products still hold for.

`pip install .` and `npm run build` copy the source. Checks that then ran on another commit would test
the old code, and no list of commands could name every such set-up. So the file system is asked.
"""

import os
import posixpath
import re
import tempfile
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path

from citriage.home import home
from citriage.workspace import files
from citriage.workspace.repository import SUBMODULE, Change

LONG_AGO = 10**9
# Files that say what to install. Any other file that set-up reads counts as source.
MANIFEST = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|(uv|poetry|tox)\.(toml|ini)|pylock[^/]*\.toml"
    r"|[^/]*(requirements|constraints)[^/]*\.(txt|in)|requirements/[^/]+|[^/]+\.lock(b|file)?"
    r"|package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|bunfig\.toml|[^/]+\.patch"
    r"|\.(npmrc|yarnrc(\.yml)?|pnpmfile\.cjs|python-version|nvmrc|gitmodules|gitattributes|pre-commit-config\.yaml)"
    r"|Cargo\.toml|rust-toolchain(\.toml)?|\.cargo/config(\.toml)?|go\.(mod|sum|work|work\.sum)"
    r"|pom\.xml|\.mvn/.*|[^/]+\.gradle(\.kts)?|gradle\.properties|libs\.versions\.toml)$"
)
# Builds copy these into a package's metadata, where no check looks for them.
PROSE = re.compile(
    r"^(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGE(S|LOG)|HISTORY)(\.(md|rst|txt))?$", re.IGNORECASE
)
# These take the source from git's objects, and leave the files unread.
READS_THROUGH_GIT = re.compile(
    r"git\+file:|\bgit\s+(archive|worktree|show|cat-file|clone\s+(-\S+\s+)*\"?[.$])"
)
INSTALLS_EDITABLE = re.compile(r"\s(-e|--editable)[ =]\S+|\buv sync\b")
MAY_COPY = re.compile(
    r"[\s\"'=]\.(?!\w)|\s[\w-]+/(?!\S*\.txt|bin/)|\$|\b(no-editable|build|wheel|cp|make|setup\.py)\b"
)


class Watch:
    """Winds back the files' access times. A read moves them on, and a hard link moves the change time."""

    def __init__(self, work: Path, paths: Collection[str]) -> None:
        self.work = work
        self.is_blind = not _shows_reads(home())
        self.unread = {path: _wind_back(work / path) for path in paths}
        self.first_read: dict[str, int] = {}

    def note(self, step: int, command: str) -> None:
        everything = self.is_blind or READS_THROUGH_GIT.search(command)
        read = [
            path for path, times in self.unread.items() if everything or _times(self.work / path) != times
        ]
        if not everything and (module := version_module(command, read)):
            read.remove(module)
            self.unread[module] = _wind_back(self.work / module)
        for path in read:
            del self.unread[path]
            self.first_read[path] = step


def version_module(command: str, read: Collection[str]) -> str | None:
    """The one module that an editable install opens, to learn the version. It copies none of the code."""
    modules = [path for path in read if path.endswith(".py") and not MANIFEST.search(path)]
    rest = INSTALLS_EDITABLE.sub("", command)
    is_editable = rest != command and not MAY_COPY.search(rest)
    return modules[0] if is_editable and len(modules) == 1 and modules[0].endswith("/__init__.py") else None


def outdated(read: Mapping[str, int], changes: Sequence[Change], *, failed: bool) -> dict[str, int]:
    """The changed paths that set-up's products depend on, each with the first step that would read it."""
    kinds = _kinds_read(read) if any(change.status == "A" for change in changes) else {}
    found = {}
    for change in changes:
        path, is_new = change.path, change.status == "A"
        # Tools also choose what to do by whether a manifest exists.
        came_or_went = change.status != "M" and (failed or MANIFEST.search(path))
        if came_or_went or SUBMODULE in (change.old_mode, change.new_mode):
            found[path] = 0
        elif is_new and (steps := [kinds[kind] for kind in _kinds_of(path) if kind in kinds]):
            found[path] = min(steps)
        elif path in read and (failed or change.status != "M" or not PROSE.search(path)):
            found[path] = read[path]
    return found


def _kinds_of(path: str) -> tuple[str, ...]:
    """A new file would have been read if one like it was: in the same top folder, or with the same suffix."""
    folder, separator, _ = path.partition("/")
    return f"{folder}/" if separator else "/", f"*{posixpath.splitext(path)[1]}", posixpath.basename(path)


def _kinds_read(read: Mapping[str, int]) -> dict[str, int]:
    kinds: dict[str, int] = {}
    for path, step in sorted(read.items(), key=lambda item: -item[1]):
        if path.endswith(("pyproject.toml", "setup.py")):
            kinds["__init__.py"] = step  # even an editable install lists the packages that it found
        elif not MANIFEST.search(path) and not PROSE.search(path):
            kinds |= dict.fromkeys(_kinds_of(path), step)
    return kinds


def _wind_back(file: Path) -> tuple[int, int] | None:
    os.utime(file, ns=(LONG_AGO, file.lstat().st_mtime_ns), follow_symlinks=False)
    return _times(file)


def _times(file: Path) -> tuple[int, int] | None:
    try:
        status = file.lstat()
    except OSError:
        return None
    return status.st_atime_ns, status.st_ctime_ns


@cache
def _shows_reads(folder: Path) -> bool:
    """Not under `noatime`, nor where `cp` shares blocks and reads none. There every file counts as read."""
    with tempfile.TemporaryDirectory(dir=folder) as source, tempfile.TemporaryDirectory(dir=folder) as target:
        file = Path(source, "file")
        file.write_bytes(os.urandom(2**14))
        before = _wind_back(file)
        files.copy_into(Path(source), Path(target))
        return _times(file) != before
