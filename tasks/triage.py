"""The nodes of the triage graph, before and after the specialists."""

from collections.abc import Sequence

from prefect import task

from citriage.agents.budget import Budget
from citriage.checks.model import CheckRun
from citriage.frozen import digest
from citriage.progress import say
from citriage.triage import classifying, combining
from citriage.triage.accounting import distinct, open_causes, worth_another_look
from citriage.triage.case import Case, Stage
from citriage.triage.collecting import behind_flakes
from citriage.triage.finding import Finding
from citriage.triage.inquiry import Inquiry
from citriage.triage.matching import is_reproduced
from citriage.triage.proofs import find_proof, keep_proof
from citriage.triage.report import Report
from citriage.triage.trial import Trial, contained

from .kit import NODE


@task(**NODE)
def collect(case: Case) -> Stage:
    """Sets the failing commit up, and runs its checks."""
    say("checks", f"running those from {case.intake.recipe.origin}")
    checks = case.collected().checks
    red = ", ".join(result.name for result in checks.red)
    say("checks", f"red: {red}" if red else "all green", done=True)
    return Stage(case, checks)


@task(**NODE)
def group(stage: Stage) -> list[Inquiry]:
    """One inquiry for each cause that is still open."""
    causes = [*open_causes(stage.checks, stage.findings), *worth_another_look(stage.checks, stage.findings)]
    return [Inquiry(stage, cause) for cause in causes]


def not_reproduced(stage: Stage) -> list[Inquiry]:
    """One inquiry for each cause in CI's log that no run here has shown."""
    reported = stage.case.intake.reported
    return [Inquiry(stage.first, cause) for cause in reported if not is_reproduced(cause, stage.runs)]


@task(task_run_name="classify {inquiry.name}", **NODE)
def classify(inquiry: Inquiry) -> Trial:
    """A fix that an earlier run proved goes straight to the gate, and costs no experiment and no token."""
    case = inquiry.case
    if excused := classifying.as_excused(inquiry):
        return Trial(inquiry, excused, inquiry.cause.targets)
    if known := find_proof(case.journal.store, case.intake, inquiry.stage.commit, inquiry.cause.fingerprint):
        trial = Trial(inquiry, known.failure, known.targets)
        if trial.submit(known.attempt.proposal, second_opinion=False):
            return trial
    trial = Trial(inquiry, classifying.as_logged(inquiry), inquiry.cause.targets)
    with contained(trial):
        trial.failure, trial.targets = classifying.classify(inquiry), inquiry.targets
    case.log.note(trial.name, classification=f"{trial.failure.category} ({trial.failure.confidence:.2f})")
    return trial


@task(**NODE)
def combine(stage: Stage, trials: Sequence[Trial]) -> Stage:
    """Stacks the proven fixes, a commit for each, and gates them together."""
    case, findings = stage.case, [trial.conclude() for trial in trials]
    proven = [finding for finding in findings if finding.failure.outcome == "fixed"]
    for finding in proven:
        keep_proof(case.journal.store, case.intake, finding)
    say("combine", f"proven fixes to gate together: {len(proven)}")
    combined = combining.combine(stage, findings)
    checks = combined.checks
    if flaky := sorted(test.name for finding in combined.findings for test in finding.failure.flaky):
        step = f"past-flakes-{digest(checks.commit, flaky)}"
        checks = case.journal.step(step, CheckRun, lambda: behind_flakes(case.lab, combined.checks, flaky))
    say("combine", "all green" if checks.green else "some checks are still red", done=True)
    return stage.then(checks, combined.findings)


def out_of_passes(stage: Stage) -> list[Finding]:
    left = [Inquiry(stage, cause) for cause in open_causes(stage.checks, stage.findings)]
    trials = [Trial(each, classifying.as_logged(each), each.cause.targets) for each in left]
    for trial in trials:
        trial.note("It showed only after other fixes, when no pass was left.")
    return [trial.conclude() for trial in trials]


@task(**NODE)
def conclude(stage: Stage, findings: Sequence[Finding], budget: Budget) -> Report:
    """Adds the approved changes to the proven ones, and remembers what was learnt."""
    case, repository = stage.case, stage.case.lab.repository
    tip, findings = combining.with_approved(repository, stage.commit, findings)
    for finding in findings:
        mended = (
            finding.accepted
            and finding.accepted.proposal.kind == "bug"
            and finding.failure.outcome == "fixed"
        )
        case.memory.learn(
            finding.failure, case.intake.commit, finding.attempt.paths(repository) if mended else []
        )
    return Report(
        run=case.journal.run,
        repository=repository.name,
        commit=case.intake.commit,
        tip=None if tip == case.intake.commit else tip,
        failures=distinct([finding.failure for finding in findings]),
        costs=budget.by_node(),
        alerts=(f"The models were stopped: {budget.refusal}.",) if budget.refusal else (),
        checks=case.intake.recipe.origin,
        not_run=case.collected().gaps,
    )
