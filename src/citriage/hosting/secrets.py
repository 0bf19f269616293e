"""Secrets that a workflow needs and the repository lacks."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from citriage.experiments.variables import MissingVariable, find_missing_variable
from citriage.hosting.docket import Incident
from citriage.hosting.host import Refused
from citriage.hosting.hosted import Hosted
from citriage.hosting.model import UPDATE_BOTS
from citriage.state.approvals import Ask, Continuation, Request
from citriage.triage.case import Case
from citriage.triage.report import Failure
from citriage.vault import Allowance


def is_denied_secrets(incident: Incident) -> bool:
    return incident.run.is_fork or bool(UPDATE_BOTS.fullmatch(incident.run.started_by))


def denied_on_purpose(failure: Failure) -> Failure:
    if failure.category != "env" or failure.fix:
        return failure
    why = (
        "Runs from forks and update bots get no secrets, on purpose: a secret that is empty here is no fault."
    )
    step = "Skip the steps that need a secret in such runs, or run them from a branch of this repository."
    return failure.with_outcome("escalated", step, why=why)


def with_secret(
    hosted: Hosted,
    case: Case,
    failure: Failure,
    vault: Callable[[], Allowance],
    ask: Ask,
    again: Continuation,
) -> Failure:
    """Adds the secret that this failure lacks, where the operator allows that and a person approves."""
    missing = _absent_secret(case, failure)
    if not (missing and missing.source):
        return failure
    name, allowance = missing.source.upper(), vault()
    if refusal := allowance.refusal(name):
        return failure.with_outcome(
            "escalated", *failure.next_steps, why=f"citriage cannot add it: {refusal}."
        )
    request = _request(hosted, case, missing, name, allowance, again)
    failure, decision = failure.but(approval=request.id), ask(request)
    if decision is None:
        step = f"Answer by {request.expires:%F %R} UTC: citriage approve {request.id}, or reject"
        return failure.with_outcome("awaiting_approval", step)
    if decision.answer != "approve":
        why = f"It was not added: the answer was {decision.answer}, from {decision.approver}."
        return failure.with_outcome("escalated", *failure.next_steps, why=why)
    try:
        hosted.desk.add_secret(request.id, name, lambda: allowance.release(name))
    except Refused as error:
        return failure.with_outcome("escalated", *failure.next_steps, why=f"{error}.")
    step = "Re-run the job: only a green run proves the value."
    return failure.with_outcome("unverified", step, why=f"{name} was added, as {decision.approver} approved.")


def _absent_secret(case: Case, failure: Failure) -> MissingVariable | None:
    """Only a name that the repository is seen to lack: one that exists is never overwritten."""
    intake, known = case.intake, case.intake.known_variables
    if (failure.category, failure.outcome) != ("env", "escalated") or failure.excused or not known:
        return None
    for cause in intake.reported:
        missing = find_missing_variable(case.lab.repository, intake.commit, intake.recipe, cause, known)
        if missing and (missing.name, missing.case, missing.is_secret) == (failure.culprit, "absent", True):
            return None if (missing.source or "").upper() in known else missing
    return None


def _request(
    hosted: Hosted, case: Case, missing: MissingVariable, name: str, allowance: Allowance, again: Continuation
) -> Request:
    request = Request(
        action=f"Add the secret {name}",
        target=f"The Actions secrets of {hosted.name}",
        impact="Every workflow of the repository, and so everyone with write access, can use the value.",
        rollback=f"Delete {name} in the repository's settings, under Secrets and variables.",
        evidence=(missing.summary,),
        base=case.intake.commit,
        change=f"+ {name}, from {allowance.vault.describe(name)}",
        expires=datetime.now(UTC) + timedelta(hours=case.rules.approval_timeout),
        continuation=again,
    )
    return case.journal.step(f"request-{request.id}", Request, lambda: request)
