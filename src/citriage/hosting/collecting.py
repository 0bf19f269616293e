"""Turns an incident into the intake of a triage: the commit that CI ran, its checks, and the last green run."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from citriage.errors import InputError
from citriage.gate.paths import is_lock, is_manifest
from citriage.gate.policy import load_policy
from citriage.hosting.admitting import RUNS_LOOKED_AT, not_its_cause
from citriage.hosting.docket import Incident
from citriage.hosting.host import Host, NoLog
from citriage.hosting.hosted import Hosted
from citriage.hosting.model import Job, Pull, Run
from citriage.hosting.reading import FailedJob, Reading
from citriage.logs.redact import redact
from citriage.recipe.finding import NotReproducible, find_recipe
from citriage.recipe.model import NotRun, Recipe
from citriage.recipe.survey import is_summary
from citriage.triage.cause import Cause
from citriage.triage.intake import Intake
from citriage.workspace.repository import Conflict, Repository

PASSING_LOG_CHARACTERS = 2**21  # the versions that were installed come first
# How Dependabot and Renovate name a package: in a sentence, or in the first column of a table.
NAMED_PACKAGE = re.compile(
    r"(?:\b(?:bumps?|updates?) (?:dependency |module |rust crate )?|^\| )[\[`]*(@?\w[\w./-]*)",
    re.IGNORECASE | re.M,
)
CHANGED_ENTRY = re.compile(r"""^\+\s*["']?(@?\w[\w./-]*)""", re.MULTILINE)


class OnlyDiagnosed(Exception):
    """No code may be run for this incident. The message says why."""


def collect(hosted: Hosted, incident: Incident) -> tuple[Repository, Intake]:
    """Raises `OnlyDiagnosed`."""
    run = incident.run
    pull = hosted.host.pull(incident.place.pull) if incident.place.pull else None
    if run.is_fork or (pull and pull.is_fork):
        raise OnlyDiagnosed("The code comes from a fork, so citriage read the log and ran nothing.")
    trusted = f"refs/heads/{hosted.facts(fresh=True).default_branch}"
    branches = [
        name for name in (incident.place.branch, pull and pull.branch) if name and hosted.host.tip(name)
    ]
    repository = hosted.fetch(run.commit, trusted, *(f"refs/heads/{name}" for name in branches))
    try:
        return repository, _intake(hosted, incident, pull, repository, repository.resolve(trusted))
    except InputError as error:  # such as a citriage.toml that cannot be read
        raise OnlyDiagnosed(f"citriage ran nothing: {error}.") from error


def _intake(
    hosted: Hosted, incident: Incident, pull: Pull | None, repository: Repository, trusted: str
) -> Intake:
    host, run, reading = hosted.host, incident.run, hosted.reading(incident.run)
    jobs = [failed for failed in reading.failed if set(failed.fingerprints) & set(incident.fingerprints)]
    commit, base = _checked_out(repository, run, jobs, pull)
    green, names = _last_green(host, repository, run, incident.place.branch, commit), host.setting_names()
    return Intake(
        origin=repository.origin,
        commit=commit,
        policy=load_policy(repository, trusted),
        recipe=_recipe(host, repository, commit, run, reading, jobs),
        reported=own_causes(incident, reading),
        excused=excused_causes(hosted, incident, reading),
        passing_log=_passing_log(host, green, jobs),
        last_green=base or (green.commit if green else None),
        keep=tuple(dict.fromkeys(_bumped(repository, pull, base, commit))) if pull and base else (),
        known_variables=() if names is None else tuple(sorted({*names, "GITHUB_TOKEN"})),
    )


def own_causes(incident: Incident, reading: Reading) -> tuple[Cause, ...]:
    return tuple(cause for cause in reading.causes if cause.fingerprint in incident.fingerprints)


def excused_causes(hosted: Hosted, incident: Incident, reading: Reading) -> tuple[Cause, ...]:
    """The run's other causes, each with the reason for which it is left alone."""

    def excuse(cause: Cause) -> str:
        holders = (
            other for other in hosted.docket().at(incident.place) if cause.fingerprint in other.fingerprints
        )
        if other := next(holders, None):
            return f"It is already in hand, since run {other.run.id}."
        return not_its_cause(incident.place)

    others = (cause for cause in reading.causes if cause.fingerprint not in incident.fingerprints)
    return tuple(cause.but(reasoning=excuse(cause)) for cause in others)


