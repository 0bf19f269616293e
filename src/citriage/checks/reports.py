"""Joins the reports of all the runner calls in one check."""

from collections.abc import Iterable, Iterator

from citriage.checks.ecosystems import RUNNERS
from citriage.checks.events import read_events
from citriage.checks.model import WORST_FIRST, CaseResult, CheckResult
from citriage.checks.probe import Probe, ReportTooLarge
from citriage.ecosystems.testing import Reader, Report
from citriage.logs.redact import redact

MESSAGE_LIMIT = 6000

READERS: dict[str, Reader] = {".events": read_events} | {
    suffix: reader for runners in RUNNERS.values() for suffix, reader in runners.readers.items()
}


def with_reports(result: CheckResult, probe: Probe) -> CheckResult:
    try:
        reports = list(_read(probe))
    except ReportTooLarge as refusal:
        return result.but(unfinished=str(refusal))
    if not reports:
        return result
    stopped = next((report.call.runner for report in reports if not report.finished), None)
    return result.but(
        tests=_merged(_cases(reports)),
        loaded=tuple(name for report in reports for name in report.loaded),
        calls=tuple(report.call for report in reports),
        unfinished=stopped and f"{stopped} stopped before it had run all its tests",
    )


def _read(probe: Probe) -> Iterator[Report]:
    for suffix, text in probe.files(*READERS):
        yield from READERS[suffix](text, probe.tree.inside)


def _cases(reports: list[Report]) -> Iterator[tuple[str, CaseResult]]:
    for call, report in enumerate(reports):
        for name, case in report.cases:
            message = _shorten(redact(case.message)) if case.message else ""
            yield name, case.but(call=call, message=message, passes=int(case.outcome == "passed"))


def _merged(cases: Iterable[tuple[str, CaseResult]]) -> dict[str, CaseResult]:
    """A test that ran several times has failed if it failed once."""
    merged: dict[str, CaseResult] = {}
    for name, case in cases:
        if earlier := merged.get(name):
            worst = min(earlier, case, key=lambda seen: WORST_FIRST.index(seen.outcome))
            case = worst.but(passes=earlier.passes + case.passes)
        merged[name] = case
    return merged


def _shorten(message: str) -> str:
    """Some runners put the error first and some last."""
    if len(message) <= MESSAGE_LIMIT:
        return message
    return f"{message[: MESSAGE_LIMIT // 2]}\n...\n{message[-MESSAGE_LIMIT // 2 :]}"
