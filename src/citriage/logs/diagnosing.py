"""The reader's two doors: a file, or text."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from citriage.logs.causes import CANCELLED
from citriage.logs.excerpts import GAP, ROOM
from citriage.logs.explaining import NO_FAILURE, explain, summary
from citriage.logs.model import Diagnosis, LogCause
from citriage.logs.patterns import as_text
from citriage.logs.reading import read_gists, read_log
from citriage.logs.redact import redact, redact_bytes
from citriage.logs.sources import CHUNK, opened


def diagnose(path: str | Path, passing: str | Path | None = None) -> Diagnosis:
    """Explains a log file: plain, gzipped, GitHub's zip, or `-` for standard input.

    `passing` is a green log of the same job; whatever it also printed is discounted.
    Raises `InputError` for a file that is missing, empty, binary, UTF-16 or over 2 GB unpacked.
    """
    return diagnose_against(path, read_passing(passing))


def diagnose_text(text: str, passing: str | None = None) -> Diagnosis:
    """Explains a log, or any command's output, that is already in memory."""
    return explain(read_log(_chunks(text)), read_gists(_chunks(passing)) if passing else frozenset())


def read_text(path: str | Path) -> str:
    """A log's cleaned and redacted lines, one for one. Past 12 MB: its start, its telling parts and its end."""
    with opened(path) as sources:
        return as_text(redact_bytes(read_log(chain.from_iterable(source.chunks for source in sources)).text))


def read_passing(path: str | Path | None) -> frozenset[bytes]:
    if path is None:
        return frozenset()
    with opened(path) as sources:
        return frozenset().union(*(read_gists(source.chunks) for source in sources))


def diagnose_against(path: str | Path, green: frozenset[bytes]) -> Diagnosis:
    with opened(path) as sources:
        jobs = [(job, explain(read_log(chunks), green)) for job, chunks in sources]
    return _merged([_of_job(diagnosis, job and redact(job)) for job, diagnosis in jobs if diagnosis.failed])


def _of_job(diagnosis: Diagnosis, job: str | None) -> Diagnosis:
    return replace(diagnosis, job=job, causes=tuple(replace(cause, job=job) for cause in diagnosis.causes))


def _chunks(text: str) -> Iterator[bytes]:
    return (text[start : start + CHUNK].encode(errors="replace") for start in range(0, len(text), CHUNK))


def _merged(jobs: list[Diagnosis]) -> Diagnosis:
    """Jobs of a matrix that failed alike count once, and those that were only cancelled for it not at all."""
    if len(jobs) < 2:
        return jobs[0] if jobs else NO_FAILURE
    jobs = [job for job in jobs if job.causes[0].signature != CANCELLED] or jobs
    jobs.sort(key=lambda job: (job.category == "unknown", job.category == "flake"))
    causes: dict[str, LogCause] = {}
    excerpts = []
    for job in jobs:
        excerpts += [job.excerpt] if any(cause.fingerprint not in causes for cause in job.causes) else []
        for cause in job.causes:
            known = causes.get(cause.fingerprint, cause)
            tests = tuple(dict.fromkeys(known.failed_tests + cause.failed_tests))
            causes[cause.fingerprint] = replace(known, failed_tests=tests)
    excerpt = excerpts[0] if len(excerpts) == 1 else _shared_room(list(causes.values()))
    return replace(summary(list(causes.values()), jobs[0].evidence, excerpt, jobs[0].step), job=jobs[0].job)


def _shared_room(causes: list[LogCause]) -> str:
    """An equal part for each cause, around its best evidence."""
    causes = causes[:8]
    share = ROOM // len(causes) - len(GAP) - 2
    parts = []
    for cause in causes:
        text = f"\n{cause.excerpt}\n"
        start = text.find("\n", max(0, text.find(cause.evidence[0].text[:80]) - share // 3))
        parts.append(text[start + 1 : text.rfind("\n", start, start + share + 1)])
    return f"\n{GAP}\n".join(parts)
