"""The questions that a search asks of git's history."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from citriage.gate.paths import is_test
from citriage.workspace.repository import Conflict, Repository

HORIZON = 300
"""How many commits back a search looks when no green commit is known."""

_CODE = "*.py", "*.js", "*.jsx", "*.ts", "*.tsx", "*.go", "*.rs", "*.java", ":!*test*"
# git heads each hunk with the last line before it that starts in the first column.
_ENCLOSING = re.compile(
    r"^@@ [^@]*@@ .{0,80}?\b(?:def|class|function|fn|func(?: \([^)]*\))?|const|impl) (\w+)", re.MULTILINE
)


class Commit(NamedTuple):
    id: str
    paths: Sequence[str] = ()
    """What it changed, against its first parent."""
    functions: Sequence[str] = ()
    """The outermost functions and classes in which it changed source."""


def line_to(repository: Repository, tip: str, floor: str | None) -> list[Commit]:
    """Oldest first, along first parents, from `floor` or the horizon."""
    span = [tip, f"^{floor}"] if floor else [tip, f"--max-count={HORIZON}"]
    paths = {name: text.splitlines() for name, text in _log(repository, "--name-only", *span, "--")}
    recent = list(paths)[-HORIZON:]
    patches = (
        _log(repository, "--no-walk", "--unified=0", "--diff-filter=M", *recent, "--", *_CODE)
        if recent
        else ()
    )
    functions = {name: _ENCLOSING.findall(patch) for name, patch in patches}
    line = [Commit(name, changed, functions.get(name, ())) for name, changed in paths.items()]
    return [Commit(floor), *(line or [Commit(tip)])] if floor else line


def _log(repository: Repository, *options: str) -> Iterator[tuple[str, str]]:
    """Each commit's id, with what git prints of its change. Large files count as binary, which keeps that short."""
    settings = "-c", "core.quotePath=false", "-c", "core.bigFileThreshold=256k"
    for record in repository.git(
        *settings, "log", "--first-parent", "--reverse", "--format=%x00%H", *options
    ).split("\0")[1:]:
        name, _, change = record.partition("\n")
        yield name, change.strip()


def parents_of(repository: Repository, commit: str) -> list[str]:
    return repository.git("rev-list", "--parents", "--max-count=1", commit, "--").split()[1:]


def subject_of(repository: Repository, commit: str) -> str:
    return repository.git("log", "--max-count=1", "--format=%s", commit, "--").strip()


def describe(repository: Repository, commit: str) -> str:
    return f'{commit[:10]} ("{subject_of(repository, commit)[:100]}")'


def paths_changed_by(repository: Repository, commit: str) -> list[str]:
    parents = parents_of(repository, commit)
    return [change.path for change in repository.changes(parents[0], commit)] if parents else []


def depth_of(repository: Repository, commit: str) -> int:
    """Greater than that of any ancestor."""
    return int(repository.git("rev-list", "--count", commit, "--"))


def contains(repository: Repository, commit: str, ancestor: str) -> bool:
    return fork_point(repository, commit, ancestor) == ancestor


def fork_point(repository: Repository, one: str, other: str) -> str | None:
    return repository.plumbing.ask("merge-base", one, other)


def is_shallow(repository: Repository) -> bool:
    return repository.git("rev-parse", "--is-shallow-repository").strip() == "true"


def carry(repository: Repository, change: str, onto: str) -> str:
    """An older commit with a later one's change made on it; where that conflicts, with its tests alone."""
    try:
        return repository.merge(parents_of(repository, change)[0], onto, change, "Carry a change back")
    except Conflict:
        return carry_tests(repository, change, onto)


def carry_tests(repository: Repository, change: str, onto: str) -> str:
    entries = repository.entries(change)
    tests = {path: entries.get(path) for path in paths_changed_by(repository, change) if is_test(path)}
    return repository.commit_entries(onto, tests, "Carry tests back") if tests else onto
