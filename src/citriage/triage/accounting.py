"""Keeps count of the causes over the passes, so that no red check goes unreported."""

from collections.abc import Sequence

from citriage.checks.causes import find_causes
from citriage.checks.model import CheckRun
from citriage.triage.cause import Cause
from citriage.triage.finding import Finding
from citriage.triage.memory import patch_identity
from citriage.triage.report import Failure


def open_causes(checks: CheckRun, findings: Sequence[Finding]) -> list[Cause]:
    """The causes of these red checks that no specialist has handed back yet."""
    given_up = {
        each.failure.fingerprint for each in findings if each.failure.outcome not in ("fixed", "flaky")
    }
    flaky = {test.name for finding in findings for test in finding.failure.flaky}

    def is_known(cause: Cause) -> bool:
        names = set(cause.failed_tests or [target.check for target in cause.targets])
        return names <= flaky or cause.fingerprint in given_up

    return [cause for cause in find_causes(checks) if not is_known(cause)]


def worth_another_look(checks: CheckRun, findings: Sequence[Finding]) -> list[Cause]:
    """The causes that were left unexplained before the fixes that these checks ran on."""
    earlier = {
        each.failure.fingerprint for each in findings if each.unexplained_on not in (None, checks.commit)
    }
    return [cause for cause in find_causes(checks) if cause.fingerprint in earlier]


def distinct(failures: Sequence[Failure]) -> tuple[Failure, ...]:
    """Failures that looked unrelated are one where they ended with the same patch, or the same guilty lines."""
    kept: list[Failure] = []
    for failure in sorted(failures, key=lambda each: (each.outcome != "fixed", each.fix is None)):
        place = next((place for place, other in enumerate(kept) if _one_cause(other, failure)), None)
        if place is None:
            kept.append(failure)
        else:
            tests = tuple(dict.fromkeys(kept[place].failed_tests + failure.failed_tests))
            kept[place] = kept[place].but(failed_tests=tests, flaky=kept[place].flaky + failure.flaky)
    return tuple(kept)


def _one_cause(one: Failure, other: Failure) -> bool:
    if one.outcome != other.outcome:
        return False
    if one.fix and other.fix:
        return patch_identity(one.fix.diff) == patch_identity(other.fix.diff)
    return one.culprit is not None and (one.culprit, one.hunks) == (other.culprit, other.hunks)
