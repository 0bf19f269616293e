"""Lists the jobs that a workflow starts: one for each matrix entry, with reusable workflows opened."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from citriage.ecosystems.habits import Project
from citriage.recipe.expressions import (
    EMBEDDED,
    UNKNOWN,
    Late,
    Partial,
    as_text,
    may_hold,
    member,
    resolve,
)
from citriage.recipe.matrix import MAX_ENTRIES, Entry, expand_matrix, leaves
from citriage.recipe.model import NotRun
from citriage.recipe.workflows import (
    JobSpec,
    NotReproducible,
    Workflow,
    declared_inputs,
    read_document,
    workflow_paths,
)

MAX_CALL_DEPTH = 10  # GitHub's own limit
MAX_JOBS = 4 * MAX_ENTRIES
LONGEST_NAME = 100  # GitHub cuts a longer one, and ends it with three dots
PYTHON_KEYS = ("python", "python-version", "python_version", "py")
CHANGE_EVENTS = ("pull_request", "push", "merge_group")
OTHER_SYSTEM = re.compile(r"windows|macos|\bwin\b|osx", re.IGNORECASE)
# The sandbox has no secrets, so each reads as it does in a run from a fork.
EMPTY = Partial({}, lambda name: "")
RUNNER = Partial({"os": "Linux", "arch": "X64", "temp": Late("${RUNNER_TEMP}"), "debug": ""})


@dataclass(frozen=True)
class Job:
    path: str
    """The workflow that the event starts."""
    ids: tuple[str, ...]
    """The job's id, after those of the jobs that call it."""
    names: tuple[str, ...]
    """What GitHub may show for it, likeliest first."""
    file: str
    """The workflow that holds it."""
    workflow: Workflow
    spec: JobSpec
    entry: Entry = field(default_factory=lambda: Entry({}))
    contexts: Mapping[str, Any] = field(default_factory=dict)
    runs: bool = True
    """Whether a push or a pull request starts it, and fails if it fails."""
    obstacle: str | None = None
    needs: tuple[tuple[str, ...], ...] = ()
    """The ids of the jobs that it, or a job that calls it, waits for."""

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def label(self) -> str:
        return f"job {' / '.join(self.ids)} of {self.path}"

    @property
    def runner(self) -> str:
        return ", ".join(leaves(resolve(self.spec.runs_on, self.contexts)))

    def on_python(self, version: str) -> "Job":
        """Fills in the Python of a matrix that another job computes."""
        matrix = self.contexts["matrix"]
        open_keys = [key for key in PYTHON_KEYS if member(matrix, key) is UNKNOWN]
        values = {**matrix, **dict.fromkeys(open_keys, version)}
        filled = Partial(values) if isinstance(matrix, Partial) else values
        return replace(self, contexts={**self.contexts, "matrix": filled})

    def is_called(self, name: str) -> bool:
        if len(name) >= LONGEST_NAME and name.endswith("..."):
            return any(own.startswith(name.removesuffix("...")) for own in self.names)
        patterns = (".*".join(map(re.escape, own.split("…", 2))) for own in self.names if own.strip("… "))
        return any(re.fullmatch(pattern, name, re.IGNORECASE) for pattern in patterns)


def read_jobs(project: Project, workflow: str | None) -> tuple[list[Job], list[NotRun]]:
    """The jobs of one workflow or of all, and the workflows that cannot be read."""
    # GitHub gives a run's workflow as `path` or `path@ref`.
    wanted = workflow and posixpath.basename(workflow.partition("@")[0])
    jobs, unread = [], []
    for path in [f".github/workflows/{wanted}"] if wanted else workflow_paths(project):
        try:
            jobs += list_jobs(project, path)
        except NotReproducible as error:
            unread.append(NotRun(name=path, reason=str(error)))
    return jobs, unread


def list_jobs(project: Project, path: str) -> list[Job]:
    workflow = read_document(Workflow, project, path)
    events = [event for event in CHANGE_EVENTS if starts_on(workflow, event)]
    first, *others = [
        started_by(project, path, workflow, event) for event in events or [*workflow.on, ""][:1]
    ]
    # Many workflows skip a job for one event because the other runs it.
    running = {(job.ids, job.names): job for jobs in reversed(others) for job in jobs if job.runs}
    jobs = [job if job.runs else running.get((job.ids, job.names), job) for job in first]
    return jobs if events else [replace(job, runs=False) for job in jobs]


