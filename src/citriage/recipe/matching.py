"""Finds the job that a name or a log belongs to."""

import re
from collections.abc import Sequence

from citriage.recipe.expressions import as_text, resolve
from citriage.recipe.jobs import Job
from citriage.recipe.matrix import leaves

JOB_NAME = re.compile(r"Complete job name: (.+)")
LOGGED_STEP = re.compile(r"##\[group\]Run (.+)")
LOGGED_INPUT = re.compile(r"^(?:\S+Z)? {2,}[\w-]+: (.+)|Image: (\S+)", re.MULTILINE)


def named_jobs(jobs: Sequence[Job], name: str) -> list[Job]:
    """By the name that GitHub shows, or else by id."""
    wanted = " ".join(name.split())
    if python := re.search(r"\b3\.\d+\b", wanted):
        jobs = [job.on_python(python[0]) for job in jobs]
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
