"""Stacks the proven fixes on one line of commits, and has the gate prove them together."""

from collections.abc import Sequence
from functools import partial

from citriage.checks.model import CheckRun, Target
from citriage.frozen import Frozen, digest
from citriage.gate.judge import prove
from citriage.gate.model import Verdict
from citriage.triage.case import Stage
from citriage.triage.finding import Finding
from citriage.workspace.repository import Conflict, Repository


class Combined(Frozen):
    checks: CheckRun
    """Of the commit that holds the fixes."""
    findings: tuple[Finding, ...]
    """Of all passes. A fix that did not fit beside the others is left out, for the next pass to make again."""


def combine(stage: Stage, findings: Sequence[Finding]) -> Combined:
    proven = [finding for finding in findings if finding.accepted and finding.failure.outcome == "fixed"]
    proven.sort(key=lambda finding: finding.attempt.proposal.kind == "format")  # the easiest to make again
    retried = {finding.failure.fingerprint for finding in findings}
    standing = [
        each for each in stage.findings if not (each.unexplained_on and each.failure.fingerprint in retried)
    ]
    others = [*standing, *(finding for finding in findings if finding not in proven)]
    # Where they do not hold together, the first is still proven by itself.
    for chosen in (proven, proven[:1]):
        if chosen and (combined := _proved_together(stage, chosen, others)):
            return combined
    return Combined(checks=stage.checks, findings=tuple(others))


def with_approved(repository: Repository, tip: str, findings: Sequence[Finding]) -> tuple[str, list[Finding]]:
    """Adds the changes that a person approved, and that only CI can prove."""
    settled = []
    for finding in findings:
        if finding.failure.outcome == "unverified":
            try:
                tip = _committed(repository, tip, finding)
                finding = _placed(finding, tip)
            except Conflict as conflict:
                failure = finding.failure.with_outcome(
                    "escalated", "Apply it by hand.", why=f"But {conflict}."
                )
                finding = Finding(failure=failure)
        settled.append(finding)
    return tip, settled


def _committed(repository: Repository, tip: str, finding: Finding) -> str:
    """The fix as a commit on `tip`, or `tip` itself where that holds it already. Raises `Conflict`."""
    attempt = finding.attempt
    message = f"{attempt.proposal.title}\n\n{finding.failure.summary}\n\n{attempt.proposal.explanation}"
    alone = repository.apply(attempt.base, attempt.proposal.patch, message)
    stacked = repository.merge(attempt.base, tip, alone, message)
    return stacked if repository.changes(tip, stacked) else tip


def _placed(finding: Finding, commit: str) -> Finding:
    fix = finding.attempt.as_fix().but(commit=commit)
    return finding.with_failure(finding.failure.but(fix=fix))


def _proved_together(stage: Stage, fixes: Sequence[Finding], others: Sequence[Finding]) -> Combined | None:
    tip, stacked, conflicting = _stack(stage, fixes)
    # A fix that is alone has just been judged on these very files.
    targets = [target for finding in stacked for target in finding.targets]
    alone = len({finding.attempt.proposal.patch for finding in stacked}) == 1
    verdict = stacked[0].attempt.verdict if alone else _prove(stage, tip, targets)
    if verdict.verdict != "pass" or not verdict.after:
        return None
    after = verdict.after.but(commit=tip)
    mended = [each for each in [*conflicting, *others] if _mended_too(stage, after, each)]
    unmended = [each for each in others if each not in mended]
    return Combined(checks=after, findings=(*unmended, *stacked, *map(_fixed_by_another, mended)))


def _stack(stage: Stage, fixes: Sequence[Finding]) -> tuple[str, list[Finding], list[Finding]]:
    """The last commit, the fixes that it holds, and those that conflict with them."""
    tip, stacked, conflicting = stage.commit, [], []
    for finding in fixes:
        try:
            tip = _committed(stage.case.lab.repository, tip, finding)
            stacked.append(_placed(finding, tip))
        except Conflict:
            conflicting.append(finding)
    return tip, stacked, conflicting


def _prove(stage: Stage, tip: str, targets: Sequence[Target]) -> Verdict:
    compute = partial(prove, stage.case.lab, stage.commit, tip, before=stage.checks, targets=targets)
    return stage.case.journal.step(f"together-{digest(tip, targets)}", Verdict, compute)


def _mended_too(stage: Stage, after: CheckRun, finding: Finding) -> bool:
    if (
        finding.failure.outcome in ("fixed", "flaky")
        or not finding.targets
        or after.state(finding.targets) != "green"
    ):
        return False
    return _prove(stage, after.commit, finding.targets).verdict == "pass"


def _fixed_by_another(finding: Finding) -> Finding:
    failure = finding.failure.with_outcome("fixed", why="The fix for another cause mends this one too.")
    return Finding(failure=failure.but(fix=None, refusals=()), targets=finding.targets)
