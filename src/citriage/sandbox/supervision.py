"""Holds a running command to its limits, and collects what it prints."""

import os
import selectors
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event

import psutil

from citriage.errors import Cancelled
from citriage.sandbox.model import Completed, Limits

TICK_SECONDS = 0.05
CENSUS_SECONDS = 0.25
TIMED_OUT, KILLED = 124, 137


class Output:
    """The first and the last half of `limit` bytes."""

    def __init__(self, limit: int) -> None:
        self.half = limit // 2
        self.kept = bytearray()
        self.total = 0

    def add(self, chunk: bytes) -> None:
        self.total += len(chunk)
        self.kept += chunk
        if len(self.kept) > 4 * self.half:
            del self.kept[self.half : -self.half]

    def text(self) -> str:
        if self.total <= 2 * self.half:
            return self.kept.decode(errors="replace")
        # Whole lines only: half a secret would no longer be recognised as one.
        start = self.kept[: self.half].rpartition(b"\n")[0]
        end = self.kept[-self.half :].partition(b"\n")[2]
        gap = f"\n[citriage: {self.total - len(start) - len(end)} bytes of output left out]\n"
        return (start + gap.encode() + end).decode(errors="replace")


class Supervisor:
    def __init__(self, process: subprocess.Popen[bytes], limits: Limits, cancelled: Event) -> None:
        assert process.stdout
        self.process, self.limits, self.cancelled = process, limits, cancelled
        self.pipe = process.stdout.fileno()
        self.output = Output(limits.output_bytes)
        self.started = self.counted = time.monotonic()
        self.timed_out = False
        os.set_blocking(self.pipe, False)

    def finish(self, end_all: Callable[[], None]) -> Completed:
        """Waits for the command. However that goes, `end_all` then ends whatever is left of it."""
        try:
            breach = self._wait()
        finally:
            end_all()
            self.process.wait()
        while self._read() and self.output.total <= self.limits.flood_bytes:
            pass
        status = self.process.returncode
        if breach:
            status = TIMED_OUT if self.timed_out else KILLED
        return Completed(
            exit_code=status if status >= 0 else 128 - status,
            output=self.output.text() + (f"\ncitriage stopped the command: {breach}\n" if breach else ""),
            seconds=time.monotonic() - self.started,
            timed_out=self.timed_out,
        )

    def _wait(self) -> str | None:
        with selectors.DefaultSelector() as selector:
            selector.register(self.pipe, selectors.EVENT_READ)
            while self.process.poll() is None:
                if self.cancelled.is_set():
                    raise Cancelled
                if breach := self._breach():
                    return breach
                if selector.select(TICK_SECONDS) and self._read() == b"":
                    with suppress(subprocess.TimeoutExpired):
                        self.process.wait(TICK_SECONDS)
        return None

    def _read(self) -> bytes | None:
        try:
            chunk = os.read(self.pipe, 2**20)
        except BlockingIOError:
            return None
        self.output.add(chunk)
        return chunk

    def _breach(self) -> str | None:
        now = time.monotonic()
        if now - self.started > self.limits.seconds:
            self.timed_out = True
            return f"it timed out after {self.limits.seconds:g} seconds"
        if self.output.total > self.limits.flood_bytes:
            return f"it printed more than {self.limits.flood_bytes:,} bytes"
        if now - self.counted < CENSUS_SECONDS:
            return None
        self.counted = now
        return self._census()

    def _census(self) -> str | None:
        """Counted, since the kernel's limits do not bind root, and one on address space breaks runtimes."""
        family = descendants(self.process.pid)
        if len(family) > self.limits.processes:
            return f"it started more than {self.limits.processes} processes"
        limit = self.limits.memory_bytes
        if _memory(family, exact=False) > limit and _memory(family, exact=True) > limit:
            return f"it used more than {limit // 2**20} MiB of memory"
        return None


def descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def _memory(family: list[psutil.Process], *, exact: bool) -> int:
    """The quick sum counts shared pages once for each process."""
    total = 0
    for member in family:
        with suppress(psutil.NoSuchProcess):
            size = member.memory_info().rss
            with suppress(psutil.AccessDenied):
                size = getattr(member.memory_full_info(), "pss", size) if exact else size
            total += size
    return total