def _checked_out(
    repository: Repository, run: Run, jobs: Sequence[FailedJob], pull: Pull | None
) -> tuple[str, str | None]:
    """The commit and, for a pull request, that of the base branch which it holds.

    A log can say anything, so a commit that it names counts only where git shows it to be the run's.
    """
    checkouts, merged_into = (jobs[0].checkouts, jobs[0].merged_into) if jobs else ((), None)
    is_merged = pull and run.event == "pull_request" and (merged_into or not checkouts)
    if checkouts and run.commit not in checkouts and not is_merged:
        raise OnlyDiagnosed(
            f"The job checked out {checkouts[0][:10]}, not the run's own commit, so citriage ran nothing."
        )
    if not pull:
        return run.commit, None
    if run.queue:
        return run.commit, _parents(repository, run.commit)[0]
    base_tip = repository.resolve(f"refs/heads/{pull.base_branch}")
    if not is_merged:
        return run.commit, repository.git("merge-base", base_tip, run.commit).strip()
    base = merged_into if merged_into and is_ancestor(repository, merged_into, base_tip) else base_tip
    merges = (commit for commit in checkouts if _parents(repository, commit) == [base, run.commit])
    return next(merges, None) or _merged_again(repository, base, run.commit, pull), base


def _parents(repository: Repository, commit: str) -> list[str]:
    try:
        return repository.git("rev-parse", f"{repository.resolve(commit)}^@").split()
    except InputError:
        return []


def _merged_again(repository: Repository, base: str, head: str, pull: Pull) -> str:
    """For a merge commit that GitHub no longer has."""
    try:
        return repository.merge(repository.git("merge-base", base, head).strip(), base, head, pull.title)
    except Conflict as conflict:
        raise OnlyDiagnosed(f"The merge that CI ran cannot be made again: {conflict}.") from conflict


def is_ancestor(repository: Repository, older: str, newer: str) -> bool:
    return repository.plumbing.ask("merge-base", "--is-ancestor", older, newer) is not None


def _last_green(host: Host, repository: Repository, run: Run, branch: str, commit: str) -> Run | None:
    passed = islice(host.runs(workflow_id=run.workflow_id, branch=branch, status="success"), RUNS_LOOKED_AT)
    earlier = (green for green in passed if green.id < run.id and not green.is_for_pull)
    return next((green for green in earlier if is_ancestor(repository, green.commit, commit)), None)


def _passing_log(host: Host, green: Run | None, jobs: Sequence[FailedJob]) -> str | None:
    twins = (job for job in host.jobs(green) if job.name == jobs[0].job.name) if green and jobs else ()
    log = next((_log(host, job) for job in twins), None)
    return redact(log[:PASSING_LOG_CHARACTERS].rpartition("\n")[0]) if log else None


def _log(host: Host, job: Job) -> str | None:
    with suppress(NoLog):
        return host.log(job)
    return None


def _recipe(
    host: Host, repository: Repository, commit: str, run: Run, reading: Reading, jobs: Sequence[FailedJob]
) -> Recipe:
    """That of the first job which can be repeated; the whole workflow's where other jobs show other causes."""
    obstacles: dict[str, str] = {}
    for failed in (each for each in jobs if not is_summary(repository, commit, run.path, each.job.name)):
        name = failed.job.name
        try:
            recipe = find_recipe(repository, commit, workflow=run.path, job=name, log=_log(host, failed.job))
        except NotReproducible as error:
            obstacles[name] = str(error)
            continue
        shown = {each for other in jobs if other.job.name not in obstacles for each in other.fingerprints}
        if not shown <= set(failed.fingerprints):
            recipe = find_recipe(repository, commit, workflow=run.path)
        left = [other for other in reading.ran if other != name and f"job {other} of " not in recipe.origin]
        return _with_gaps(recipe, left, obstacles)
    nothing = Recipe(origin="no job that can be repeated here", checks=())
    return _with_gaps(nothing, list(obstacles), obstacles)


def _with_gaps(recipe: Recipe, jobs: Sequence[str], obstacles: dict[str, str]) -> Recipe:
    gaps = [NotRun(name=f"job {name}", reason=obstacles.get(name, "only CI runs it")) for name in jobs]
    return recipe.but(not_run=(*gaps, *recipe.not_run))


def _bumped(repository: Repository, pull: Pull, base: str, commit: str) -> Iterator[str]:
    """Too many names do no harm: they are only those whose change must not be undone."""
    if pull.is_update:
        yield from NAMED_PACKAGE.findall(f"{pull.title}\n{pull.body}")
        changed = [change.path for change in repository.changes(base, commit)]
        if manifests := [path for path in changed if is_manifest(path) and not is_lock(path)]:
            yield from CHANGED_ENTRY.findall(repository.diff(base, commit, manifests, context=0))
