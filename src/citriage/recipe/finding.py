"""Finds how to set a commit up and check it: from `citriage.toml`, its workflows, or its ecosystem's habits."""

from collections.abc import Sequence
from dataclasses import replace

from citriage.config import FILE, Config, load_config
from citriage.ecosystems.habits import Project, Role
from citriage.errors import InputError
from citriage.recipe.choosing import best_entry
from citriage.recipe.draft import Check, Draft, finish, merged, piece_for
from citriage.recipe.jobs import Job, read_jobs
from citriage.recipe.matching import logged_jobs, logged_name, named_jobs
from citriage.recipe.merging import everyday_checks
from citriage.recipe.model import NotRun, Recipe
from citriage.recipe.roles import named_role
from citriage.recipe.usual import from_habits
from citriage.recipe.workflows import NotReproducible
from citriage.workspace.repository import Repository

__all__ = ["NotReproducible", "find_recipe"]


def find_recipe(
    repository: Repository,
    commit: str,
    *,
    workflow: str | None = None,
    job: str | None = None,
    log: str | None = None,
) -> Recipe:
    """`workflow` is a file's path or name. `job` is an id, or the name that GitHub shows."""
    project, config = Project.of(repository, commit), load_config(repository, commit)
    if config.checks and config.setup is not None:
        return finish(configured(Draft(FILE), config, project))
    try:
        draft = inferred(project, workflow, job, log)
    except NotReproducible:
        if not config.checks:
            raise
        draft = from_habits(project)
    draft = configured(draft, config, project)
    if not draft.checks:
        raise InputError(no_checks(draft.not_run))
    return finish(draft)


def configured(draft: Draft, config: Config, project: Project) -> Draft:
    """Each half that the file gives replaces the half that was inferred."""
    if config.setup is not None:
        setup = [piece_for(command, command, Role.INSTALL, project, {}) for command in config.setup]
        draft = replace(draft, setup=setup, origin=f"{draft.origin}, with the set-up of {FILE}")
    if config.checks:
        checks = [
            Check(piece_for(command, name, Role.TEST, project, {})) for name, command in config.checks.items()
        ]
        draft = replace(draft, checks=checks, origin=FILE, not_run=())
    return draft


def no_checks(not_run: Sequence[NotRun]) -> str:
    why = f" ({not_run[0].name}: {not_run[0].reason})" if not_run else ""
    return f'found no checks to run{why}; add a {FILE} with a [checks] table, such as test = "pytest"'


def inferred(project: Project, workflow: str | None, name: str | None, log: str | None) -> Draft:
    jobs, unread = read_jobs(project, workflow)
    if entries := asked_for(jobs, name, log):
        try:
            return best_entry(entries, project)
        except NotReproducible as error:
            raise NotReproducible(f"job {entries[0].name} cannot be repeated here: {error}") from error
    if name or (workflow and unread):
        missing = f"{workflow or 'this commit'} has no job named {name!r}"
        raise NotReproducible(unread[0].reason if unread else missing)
    running = [job for job in jobs if job.runs]
    draft = everyday_checks(running or (jobs if workflow else []), project)
    return with_habits(replace(draft, not_run=[*draft.not_run, *unread]), running, project)


def with_habits(draft: Draft, jobs: Sequence[Job], project: Project) -> Draft:
    """Habits stand in for every check, or for tests that cannot be repeated: lint alone is no "green"."""
    left_out = {entry.name for entry in draft.not_run}
    lost = [job for job in jobs if job.label in left_out]
    names = [job.ids[-1] for job in lost] + [
        step.title for job in lost for step in job.spec.steps if step.run
    ]
    names += [name for name in left_out if not name.startswith(("job ", ".github/"))]
    if draft.checks and (draft.has(Role.TEST) or Role.TEST not in map(named_role, names)):
        return draft
    habits = from_habits(project)
    if draft.checks:
        habits = replace(habits, checks=[check for check in habits.checks if check.piece.role is Role.TEST])
    return merged([habits, draft])


def asked_for(jobs: Sequence[Job], name: str | None, log: str | None) -> list[Job]:
    wanted = name or (logged_name(log) if log else None)
    named = named_jobs(jobs, wanted) if wanted else []
    if not log or (name and not named):
        return named
    return logged_jobs(named or jobs, log) or named
