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
    "state/reports": 400,
    "state/proofs": 400,
    "state/chronicle": 400,
}
"""By folder, since a file was last written. Decisions, effects and lessons are small, and are kept."""


def forget_old_records() -> None:
    for folder, days in DAYS_KEPT.items():
        oldest = time.time() - days * DAY
        for parent, _, names in os.walk(home() / folder, topdown=False):
            old = [file for name in names if _is_older(file := Path(parent, name), oldest)]
            was_idle = _is_older(Path(parent), oldest)
            for file in old:
                file.unlink(missing_ok=True)
            with suppress(OSError):  # it still holds something
                if was_idle:
                    Path(parent).rmdir()


def _is_older(path: Path, oldest: float) -> bool:
    try:
        return path.stat().st_mtime < oldest
    except FileNotFoundError:
        return False
