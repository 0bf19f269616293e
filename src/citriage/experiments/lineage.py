"""The questions that a search asks of git's history."""

from itertools import takewhile
from typing import NamedTuple

from citriage.gate.paths import is_test
from citriage.workspace.repository import Conflict, Repository

HORIZON = 300
"""How many commits back a search looks when no green commit is known."""


class Commit(NamedTuple):
    id: str
    paths: tuple[str, ...]
    """What it changed, against its first parent."""


def line_to(repository: Repository, tip: str, floor: str | None) -> list[Commit]:
    """Oldest first, along first parents, from `floor` or the horizon."""
    span = [tip, f"^{floor}"] if floor else [tip, f"--max-count={HORIZON}"]
    options = "--first-parent", "--reverse", "--name-only", "--no-renames", "-z", "--format=%x00%x00/%H"
    # No path starts with a slash, so one marks the next commit.
    records = (record.split("\0") for record in repository.git("log", *options, *span, "--").split("\0/")[1:])
    line = [Commit(name, tuple(path.strip() for path in takewhile(bool, paths))) for name, *paths in records]
    return [Commit(floor, ()), *(line or [Commit(tip, ())])] if floor else line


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
