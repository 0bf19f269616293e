"""Finds why a run is red, from its jobs and their logs. It needs no clone and no model."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from ruamel.yaml.error import YAMLError

from citriage.frozen import Frozen, digest
from citriage.hosting.host import Host, NoLog
from citriage.hosting.model import RED, Job, Run
from citriage.logs import diagnose_text
from citriage.logs.redact import redact
from citriage.recipe.workflows import Workflow, describe, parse_yaml
from citriage.triage.cause import Category, Cause, EvidenceLine
from citriage.triage.matching import reported_causes

PARALLEL_LOGS = 4
TIMED_OUT = re.compile(r"exceeded the maximum execution time")
SUMMARY = re.compile(
    r"\b(alls?|green|ok|pass(ed)?|success\w*|summary|status|results?|required|conclusion|complete|done|finish\w*"
    r"|final|gate|check)\b",
    re.IGNORECASE,
)
SUMMARY_TIME = timedelta(seconds=5)
# What actions/checkout prints. Older versions quote the format and the id.
CHECKED_OUT = re.compile(r"git log -1 --format='?%H'?\r?\n(?:\S+Z )?'?([0-9a-f]{40,64})\b")
MERGED_INTO = re.compile(r"HEAD is now at \w+ Merge [0-9a-f]{40,64} into ([0-9a-f]{40,64})\b")


class FailedJob(Frozen):
    job: Job
    fingerprints: tuple[str, ...]
    is_vague: bool = False
    """Nothing says what failed in it: it has no telling log, or ran out of time."""
    checkouts: tuple[str, ...] = ()
    """The commits that its log says it checked out."""
    merged_into: str | None = None
    """For a pull request's merge commit, the commit of the base branch."""


class Reading(Frozen):
    """It has no causes where nothing failed, as in a run that someone cancelled."""

    causes: tuple[Cause, ...] = ()
    """Each once, however many jobs show it."""
    failed: tuple[FailedJob, ...] = ()
    """The job that failed first comes first."""
    ran: tuple[str, ...] = ()
    """The names of all jobs that started."""

    @property
    def fingerprints(self) -> set[str]:
        return {cause.fingerprint for cause in self.causes}


def read_run(host: Host, run: Run) -> Reading:
    jobs = host.jobs(run)
    if not jobs and run.conclusion in RED:
        return Reading(causes=(_start_up_failure(host, run),))
    working = [job for job in jobs if job.conclusion != "skipped" and not _only_sums_up(job, jobs)]
    red = sorted(_red_jobs(host, working), key=lambda job: (job.ended or job.started, job.id))
    with ThreadPoolExecutor(PARALLEL_LOGS) as pool:
        read = list(pool.map(lambda job: _read_job(host, run, job), red))
    causes: dict[str, Cause] = {}
    for cause in (cause for _, own in read for cause in own):
        first = causes.get(cause.fingerprint, cause)
        tests = tuple(dict.fromkeys(first.failed_tests + cause.failed_tests))
        causes[cause.fingerprint] = first.but(failed_tests=tests)
    ran = tuple(redact(job.name) for job in working)
    return Reading(causes=tuple(causes.values()), failed=tuple(job for job, _ in read), ran=ran)


def _red_jobs(host: Host, jobs: Sequence[Job]) -> list[Job]:
    """A cancelled job counts only if it ran out of time, which its annotations alone tell."""
    failed = [job for job in jobs if job.conclusion in RED]
    first_failure = min((job.ended for job in failed if job.ended), default=None)

    def timed_out(job: Job) -> bool:
        is_fail_fast = (
            first_failure and job.ended and timedelta() <= job.ended - first_failure < timedelta(minutes=1)
        )
        return not is_fail_fast and any(map(TIMED_OUT.search, host.annotations(job)))

    return failed + [
        job.but(conclusion="timed_out") for job in jobs if job.conclusion == "cancelled" and timed_out(job)
    ]


def _only_sums_up(job: Job, jobs: Sequence[Job]) -> bool:
    """Such a job starts once another has ended badly, and fails at once."""
    step = job.failed_step
    if job.conclusion != "failure" or not (step and step.started and step.ended):
        return False
    others = (other for other in jobs if other is not job and other.conclusion in (*RED, "cancelled"))
    follows = any(other.ended and other.ended <= job.started for other in others)
    has_code = any("checkout" in each.name.lower().replace(" ", "") for each in job.steps)
    looks_it = not has_code or bool(SUMMARY.search(job.name.replace("_", " ")))
    return follows and looks_it and step.ended - step.started <= SUMMARY_TIME


def _read_job(host: Host, run: Run, job: Job) -> tuple[FailedJob, Sequence[Cause]]:
    try:
        log, gap = host.log(job), "shows no error that citriage knows"
    except NoLog as reason:
        log, gap = "", str(reason)
    logged = reported_causes(diagnose_text(log)) if log and job.conclusion != "timed_out" else ()
    causes = logged or _causes_without_log(host, run, job, gap)
    merged_into = MERGED_INTO.search(log)
    failed = FailedJob(
        job=job.but(steps=()),
        fingerprints=tuple(cause.fingerprint for cause in causes),
        is_vague=not logged,
        checkouts=tuple(dict.fromkeys(CHECKED_OUT.findall(log)))[:10],
        merged_into=merged_into[1] if merged_into else None,
    )
    return failed, causes


def _causes_without_log(host: Host, run: Run, job: Job, gap: str) -> Sequence[Cause]:
    notes, step = host.annotations(job), job.failed_step
    place = f"The job {job.name}" + (f", in the step “{step.name}”," if step else "")
    same = run.path, job.name.partition(" (")[0], step and step.name  # the same for all entries of a matrix
    if job.conclusion == "timed_out":
        return [_cause(("timed out", *same), "infra", 0.6, f"{place} ran out of time.", notes)]
    noted = reported_causes(diagnose_text("".join(f"##[error]{note}\n" for note in notes))) if notes else ()
    explained = [cause for cause in noted if cause.category != "unknown"]
    return explained or [
        _cause(("no log", *same), "unknown", 0, f"{place} failed, and its log {gap}.", notes)
    ]


def _start_up_failure(host: Host, run: Run) -> Cause:
    """Such a run has no jobs and no logs."""
    try:
        Workflow.model_validate(parse_yaml(host.file(run.path, run.commit) or "jobs: {}"))
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        problem = f"{run.path}: {describe(error)}"
        return _cause(("start-up", run.path), "env", 0.95, f"The workflow is not valid: {problem}", [problem])
    reason = (
        f"GitHub did not start {run.path}. The run's page says why: often a wrong expression, "
        "an action that is not allowed, or the account's billing."
    )
    return _cause(("start-up", run.path), "env", 0.6, reason, [])


def _cause(
    identity: object, category: Category, confidence: float, reason: str, notes: Sequence[str]
) -> Cause:
    lines = [redact(note)[:500] for note in notes[:5]]
    return Cause(
        fingerprint=digest(identity),
        category=category,
        confidence=confidence,
        reasoning=redact(reason),
        evidence=tuple(EvidenceLine(line=number, text=text) for number, text in enumerate(lines, 1)),
        excerpt="\n".join(lines),
    )
