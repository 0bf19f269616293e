"""Everything that is known of a failure before a check is run."""

from citriage import logs
from citriage.errors import InputError
from citriage.frozen import Frozen, digest
from citriage.gate.policy import Policy, load_policy
from citriage.recipe.finding import NotReproducible, find_recipe
from citriage.recipe.model import NotRun, Recipe
from citriage.state.store import Store
from citriage.triage.cause import Cause
from citriage.triage.matching import reported_causes
from citriage.workspace.repository import Repository


class Intake(Frozen):
    """Equal intakes are the same piece of work."""

    origin: str
    """The repository's path or address."""
    commit: str
    recipe: Recipe
    policy: Policy
    reported: tuple[Cause, ...] = ()
    """The causes in CI's own log, where one was given."""
    excused: tuple[Cause, ...] = ()
    """Further causes in that log, which are to be left alone for the reason that each gives."""
    passing_log: str | None = None
    """Redacted."""
    last_green: str | None = None
    keep: tuple[str, ...] = ()
    """Packages whose bump is the purpose of the change, and must not be undone."""
    known_variables: tuple[str, ...] = ()
    """The names of the secrets and variables that the repository has."""


def local_intake(
    repository: Repository, log: str | None, passing: str | None, last_green: str | None
) -> Intake:
    commit = repository.head
    green = repository.resolve(last_green) if last_green else None
    if green and repository.plumbing.ask("merge-base", "--is-ancestor", green, commit) is None:
        raise InputError(f"--last-green {last_green} is not an ancestor of HEAD")
    # Each is read once, since it may be a pipe.
    red_log, green_log = (logs.read_text(path) if path else None for path in (log, passing))
    reported = reported_causes(logs.diagnose_text(red_log, green_log)) if red_log else ()
    try:
        recipe = find_recipe(repository, commit, log=red_log)
    except NotReproducible as obstacle:
        if not reported:
            raise
        recipe = Recipe(origin="no job", checks=(), not_run=(NotRun(name="the job", reason=str(obstacle)),))
    return Intake(
        origin=repository.origin,
        commit=commit,
        policy=load_policy(repository, commit),
        recipe=recipe,
        reported=reported,
        passing_log=green_log,
        last_green=green,
    )


def keep_intake(store: Store, intake: Intake) -> str:
    """Its key, with which a later run takes up the same work though the branch and the logs are gone."""
    key = digest(intake)
    store.once(f"intakes/{key}", Intake, lambda: intake)
    return key


def kept_intake(store: Store, key: str) -> Intake:
    if key.isalnum() and (intake := store.read(f"intakes/{key}", Intake)):
        return intake
    raise InputError(f"no stored failure has the key {key!r}")
