"""Looks into a probe while its check is still running, and can stop the check.

The check may change the folder at any moment, so everything goes through descriptors opened before it starts.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import RawIOBase
from pathlib import PurePath

from citriage.checks.probe import REPORT_LIMIT, Probe
from citriage.checks.reports import READERS
from citriage.ecosystems.testing import STOPPED

STOPPABLE = "( (until [[ -s $CITRIAGE_PROBE/stop ]]; do sleep 1; done; kill -KILL $$) &>/dev/null & ); "
"""Put before a command, for `Progress.stop` to work."""


class Progress:
    def __init__(self, folder: int, stop: RawIOBase, root: str) -> None:
        self._folder, self._stop, self._root = folder, stop, root

    def size(self) -> int:
        """Grows whenever a runner reports something."""
        return sum(self._sizes().values())

    def running(self) -> list[str]:
        """The tests that have begun and not ended."""
        sizes = self._sizes()
        names = sizes if sum(sizes.values()) <= REPORT_LIMIT else ()
        reports = (
            each for name in names for each in READERS[PurePath(name).suffix](self._text(name), self._root)
        )
        return [test for report in reports for test, case in report.cases if case.message == STOPPED]

    def stop(self) -> None:
        with suppress(ValueError):  # it has ended already
            self._stop.write(b"stop")

    def _sizes(self) -> dict[str, int]:
        with suppress(OSError), os.scandir(self._folder) as entries:
            reports = (entry for entry in entries if PurePath(entry.name).suffix in READERS)
            return {report.name: report.stat(follow_symlinks=False).st_size for report in reports}
        return {}

    def _text(self, name: str) -> str:
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        with suppress(OSError), os.fdopen(os.open(name, flags, dir_fd=self._folder), "rb") as file:
            return (file.read(REPORT_LIMIT) or b"").decode(errors="replace")
        return ""


@contextmanager
def follow(probe: Probe) -> Iterator[Progress]:
    folder = os.open(probe.folder, os.O_RDONLY)
    try:
        with (probe.folder / "stop").open("xb", buffering=0) as stop:
            yield Progress(folder, stop, probe.tree.inside)
    finally:
        os.close(folder)
