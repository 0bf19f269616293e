"""Finds the first release of a package that breaks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from citriage.ecosystems.packages import Package
from citriage.ecosystems.releases import Pin, gap, order
from citriage.experiments.dependencies.outcomes import Outcome
from citriage.experiments.searching import Boundary, Mark, find_boundary

Attempt = Callable[[str], Outcome]

SUSPICION = (16.0, 4.0, 1.0)
"""How likely a major, a minor and a patch release each is to break something."""


@dataclass(frozen=True)
class Break:
    package: Package
    works: str
    """The release nearest to the installed one that works."""
    breaks: str
    """The next one that installs, towards the installed one."""
    untested: tuple[str, ...] = ()
    """Those between the two, which do not install."""

    @property
    def needs_newer(self) -> bool:
        return order(self.works) > order(self.package.version)

    @property
    def release(self) -> str:
        return f"{self.package.name}=={self.package.version if self.needs_newer else self.breaks}"

    @property
    def pin(self) -> Pin:
        below = None if self.needs_newer else (*self.untested, self.breaks)[0]
        return self.package.pin(self.works, below=below)


def ladder(package: Package, releases: Sequence[str], end: str) -> list[str]:
    """The releases from `end` to the installed one, in whichever direction that is, with both ends."""
    low, high = sorted([order(end), order(package.version)])
    between = [release for release in releases if low < order(release) < high]
    return [end, *(between if order(end) == low else reversed(between)), package.version]


def bisect(package: Package, rungs: Sequence[str], attempt: Attempt) -> Break:
    """`rungs` lead from a release that cures to the installed one."""
    wholly = attempt(rungs[0]).green
    found = _boundary(rungs, attempt, lambda each: each.green if wholly else each.cures, first_is_good=True)
    return Break(package, found.good or rungs[0], found.bad, found.skipped)


def changes(rungs: Sequence[str], attempt: Attempt, red: Outcome, limit: int) -> list[str]:
    """Walking away from the installed release, each one at which the failure changes or ends.

    Releases that are too old fail too, so a search for green alone could leap over the few that work.
    """
    found: list[str] = []
    while len(found) < limit and not red.green and (release := _next_change(rungs, attempt, red)):
        found.append(release)
        red, rungs = attempt(release), rungs[: rungs.index(release) + 1]
    return found


def _next_change(rungs: Sequence[str], attempt: Attempt, red: Outcome) -> str | None:
    return _boundary(rungs, attempt, lambda each: each.green or not red.errors <= each.errors).good


def _boundary(
    rungs: Sequence[str], attempt: Attempt, is_good: Callable[[Outcome], bool], first_is_good: bool = False
) -> Boundary[str]:
    def probe(release: str) -> Mark:
        outcome = attempt(release)
        return "skip" if not outcome.installs else "good" if is_good(outcome) else "bad"

    suspicion = [1.0, *(SUSPICION[gap(*pair)] for pair in pairwise(rungs))]
    return find_boundary(rungs, probe, first_is_good=first_is_good, suspicion=suspicion)
