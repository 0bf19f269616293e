"""The user's own repository, for the commands that work on its last commit."""

import sys
from pathlib import Path

from citriage.config import FILE
from citriage.workspace.repository import Repository


def open_checkout(path: Path) -> Repository:
    repository = Repository.open(path)
    saved, committed = Path(repository.origin, FILE), repository.read(repository.head, FILE)
    if saved.is_file() and saved.read_bytes().split() != (committed or b"").split():
        print(f"Note: the uncommitted changes to {FILE} do not count; commit them first.", file=sys.stderr)
    return repository
