"""A change as the gate reads it: each file, before and after."""

from dataclasses import dataclass

from citriage.workspace.repository import Repository


@dataclass(frozen=True)
class Edit:
    path: str
    old: bytes
    """Empty for a new file."""
    new: bytes
    """Empty for a deleted file."""
    is_new: bool = False


def read_edits(repository: Repository, base: str, commit: str) -> list[Edit]:
    paths = [change.path for change in repository.changes(base, commit)]
    old, new = repository.read_many(base, paths), repository.read_many(commit, paths)
    return [Edit(path, old.get(path, b""), new.get(path, b""), is_new=path not in old) for path in paths]
