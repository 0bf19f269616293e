"""The nodes of the specialists."""

from functools import partial

from prefect import task

from citriage.agents import fixer
from citriage.agents.draft import Draft
from citriage.checks.model import CheckRun
from citriage.errors import CapReached, ServiceError
from citriage.logs.redact import redact
from citriage.progress import say
from citriage.repairs.model import Proposal
from citriage.repairs.reverting import Narrowed
from citriage.triage.classifying import as_dependency, blamed
from citriage.triage.trial import Trial

from .kit import NODE


@task(**NODE)
def gate(trial: Trial, proposal: Proposal | None, after: CheckRun | None = None) -> bool:
    """True where the patch passes, or needs only an approval."""
    return proposal is not None and trial.submit(proposal, after)


@task(**NODE)
def reformat(trial: Trial) -> Proposal | None:
    return trial.inquiry.formatting()


@task(**NODE)
def narrow(trial: Trial) -> Narrowed | None:
    """Names the culprit, and the hunks of it that matter."""
    trial.failure = blamed(trial.inquiry, trial.failure)
    if narrowed := trial.inquiry.narrowed():
        trial.failure = trial.failure.but(hunks=redact(narrowed.hunks))
        if not narrowed.proposal:
            trial.note(narrowed.reason)
    return narrowed


@task(**NODE)
def write_fix(trial: Trial) -> Proposal | fixer.Repair | None:
    """One round of the fixer, who is told why each earlier patch was refused. None: no model can be asked."""
    inquiry, case = trial.inquiry, trial.inquiry.case
    if not case.agents:
        return None
    say(trial.name, "Claude is writing a fix")
    repository, policy, stage = case.lab.repository, case.intake.policy, inquiry.stage
    brief = fixer.brief_for(
        repository, policy, stage.checks, trial.targets, inquiry.cause.excerpt, trial.failure.hunks
    )
    refused = [(attempt.proposal.patch, attempt.verdict.suggestion or "") for attempt in trial.attempts]
    lessons = inquiry.step(
        "lessons", "reading the lessons", list[str], lambda: case.memory.advice(inquiry.cause.fingerprint)
    )
    brief = brief.but(
        findings=trial.failure.summary, lessons="\n".join(lessons), refused_patches=fixer.feedback(refused)
    )
    draft = Draft(repository, stage.commit, partial(policy.refusal, kind="bug"))
    try:
        answer = fixer.write_fix(case.agents, case.lab, draft, trial.targets, brief, stage.checks)
    except (CapReached, ServiceError) as error:
        trial.note(f"Claude gave no fix: {error}.")
        return None
    if isinstance(answer, fixer.Repair):
        verdict = (
            "finds the test outdated" if answer.result == "test_is_outdated" else "cannot fix it in scope"
        )
        trial.note(f"Claude {verdict}: {answer.explanation}")
    return answer


@task(**NODE)
def pin(trial: Trial) -> tuple[Proposal, ...]:
    """The pins and refreshed locks that cure it, best first."""
    trial.failure = as_dependency(trial.inquiry, trial.failure) or trial.failure
    study = trial.inquiry.dependencies()
    return study.proposals if study else ()


@task(**NODE)
def correct_workflow(trial: Trial) -> Proposal | None:
    missing = trial.inquiry.variable()
    return missing.proposal if missing else None


@task(**NODE)
def record_flake(trial: Trial) -> bool:
    """False unless every failure of the cause was seen both to pass and to fail."""
    study = trial.inquiry.flakes()
    if study.steady or not study.flaky:
        trial.failure = trial.failure.but(category="bug")
        trial.note("It failed on every run, so it is no flake.")
        return False
    trial.failure = trial.failure.with_outcome("flaky", f"See it fail: {study.flaky[0].command}")
    return True