def starts_on(workflow: Workflow, event: str) -> bool:
    filters = workflow.on.get(event)
    only_tags = (
        isinstance(filters, dict) and "tags" in filters and not {"branches", "branches-ignore"} & {*filters}
    )
    only_closed = event == "pull_request" and member(filters, "types") in (["closed"], ["labeled"])
    return event in workflow.on and not only_tags and not only_closed


def started_by(project: Project, path: str, workflow: Workflow, event: str) -> list[Job]:
    # A branch's name is pasted into scripts, and git allows `$(` in one.
    branch = re.sub(r"[^\w./-]", "-", project.repository.branch or "main")
    github = {
        "event_name": event,
        "workspace": Late("${GITHUB_WORKSPACE}"),
        "repository": Late("${GITHUB_REPOSITORY}"),
        "token": "",
        "workflow": workflow.name,
    }
    github |= {"ref": f"refs/heads/{branch}", "ref_name": branch, "ref_type": "branch", "sha": project.commit}
    contexts = {"github": Partial(github | {"event": Partial({"inputs": {}})}), "runner": RUNNER}
    contexts |= dict.fromkeys(("secrets", "vars"), EMPTY)
    given = contexts | {"inputs": inputs_of(workflow, event)}
    found = jobs_in(project, Job(path, (), ("",), path, workflow, JobSpec(), contexts=given))
    if len(jobs := list(islice(found, MAX_JOBS + 1))) > MAX_JOBS:
        raise NotReproducible(f"{path} starts more than {MAX_JOBS:,} jobs")
    return jobs


def inputs_of(workflow: Workflow, event: str) -> dict[str, Any]:
    return declared_inputs(member(workflow.on.get(event), "inputs"))


def jobs_in(project: Project, caller: Job) -> Iterator[Job]:
    for key, spec in caller.workflow.jobs.items():
        try:
            entries = expand_matrix(resolve(spec.strategy.get("matrix"), caller.contexts))
        except ValueError as error:
            yield replace(job_for(caller, key, spec, Entry({})), obstacle=str(error))
            continue
        for entry in entries:
            job = job_for(caller, key, spec, entry)
            yield from called_by(project, job) if spec.uses else [on_its_runner(job)]


def job_for(caller: Job, key: str, spec: JobSpec, entry: Entry) -> Job:
    contexts = {**caller.contexts, "matrix": entry.values}
    own = display_names(key, spec, entry, contexts)
    names = tuple(f"{outer} / {name}" if outer else name for outer in caller.names[:4] for name in own)
    optional = resolve(spec.continue_on_error, contexts) is True
    runs = caller.runs and may_hold(spec.if_, contexts) and not optional
    needs = (*caller.needs, *((*caller.ids, need) for need in spec.needs))
    job = replace(caller, ids=(*caller.ids, key), names=names, spec=spec, entry=entry)
    return replace(job, contexts=contexts, runs=runs, needs=needs)


def display_names(key: str, spec: JobSpec, entry: Entry, contexts: Mapping[str, Any]) -> list[str]:
    def shown(expression: re.Match[str]) -> str:
        value = resolve(expression[0], contexts)
        return "…" if value is UNKNOWN else as_text(value)

    name = " ".join(EMBEDDED.sub(shown, spec.name).split()) or key
    unknown = isinstance(entry.values, Partial) or UNKNOWN in entry.values.values()
    labelled = [f"{name} ({label})" for label in (["…"] if unknown else entry.labels())]
    return [name, *labelled] if "matrix." in spec.name or not labelled else labelled


def on_its_runner(job: Job) -> Job:
    if OTHER_SYSTEM.search(job.runner):
        return replace(job, obstacle=f"it runs on {job.runner}, and only Linux jobs can be repeated here")
    return job


def called_by(project: Project, job: Job) -> Iterator[Job]:
    file = job.spec.uses.removeprefix("./")
    try:
        if not job.spec.uses.startswith("./"):
            raise NotReproducible(f"it calls {job.spec.uses}, a workflow of another repository")
        if len(job.ids) > MAX_CALL_DEPTH:
            raise NotReproducible(f"its workflows call each other more than {MAX_CALL_DEPTH} deep")
        workflow = read_document(Workflow, project, file)
    except NotReproducible as error:
        yield replace(job, names=(*job.names, *(f"{name} / …" for name in job.names)), obstacle=str(error))
        return
    inputs = resolve(inputs_of(workflow, "workflow_call") | job.spec.with_, job.contexts)
    yield from jobs_in(
        project, replace(job, file=file, workflow=workflow, contexts={**job.contexts, "inputs": inputs})
    )
