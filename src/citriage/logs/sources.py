"""Opens a log as people keep it: plain, gzipped, in GitHub's zip, or on standard input."""

import codecs
import gzip
import io
import re
import sys
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from lzma import LZMAError
from pathlib import Path
from typing import IO, NamedTuple

from citriage.errors import InputError

LARGEST = 2 << 30
CHUNK = 1 << 20
BEST_DEFLATE_RATIO = 1032

_CONTROL = bytes([*range(7), *range(14, 27), *range(28, 32)])


class Source(NamedTuple):
    job: str | None
    """The name inside a zip."""
    chunks: Iterator[bytes]


@contextmanager
def opened(path: str | Path) -> Iterator[list[Source]]:
    """One source for each job. Faults met while they are read become an `InputError` too."""
    try:
        with (
            open(sys.stdin.fileno(), "rb", closefd=False) if path == "-" else Path(path).open("rb") as stream
        ):
            yield _sources(stream)
    except (
        OSError,
        EOFError,
        zlib.error,
        LZMAError,
        zipfile.BadZipFile,
        NotImplementedError,
        UnicodeError,
    ) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _sources(stream: io.BufferedReader) -> list[Source]:
    magic = stream.peek(4)[:4]
    if magic in (b"PK\3\4", b"PK\5\6"):
        return _jobs(stream)
    packed = magic.startswith(b"\x1f\x8b")
    if stream.seekable():
        _refuse_past_limit(_stated_size(stream, packed))
    return [Source(None, _checked(_chunks(gzip.GzipFile(fileobj=stream) if packed else stream)))]


def _stated_size(stream: IO[bytes], packed: bool) -> int:
    """A gzip's trailer has the size modulo 4 GB; what that hides is counted while it is read."""
    start, size = stream.tell(), stream.seek(0, io.SEEK_END)
    if packed and size * BEST_DEFLATE_RATIO > LARGEST:
        stream.seek(-4, io.SEEK_END)
        size = int.from_bytes(stream.read(4), "little")
    stream.seek(start)
    return size


def _jobs(stream: IO[bytes]) -> list[Source]:
    if not stream.seekable():
        raise InputError("a zip cannot be read from a pipe; give its path")
    archive = zipfile.ZipFile(stream)
    jobs = _members_by_job(archive)
    members = list(chain.from_iterable(jobs.values()))
    if not members:
        raise InputError("the zip holds no .txt or .log file")
    if any(member.flag_bits & 1 for member in members):
        raise InputError("the zip is encrypted")
    _refuse_past_limit(sum(member.file_size for member in members))
    return [
        Source(job, _checked(chunk for member in parts for chunk in _chunks(archive.open(member))))
        for job, parts in jobs.items()
    ]


def _members_by_job(archive: zipfile.ZipFile) -> dict[str, list[zipfile.ZipInfo]]:
    """GitHub packs `0_job.txt` for a whole job, `job/1_step.txt` for each step, or both."""
    jobs: dict[str, list[zipfile.ZipInfo]] = defaultdict(list)
    logs = [member for member in archive.infolist() if member.file_size and _is_log(member.filename)]
    whole = {re.sub(r"(?<![^/])-?\d+_(?=[^/]*$)", "", member.filename)[:-4] for member in logs}
    for member in sorted(logs, key=_step_order):
        folder, _, name = member.filename.rpartition("/")
        if folder not in whole:
            jobs[f"{folder}/" if folder and re.match(r"\d+_", name) else member.filename].append(member)
    return jobs


def _is_log(name: str) -> bool:
    return name.lower().endswith((".txt", ".log")) and not name.startswith("__MACOSX/")


def _step_order(member: zipfile.ZipInfo) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(8), member.filename)


def _chunks(stream: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    return iter(lambda: stream.read(CHUNK), b"")


def _checked(chunks: Iterable[bytes]) -> Iterator[bytes]:
    size, blank = 0, True
    for chunk in chunks:
        if not size:
            _refuse_binary(chunk[:8192])
        size += len(chunk)
        _refuse_past_limit(size)
        blank = blank and not chunk.removeprefix(codecs.BOM_UTF8).strip()
        yield chunk
    if blank:
        raise InputError("the log is empty")


def _refuse_binary(head: bytes) -> None:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError("the log is UTF-16; save it as UTF-8 (in PowerShell: Out-File -Encoding utf8)")
    if len(head) - len(head.translate(None, _CONTROL)) > 3 + len(head) // 25:
        raise InputError("this is binary data or UTF-16, and a log must be UTF-8 text")


def _refuse_past_limit(size: int) -> None:
    if size > LARGEST:
        raise InputError("the log is larger than 2 GB unpacked")
