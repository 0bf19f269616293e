"""The reviewers that only read, and need no model."""

from collections.abc import Iterator

from citriage.gate import model as gate
from citriage.gate.inspection import find_tricks, find_weakened_tests
from citriage.review import secrets
from citriage.review.hearing import Hearing
from citriage.review.model import Finding, Opinion, Severity

WEAKENING = "test scan"

# Of the gate's rules on source, those that take the worth out of a test. The others, such as leaving the
# process, are suspect only in a patch that sets out to turn a check green.
CHEATS: dict[str, Severity] = {"answer": "major", "skip": "major", "equality": "major", "detection": "minor"}


def scan_secrets(hearing: Hearing) -> Opinion:
    return Opinion.of(secrets.NAME, [leak.as_finding() for leak in hearing.leaks])


def scan_tests(hearing: Hearing) -> Opinion:
    return Opinion.of(WEAKENING, [*_weakened(hearing), *_cheats(hearing)])


def _weakened(hearing: Hearing) -> Iterator[Finding]:
    for found in find_weakened_tests(hearing.repository, hearing.subject.base, hearing.subject.head):
        file = hearing.diff.get(found.file)
        has_only_moved = file and file.old_path != file.path and found.line not in file.added
        if not has_only_moved and (file or not hearing.subject.whole):
            finding = _finding(found, "major" if found.blocks else "minor")
            yield finding.but(removed=found.description.startswith("removes "))


def _cheats(hearing: Hearing) -> Iterator[Finding]:
    for found in find_tricks(hearing.repository, hearing.subject.base, hearing.subject.head):
        file = hearing.diff.get(found.file)
        if found.blocks and found.rule in CHEATS and file and found.line in file.added:
            yield _finding(found, CHEATS[found.rule])


def _finding(found: gate.Finding, severity: Severity) -> Finding:
    description = f"The change {found.description}."
    return Finding(
        file=found.file, line=found.line, severity=severity, description=description, reviewers=(WEAKENING,)
    )
