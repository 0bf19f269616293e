"""Answers questions about a commit's workflows, for triage of runs on GitHub."""

from collections.abc import Iterator, Sequence

from citriage.ecosystems.habits import Project, Role
from citriage.frozen import Frozen
from citriage.recipe.choosing import best_entry, by_job
from citriage.recipe.expressions import member
from citriage.recipe.jobs import Job, read_jobs
from citriage.recipe.matching import named_jobs
from citriage.recipe.references import Reference, references_in
from citriage.recipe.translation import Translation
from citriage.recipe.workflows import (
    NotReproducible,
    Workflow,
    declared_inputs,
    read_document,
    workflow_paths,
)
from citriage.workspace.repository import Repository


class JobSurvey(Frozen):
    workflow: str
    job: str
    """Its id, after those of the jobs that call it. Empty for a workflow that cannot be read."""
    obstacle: str | None
    """Why no entry of it can be repeated here."""


class Need(Reference):
    workflow: str


def survey_jobs(repository: Repository, commit: str) -> list[JobSurvey]:
    project = Project.of(repository, commit)
    jobs, unread = read_jobs(project, None)
    return [
        *(survey(entries, project) for entries in by_job(jobs)),
        *(JobSurvey(workflow=entry.name, job="", obstacle=entry.reason) for entry in unread),
    ]


def survey(entries: Sequence[Job], project: Project) -> JobSurvey:
    obstacle = None
    try:
        best_entry(entries, project)
    except NotReproducible as error:
        obstacle = str(error)
    return JobSurvey(workflow=entries[0].path, job=" / ".join(entries[0].ids), obstacle=obstacle)


def rerun_hazard(repository: Repository, commit: str, workflow: str, job: str) -> str | None:
    """Why running this job again, and so the jobs after it, may deploy or publish. What is hidden counts."""
    project = Project.of(repository, commit)
    jobs, unread = read_jobs(project, workflow)
    if not (first := named_jobs(jobs, job)):
        return unread[0].reason if unread else f"{workflow} has no job named {job!r}"
    hazards = (hazard(one, project) for one in with_followers(first, jobs))
    return next(filter(None, hazards), None)


def with_followers(first: Sequence[Job], jobs: Sequence[Job]) -> Iterator[Job]:
    waiting, seen = list(first), {job.ids for job in first}
    while waiting:
        yield (current := waiting.pop())
        paths = {current.ids[: length + 1] for length in range(len(current.ids))}
        following = [job for job in jobs if job.ids not in seen and paths.intersection(job.needs)]
        seen.update(job.ids for job in following)
        waiting += following


def hazard(job: Job, project: Project) -> str | None:
    if job.spec.environment is not None:
        return f"job {job.name} names an environment"
    if job.spec.uses:
        return f"job {job.name} may deploy: {job.obstacle}"
    try:
        step = Translation(job, project, every_step=True).publishing_step
    except NotReproducible as error:
        return f"job {job.name} may deploy: {error}"
    return f"job {job.name} deploys or publishes in `{step}`" if step else None


def is_summary(repository: Repository, commit: str, workflow: str, job: str) -> bool:
    """Whether the job only reports how the jobs that it needs ended."""
    project = Project.of(repository, commit)
    found = named_jobs(read_jobs(project, workflow)[0], job)
    if not found or not found[0].spec.needs or not found[0].spec.steps:
        return False
    try:
        walked = Translation(found[0], project, every_step=True)
    except NotReproducible:
        return False
    works = any(call.role > Role.FILES for piece in walked.pieces for call in piece.calls)
    checks_out = any(step.uses.startswith("actions/checkout") for step in found[0].spec.steps)
    reads_results = "needs" in "".join(step.model_dump_json() for step in found[0].spec.steps)
    unknown_actions = walked.not_run and not reads_results
    return not (works or walked.publishing_step or unknown_actions or (checks_out and not reads_results))


def needed_names(repository: Repository, commit: str, workflow: str | None = None) -> list[Need]:
    """Each line that reads a secret or configuration variable which someone has to supply."""
    project = Project.of(repository, commit)
    jobs = read_jobs(project, workflow)[0] if workflow else []
    paths = (
        sorted({path for job in jobs for path in (job.path, job.file)})
        if workflow
        else workflow_paths(project)
    )
    supplied = {path: {"GITHUB_TOKEN", *passed_in(project, path)} for path in paths}
    return [
        Need(workflow=path, **reference.model_dump())
        for path in paths
        for reference in references_in(project.text(path))
        if reference.name.upper() not in supplied[path]
    ]


def passed_in(project: Project, path: str) -> list[str]:
    """A reusable workflow's own names for the secrets that its callers hand it."""
    try:
        declared = member(read_document(Workflow, project, path).on.get("workflow_call"), "secrets")
    except NotReproducible:
        return []
    return [str(name).upper() for name in declared_inputs(declared)]
