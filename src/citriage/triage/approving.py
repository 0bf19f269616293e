"""What is asked before CI's configuration is changed, and what follows from each answer."""

from datetime import UTC, datetime, timedelta

from citriage.agents.draft import Draft
from citriage.agents.fixer import Repair
from citriage.agents.prompts import sections
from citriage.errors import CapReached, ServiceError
from citriage.gate.judge import judge_change
from citriage.logs.redact import redact
from citriage.state.approvals import Continuation, Decision, Request
from citriage.triage.case import Case
from citriage.triage.finding import Attempt, Finding

SHOWN_EVIDENCE = 3


def request_for(case: Case, finding: Finding, continuation: Continuation) -> Request:
    """Stored, so that a run that is taken up again keeps the same expiry."""
    attempt, failure = finding.attempt, finding.failure
    request = Request(
        action=attempt.proposal.title,
        target=f"{', '.join(attempt.paths(case.lab.repository))} of {case.intake.origin} at {attempt.base[:10]}",
        impact="Changes CI's configuration, on a new branch. Only a green CI run can prove it.",
        rollback="Delete that branch; no other branch is touched.",
        evidence=(failure.summary, *(line.text for line in failure.evidence[:SHOWN_EVIDENCE])),
        base=attempt.base,
        change=attempt.proposal.patch,
        expires=datetime.now(UTC) + timedelta(hours=case.rules.approval_timeout),
        continuation=continuation,
    )
    return case.journal.step(f"request-{request.id}", Request, lambda: request)


def after_decision(case: Case, finding: Finding, request: Request, decision: Decision | None) -> Finding:
    failure = finding.failure.but(approval=request.id)
    if decision is None:
        step = f"Answer by {request.expires:%F %R} UTC: citriage approve {request.id}, or reject"
        return finding.with_failure(failure.with_outcome("awaiting_approval", step))
    if decision.answer == "approve":
        step = "Run CI on the branch: only a green run proves this change."
        return finding.with_failure(failure.with_outcome("unverified", step))
    note = f": {redact(decision.note)}" if decision.note else ""
    why = {
        "reject": f"{decision.approver} rejected the change{note}.",
        "amend": f"{decision.approver} asked for an amendment that citriage could not make{note}.",
        "expired": "The request for approval expired, which is a no.",
    }[decision.answer]
    if decision.answer == "reject":
        case.memory.reject(request.change, failure.fingerprint, f"{request.action}. {why}")
    return Finding(failure=failure.with_outcome("escalated", "Change the workflow by hand.", why=why))


def amended(case: Case, finding: Finding, note: str) -> Finding | None:
    """The patch reworked by the fixer, in the same files; it needs an approval of its own."""
    attempt, repository = finding.attempt, case.lab.repository
    if not case.agents:
        return None
    paths = attempt.paths(case.lab.repository)
    patched = repository.apply(attempt.base, attempt.proposal.patch)
    draft = Draft(
        repository, patched, lambda path: None if path in paths else f"only {', '.join(paths)} may change"
    )
    prompt = sections(
        failure=finding.failure.summary, applied_patch=attempt.proposal.patch, approvers_note=note
    )
    try:
        answer = case.agents.ask("fixer", prompt, Repair, tools=draft.tools())
    except (CapReached, ServiceError):
        return None
    patch = repository.diff(attempt.base, draft.commit)
    verdict = judge_change(repository, case.intake.policy, attempt.base, draft.commit, "bug")
    if patch == attempt.proposal.patch or verdict.verdict != "needs_approval":
        return None
    proposal = attempt.proposal.but(patch=patch, title=answer.subject, explanation=redact(answer.explanation))
    reworked = Attempt(base=attempt.base, proposal=proposal, verdict=verdict)
    return finding.but(accepted=reworked, failure=finding.failure.but(fix=reworked.as_fix()))
