"""Chooses the jobs and matrix entries to repeat."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from citriage.ecosystems.habits import Project, Role
from citriage.recipe.draft import Draft, merged
from citriage.recipe.drafting import draft_job
from citriage.recipe.expressions import as_text, resolve
from citriage.recipe.jobs import Job
from citriage.recipe.matrix import leaves
from citriage.recipe.model import NotRun
from citriage.recipe.workflows import NotReproducible

# Jobs that a push starts, but that are not the everyday checks of the code.
SIDELINE = re.compile(
    r"(?<![a-z])(docs?|documentation|website|pages|release|publish|deploy|bench\w*|codspeed|fuzz\w*|codeql|"
    r"downstream|nightly|miri|audit|security|label\w*|changelog|docker|wheels?|perf\w*|min(imal|imum)|lowest)(?![a-z])",
    re.IGNORECASE,
)
UNUSUAL = re.compile(
    r"pypy|graalpy|nightly|beta|dev|alpha|\dt\b|(?<![a-z])(min|lowest|oldest)|arm|aarch|musl|i686|wasm",
    re.IGNORECASE,
)
UNSTABLE = re.compile(r"pypy|graalpy|nightly|beta")
JOB_NAME = re.compile(r"Complete job name: (.+)")
LOGGED_STEP = re.compile(r"##\[group\]Run (.+)")
LOGGED_INPUT = re.compile(r"^(?:\S+Z)? {2,}[\w-]+: (.+)|Image: (\S+)", re.MULTILINE)
MOST_TRIED = 12  # entries of one matrix


def by_job(jobs: Iterable[Job]) -> list[list[Job]]:
    entries = defaultdict(list)
    for job in jobs:
        entries[job.path, job.ids].append(job)
    return list(entries.values())


def best_entry(entries: Sequence[Job], project: Project) -> Draft:
    """The plainest entry that tests, and that this machine can serve."""
    drafts, errors = [], []
    for job in sorted(entries, key=lambda job: (bool(job.obstacle), oddness(job)))[:MOST_TRIED]:
        try:
            drafts.append((draft_job(job, project), oddness(job)))
        except NotReproducible as error:
            errors.append(error)
    if not drafts:
        raise errors[0]
    return min(
        drafts,
        key=lambda pair: (not pair[0].has(Role.TEST), pair[1], not is_served(pair[0]), -len(pair[0].checks)),
    )[0]


def oddness(job: Job) -> int:
    text = " ".join([job.runner, *leaves(job.entry.values)])
    return len(UNUSUAL.findall(text)) + len(SIDELINE.findall(text))


def is_served(draft: Draft) -> bool:
    return True


def everyday_checks(jobs: Sequence[Job], project: Project) -> Draft:
    """The jobs that a push or a pull request starts, as one. It may have no check."""
    drafts, left_out = [], []
    for entries in by_job(job for job in jobs if job.runs):
        label = f"job {' / '.join(entries[0].ids)} of {entries[0].path}"
        try:
            draft = best_entry(entries, project)
            drafts.append((draft, is_sideline(entries[0], draft), label))
        except NotReproducible as error:
            left_out.append(NotRun(name=label, reason=str(error)))
    chosen = [draft for draft, sideline, _ in drafts if not sideline] or [
        draft for draft, *_ in drafts if draft.has(Role.TEST, Role.LINT)
    ]
    left_out += [
        NotRun(name=label, reason="it is no everyday check of the code")
        for draft, _, label in drafts
        if not any(draft is one for one in chosen)
    ]
    chosen.sort(key=lambda draft: (not draft.has(Role.TEST), not is_served(draft)))
    whole = merged(chosen, ", ".join(draft.origin for draft in chosen))
    return replace(whole, not_run=[*whole.not_run, *left_out])


def is_sideline(job: Job, draft: Draft) -> bool:
    names = " ".join([*job.ids, job.path.rpartition("/")[2]])
    unstable = any(map(UNSTABLE.search, draft.toolchains.values())) and not is_served(draft)
    return bool(SIDELINE.search(names)) or unstable or job.spec.environment is not None


def named_jobs(jobs: Sequence[Job], name: str) -> list[Job]:
    """By the name that GitHub shows, or else by id."""
    wanted = " ".join(name.split())
    return (
        [job for job in jobs if wanted in job.names]
        or [job for job in jobs if job.is_called(wanted)]
        or [
            job
            for job in jobs
            if wanted.partition(" (")[0] in (" / ".join(job.ids), job.ids[-1], job.spec.name)
        ]
    )


def logged_name(log: str) -> str | None:
    return found[1].strip() if (found := JOB_NAME.search(log)) else None


def logged_jobs(jobs: Sequence[Job], log: str) -> list[Job]:
    """Those whose steps and matrix values the log shows best. Empty where it shows none of their scripts."""
    headings = {heading.strip() for heading in LOGGED_STEP.findall(log)}
    values = {"".join(pair).strip() for pair in LOGGED_INPUT.findall(log)} if headings else set()
    scores = [likeness(job, headings, values) for job in jobs]
    best = max(scores, default=(0, 0))
    return [job for job, score in zip(jobs, scores, strict=True) if score == best and best[0]]


def likeness(job: Job, headings: set[str], values: set[str]) -> tuple[int, int]:
    scripts = [
        as_text(resolve(step.run.strip().partition("\n")[0], job.contexts))
        for step in job.spec.steps
        if step.run
    ]
    systems = {value.partition("-")[0] for value in values}
    same_system = job.runner.partition("-")[0] in systems
    return len(headings.intersection(scripts)), len(
        values.intersection(leaves(job.entry.values))
    ) + same_system
