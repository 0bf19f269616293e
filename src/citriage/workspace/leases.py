"""Marks folders as in use, with locks that the kernel drops when a process dies."""

import fcntl
import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock


class Lease:
    """While any process holds a lease on a folder, no sweep removes it. `filelock` has no shared lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with exclusively(folder.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY)
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        os.utime(folder)
        self.release = weakref.finalize(self, os.close, descriptor)


def is_leased(folder: Path) -> bool:
    """The answer holds only under `exclusively(folder.parent)`."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


@contextmanager
def exclusively(path: Path) -> Iterator[None]:
    with FileLock(f"{path}.lock"):
        yield
