"""Bounds the history on this machine's disk."""

import os
import time
from contextlib import suppress
from pathlib import Path

from citriage.home import home

DAY = 24 * 3600

DAYS_KEPT = {
    "builds": 90,
    "state/runs": 90,
    "state/subjects": 90,
    "state/intakes": 90,
    "state/orders": 90,
    "state/built": 90,
    "state/daily": 90,
    "state/hosted/*/readings": 90,
    "state/reports": 400,
    "state/proofs": 400,
    "state/chronicle": 400,
}
"""By folder, since a file was last written. Decisions, effects and lessons are small, and are kept."""


def forget_old_records() -> None:
    for pattern, days in DAYS_KEPT.items():
        for folder in home().glob(pattern):
            _forget(folder, oldest=time.time() - days * DAY)


def _forget(folder: Path, oldest: float) -> None:
    for parent, _, names in os.walk(folder, topdown=False):
        for file in (Path(parent, name) for name in names):
            if _is_older(file, oldest):
                file.unlink(missing_ok=True)
        if _is_older(Path(parent), oldest):
            with suppress(OSError):  # it still holds something
                Path(parent).rmdir()


def _is_older(path: Path, oldest: float) -> bool:
    try:
        return path.stat().st_mtime < oldest
    except FileNotFoundError:
        return False
