"""Notices a full disk before it spoils a result."""

import shutil

from citriage.errors import StateError
from citriage.home import home

LEAST_FREE = 32 * 2**20


class DiskFull(StateError):
    """Its arguments are the disk, and how it showed."""

    def __str__(self) -> str:
        return f"{self.args[0]} is full ({self.args[1]}): make room, and no work is lost"


def require_room() -> None:
    if (free := shutil.disk_usage(home()).free) < LEAST_FREE:
        raise DiskFull(f"the disk of {home()}", f"{free // 2**20} MiB free")
