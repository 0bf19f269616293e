"""Bounds the history on this machine's disk."""

import random
import time
from contextlib import suppress
from glob import glob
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
    "state/changes": 90,
    "state/announced": 90,
    "state/hosted/*/runs": 90,
    "state/incidents": 400,
    "state/reviews": 400,
    "state/reports": 400,
    "state/proofs": 400,
    "state/chronicle": 400,
}
"""By folder, since a file was last written. Decisions, effects and lessons are small, and are kept."""


def forget_old_records(sample: int = 500) -> None:
    """Looks at this many entries of each kind, so that a long history slows no run. The daily sweep looks at all."""
    for pattern, days in DAYS_KEPT.items():
        entries = glob(f"{pattern}/*", root_dir=home(), include_hidden=True)  # noqa: PTH207 (five times as fast)
        for entry in random.sample(entries, min(sample, len(entries))):
            _forget(home() / entry, oldest=time.time() - days * DAY)


def _forget(path: Path, oldest: float) -> None:
    with suppress(OSError):  # it has gone meanwhile, or is a folder that still holds something
        is_old, is_folder = path.lstat().st_mtime < oldest, path.is_dir() and not path.is_symlink()
        for inner in path.iterdir() if is_folder else ():
            _forget(inner, oldest)
        if is_old:
            path.rmdir() if is_folder else path.unlink()
