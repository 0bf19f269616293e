"""What earlier commits say: which versions worked, and whether it was the code that broke instead.

An older package often makes a new bug go away, such as a call to a function that has since been removed.
The sign of such a bug is an earlier commit that still passes with today's packages.
"""

from citriage.checks.model import Target
from citriage.experiments.dependencies.inquiry import Inquiry
from citriage.experiments.dependencies.outcomes import Versions, differences, observe

NOTICED_WITHIN_SECONDS = 14 * 24 * 3600
"""Code that has failed for longer than this would have been seen to, so it passed with other packages."""


def green_versions(inquiry: Inquiry, is_between_packages: bool) -> Versions:
    """CI's own log outranks what the earlier manifests give today."""
    logged = {each.name for each in inquiry.logged}
    changed = differences(
        inquiry.installed,
        [*inquiry.logged, *(each for each in inquiry.installed_before if each.name not in logged)],
    )
    settled = _settled(inquiry)
    is_a_bug = changed and settled and not is_between_packages and _is_sound(inquiry, settled)
    return {} if is_a_bug else changed


def code_is_newly_broken(inquiry: Inquiry) -> bool:
    if inquiry.last_green:
        witnesses = dict.fromkeys([_settled(inquiry) or inquiry.last_green, inquiry.last_green])
        return any(_is_sound(inquiry, commit) for commit in witnesses)
    earlier = _with_these_manifests(inquiry)
    if not earlier:
        return False
    if inquiry.project.locks:  # nothing drifts under a lock
        return _is_sound(inquiry, earlier[-1][0]) or _is_sound(inquiry, earlier[0][0])
    long_ago = int(inquiry.project.repository.git("log", "-1", "--format=%ct", inquiry.project.commit))
    long_ago -= NOTICED_WITHIN_SECONDS
    old = next((commit for commit, made in earlier if made < long_ago), earlier[-1][0])
    return _is_sound(inquiry, earlier[0][0]) or _is_sound(inquiry, old, needs_the_tests=True)


def _settled(inquiry: Inquiry) -> str | None:
    """The first commit, since the last green one, that has today's manifests."""
    return next(iter(inquiry.manifest_changes), inquiry.last_green)


def _with_these_manifests(inquiry: Inquiry) -> list[tuple[str, int]]:
    """The earlier commits that have today's manifests, newest first, each with its time."""
    project, settled = inquiry.project, _settled(inquiry)
    span = f"{settled}^..{project.commit}" if settled else project.commit
    lines = project.repository.git("log", "--first-parent", "--format=%H %ct", span).splitlines()
    return [(commit, int(made)) for commit, made in map(str.split, lines[1:])]


def _is_sound(inquiry: Inquiry, commit: str, *, needs_the_tests: bool = False) -> bool:
    """Whether a commit, set up today, is free of this failure."""
    outcome = inquiry.red if commit == inquiry.project.commit else inquiry.outcome_of(commit)
    if outcome.cures or not outcome.lacks_the_tests or needs_the_tests:
        return outcome.cures
    with inquiry.lab.tree(commit) as tree:  # they may have had other names then
        whole = observe(
            tree, inquiry.project.recipe, [Target(check=target.check) for target in inquiry.targets]
        )
    return whole.errors.isdisjoint(inquiry.red.errors)
