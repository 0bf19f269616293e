"""Notices a full disk before it spoils a result."""

import shutil

from citriage.errors import StateError
from citriage.home import home

LEAST_FREE = 32 * 2**20


def require_room() -> None:
    if (free := shutil.disk_usage(home()).free) < LEAST_FREE:
        raise StateError(
            f"the disk of {home()} is full ({free // 2**20} MiB free): make room, and no work is lost"
        )
