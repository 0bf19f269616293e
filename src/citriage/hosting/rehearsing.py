"""Finds out, before the first failure, what citriage will be able to do in a repository. It writes nothing."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from citriage.errors import CitriageError
from citriage.gate.proof import run_all
from citriage.hosting.admitting import RUNS_LOOKED_AT
from citriage.hosting.hosted import Hosted
from citriage.hosting.model import Run
from citriage.operator import Mode
from citriage.progress import say
from citriage.recipe.finding import find_recipe
from citriage.recipe.survey import JobSurvey, needed_names, survey_jobs
from citriage.sandbox import choose_sandbox
from citriage.text import counted
from citriage.workspace.lab import Lab
from citriage.workspace.repository import Repository


class Observation(NamedTuple):
    name: str
    state: Literal["ok", "optional", "broken"]
    detail: str


# The least mode that needs each permission, or None where citriage does without, and what it is for.
PERMISSIONS: dict[str, tuple[Mode | None, str]] = {
    "actions: read": ("observe", "to read runs and logs"),
    "contents: read": ("observe", "to clone"),
    "pull_requests: read": ("observe", "to find a run's pull request"),
    "issues: read": ("observe", "to see what was closed or answered"),
    "issues: write": ("comment", "to file issues"),
    "pull_requests: write": ("comment", "to comment, and to open draft pull requests"),
    "contents: write": ("fix", "to push its own branches"),
    "actions: write": ("fix", "to re-run flakes"),
    "checks: read": (None, "to tell a job that ran out of time from one that was cancelled"),
    "secrets: read": (None, "to name a missing secret"),
    "actions_variables: read": (None, "to name a missing secret or variable"),
    "secrets: write": (None, "to add a secret after approval"),
    "workflows: write": (None, "to push an approved change to a workflow"),
}


def rehearse(hosted: Hosted) -> Iterator[Observation]:
    branch = hosted.facts(fresh=True).default_branch
    yield Observation(
        "repository", "ok", f"{hosted.name}, default branch {branch}, mode {hosted.settings.mode}"
    )
    yield from _permissions(hosted)
    try:
        repository = hosted.fetch(f"refs/heads/{branch}")
        yield from _missing_names(hosted, repository)
        yield from _jobs(hosted, repository, branch)
    except CitriageError as error:
        yield Observation("rehearsal", "broken", str(error))


def _permissions(hosted: Hosted) -> Iterator[Observation]:
    held = hosted.host.permissions()
    for name, (mode, purpose) in PERMISSIONS.items():
        if held[name]:
            yield Observation(name, "ok", purpose)
        elif held[name] is None:
            yield Observation(name, "optional", f"GitHub does not tell whether this token has it, {purpose}")
        else:
            needed = mode and hosted.settings.allows(mode)
            yield Observation(name, "broken" if needed else "optional", f"grant it {purpose}")


def _missing_names(hosted: Hosted, repository: Repository) -> Iterator[Observation]:
    if (known := hosted.host.setting_names()) is None:
        return
    lacking = {need.name.upper(): need for need in needed_names(repository, repository.head)}
    for name in sorted(lacking.keys() - known):
        detail = f"{lacking[name].workflow}:{lacking[name].line} reads it; unless an environment has it, it is empty"
        yield Observation(name, "optional", detail)


def _jobs(hosted: Hosted, repository: Repository, branch: str) -> Iterator[Observation]:
    """A job that was green in CI must be green here, or its failures here would mean nothing."""
    passed = islice(hosted.host.runs(branch=branch, status="success"), RUNS_LOOKED_AT)
    runs = [
        run
        for run in passed
        if not run.is_for_pull and hosted.settings.covers_workflow(run.workflow, run.path)
    ]
    if not runs:
        yield Observation("rehearsal", "optional", f"{branch} has no green run to rehearse")
    for run in {run.path: run for run in reversed(runs)}.values():
        commit = repository.resolve(run.commit)
        for job in (job for job in survey_jobs(repository, commit) if job.workflow == run.path):
            yield _rehearsed(repository, run, job)


def _rehearsed(repository: Repository, run: Run, job: JobSurvey) -> Observation:
    name = f"{run.workflow} / {job.job}"
    if job.obstacle:
        return Observation(name, "optional", f"diagnosed from its log only: {job.obstacle}")
    say("rehearsal", f"running {name}")
    recipe = find_recipe(repository, run.commit, workflow=run.path, job=job.job)
    with Lab(repository, recipe, choose_sandbox(allow_host=False)) as lab:
        checks = run_all(lab, run.commit)
    if checks.green:
        return Observation(
            name, "ok", f"reproduced: {counted(len(recipe.checks), 'check')} green, as in run {run.id}"
        )
    red = checks.red[0]
    said = ", ".join(red.failed_tests[:3]) or red.output.strip().rpartition("\n")[2][:200]
    detail = (
        f"green in run {run.id}, but `{red.name}` is red here ({said}): say how to run it in citriage.toml"
    )
    return Observation(name, "broken", detail)
