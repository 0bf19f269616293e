"""Compares the failures in CI's log with those seen here."""

import re
from collections.abc import Sequence

from citriage.checks.model import CheckRun, Target
from citriage.logs import Diagnosis
from citriage.logs.fingerprints import template
from citriage.triage.cause import Cause, EvidenceLine

TELLING_LINES = 3
# What only a report adds: Python's file ending, the number of a repeated title, Java's parameters.
REPORTS_ONLY = re.compile(r"\.py(?=::)| #\d+$|\([\w., ]*\)(\[\d+\])?$")


def reported_causes(diagnosis: Diagnosis) -> tuple[Cause, ...]:
    return tuple(
        Cause(
            fingerprint=found.fingerprint,
            category=found.category,
            confidence=found.confidence,
            reasoning=found.reasoning,
            evidence=tuple(EvidenceLine(line=line, text=text) for line, text in found.evidence),
            excerpt=found.excerpt,
            failed_tests=found.failed_tests,
        )
        for found in diagnosis.causes or [diagnosis] * diagnosis.failed
    )


def is_reproduced(reported: Cause, runs: Sequence[CheckRun]) -> bool:
    """Whether a test that the log names failed here or, where it names none, its error was printed here."""
    red = [result for run in runs for result in run.red]
    failed = [test for result in red for test in result.failed_tests]
    if any(is_same_test(theirs, ours) for theirs in reported.failed_tests for ours in failed):
        return True
    if any(targets_named_by(reported, run) for run in runs):
        return False  # its tests ran here, and passed
    return any(_is_printed(reported, result.output) for result in red)


def is_same_failure(reported: Cause, seen: Cause) -> bool:
    same_test = any(
        is_same_test(theirs, ours) for theirs in reported.failed_tests for ours in seen.failed_tests
    )
    return same_test or _is_printed(reported, seen.excerpt)


def _is_printed(reported: Cause, output: str) -> bool:
    printed = {template(line.strip()) for line in output.split("\n")}
    return any(template(line.text.strip()) in printed for line in reported.evidence[:TELLING_LINES])


def targets_named_by(reported: Cause, run: CheckRun) -> tuple[Target, ...]:
    """Our own names for the tests that a log names."""
    named = {
        result.name: tuple(
            ours
            for ours in result.tests or {}
            if any(is_same_test(name, ours) for name in reported.failed_tests)
        )
        for result in run.results
    }
    return tuple(Target(check=check, tests=tests) for check, tests in named.items() if tests)


def is_same_test(one: str, other: str) -> bool:
    """A log and a report join the parts of a name differently, and either may leave out its start."""
    shorter, longer = sorted(map(_words, (one, other)), key=len)
    return bool(shorter) and longer[-len(shorter) :] == shorter


def _words(name: str) -> list[str]:
    return re.findall(r"\w+", REPORTS_ONLY.sub("", name))
