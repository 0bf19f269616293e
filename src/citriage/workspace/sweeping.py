"""Bounds what lies under `CITRIAGE_HOME`: mirrors, downloads, history, and the labs of processes that were killed."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from citriage.home import home
from citriage.state.retention import DAY, forget_old_records
from citriage.workspace import files
from citriage.workspace.git import Git
from citriage.workspace.leases import exclusively, is_leased

MEASURE_EVERY_SECONDS = 3600


class Bound(NamedTuple):
    idle_days: int
    bytes: int


BOUNDS = {"mirrors": Bound(idle_days=30, bytes=20 * 2**30), "downloads": Bound(idle_days=7, bytes=5 * 2**30)}


def sweep() -> None:
    """Quick but once an hour, and never removes what a living process holds."""
    for lab in _folders(home() / "labs"):
        _remove_if_free(lab)
    stamp = home() / "swept"
    if not stamp.exists():
        stamp.touch()
    elif time.time() - stamp.stat().st_mtime > MEASURE_EVERY_SECONDS:
        stamp.touch()
        for name, bound in BOUNDS.items():
            _hold_to(bound, _folders(home() / name))
        for mirror in _folders(home() / "mirrors"):
            _prune(mirror)
        forget_old_records()


def _hold_to(bound: Bound, folders: list[Path]) -> None:
    """Those used longest ago go first."""
    total = 0
    for used, folder in sorted(((_last_used(folder), folder) for folder in folders), reverse=True):
        size = _size(folder)
        is_over = total + size > bound.bytes or time.time() - used > bound.idle_days * DAY
        if not (is_over and _remove_if_free(folder)):
            total += size


def _prune(mirror: Path) -> None:
    """Our own commits are kept for as long as an idle mirror would be."""
    for leftover in mirror.glob("tmp*"):
        if time.time() - _last_used(leftover) > DAY:
            files.remove(leftover)
    if (mirror / "git").exists():
        expiry = f"--expire={BOUNDS['mirrors'].idle_days}.days.ago"
        Git(mirror / "git", {"GIT_DIR": "."}).attempt("prune", expiry)


def _remove_if_free(folder: Path) -> bool:
    """Renamed first, so that no one takes a lease on what is half gone."""
    doomed = folder.with_name(f"{time.time_ns()}.gone")
    with exclusively(folder.parent):
        try:
            if is_leased(folder):
                return False
            folder.rename(doomed)
        except FileNotFoundError:
            return True
    files.remove(doomed)
    return True


def _folders(parent: Path) -> list[Path]:
    return [folder for folder in parent.glob("*") if folder.is_dir()]


def _last_used(folder: Path) -> float:
    with suppress(FileNotFoundError):
        return folder.stat().st_mtime
    return 0


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).lstat().st_size
    return total
