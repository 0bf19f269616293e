"""One subflow for each class of failure. Each ends with a patch that the gate accepts, or with none."""

from collections.abc import Callable

from prefect import flow, task

from citriage.progress import say
from citriage.repairs.model import Proposal
from citriage.tasks import kit, repairs
from citriage.triage.routes import Route, route
from citriage.triage.trial import Trial, contained


@flow(flow_run_name="env: {trial.name}", **kit.SUBFLOW)
def env(trial: Trial) -> None:
    """Names the missing variable, and proposes a correction of the workflow where it is misspelt."""
    repairs.gate(trial, repairs.correct_workflow(trial))


@flow(flow_run_name="flake: {trial.name}", **kit.SUBFLOW)
def flake(trial: Trial) -> None:
    """Records a test that both passes and fails. One that always fails is a bug."""
    if not repairs.record_flake(trial):
        bug(trial)


@flow(flow_run_name="dependency: {trial.name}", **kit.SUBFLOW)
def dependency(trial: Trial) -> None:
    """Pins below the release that breaks, or refreshes the lock. Where a bump must stay, the code adapts."""
    for proposal in repairs.pin(trial)[: trial.rounds]:
        if repairs.gate(trial, proposal):
            return
    if (study := trial.inquiry.dependencies()) and study.kept:
        _fix_forward(trial)


@flow(flow_run_name="bug: {trial.name}", **kit.SUBFLOW)
def bug(trial: Trial) -> None:
    """The repository's own fixers; then Claude; then the narrowest revert."""
    if repairs.gate(trial, repairs.reformat(trial)):
        return
    narrowed = repairs.narrow(trial)
    if not narrowed and trial.inquiry.dependencies():
        dependency(trial)
    elif trial.inquiry.history().red_at_green or (narrowed and narrowed.test_looks_outdated):
        return
    elif not _fix_forward(trial) and narrowed:
        repairs.gate(trial, narrowed.proposal, narrowed.after)


def _fix_forward(trial: Trial) -> bool:
    """The fixer and the gate, in turns. True where nothing more should be tried."""
    for _ in range(trial.rounds):
        answer = repairs.write_fix(trial)
        if not isinstance(answer, Proposal):
            return answer is not None and answer.result == "test_is_outdated"
        if repairs.gate(trial, answer):
            return True
    return False


SPECIALISTS: dict[Route, Callable[[Trial], None]] = {
    "env": env,
    "flake": flake,
    "bug": bug,
    "dependency": dependency,
}


@task(task_run_name="route {trial.name}", **kit.CARRIER)
def specialise(trial: Trial) -> Trial:
    """A flow has no `submit`, so this task carries the subflow."""
    specialist = SPECIALISTS.get(route(trial.failure, trial.inquiry.case.rules.min_confidence))
    if specialist:
        with contained(trial), trial.turn(), kit.carrying():
            if not trial.accepted:
                specialist(trial)
    failure = trial.conclude().failure
    say(trial.name, f"{failure.category}, {failure.outcome.replace('_', ' ')}", done=True)
    return trial
