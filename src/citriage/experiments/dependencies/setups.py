"""Entries that cannot be met: a version that does not exist, a conflict, a release that does not build."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from citriage.checks.running import run_checks
from citriage.ecosystems.packages import Entry, Package
from citriage.ecosystems.releases import Pin, floor, order
from citriage.experiments.dependencies import search
from citriage.experiments.dependencies.inquiry import Inquiry, kept_study
from citriage.experiments.dependencies.model import DependencyStudy
from citriage.experiments.dependencies.outcomes import Outcome
from citriage.experiments.dependencies.pinning import Candidate, fixed_by, try_entries, try_pins
from citriage.experiments.dependencies.suspects import names_in

MAX_SUSPECTS = 3
_UNMET = Outcome(installs=True, errors=frozenset({"set-up fails"}))


def study_unmet(inquiry: Inquiry) -> DependencyStudy | None:
    """Of two packages in conflict either may give way, so the one is chosen with which the checks pass."""
    changed = _changed_entries(inquiry)
    if inquiry.lacks_a_toolchain and not changed:
        return None
    studies = []
    for name in _blamed(inquiry, [entry.name for entry in changed])[:MAX_SUSPECTS]:
        demand = _Demand(inquiry, name, {new: old for new, old in changed.items() if new.name == name})
        if study := demand.study():
            if study.proposals and _passes(inquiry, study.proposals[0].patch):
                return study
            studies.append(study)
    return max(studies, key=lambda study: bool(study.proposals), default=None)


def _passes(inquiry: Inquiry, patch: str) -> bool:
    with inquiry.lab.tree(inquiry.lab.repository.apply(inquiry.project.commit, patch)) as tree:
        return run_checks(tree, inquiry.lab.recipe.checks, stop_at_red=True).green


def _changed_entries(inquiry: Inquiry) -> dict[Entry, Entry | None]:
    """Each entry that is new or has a new range, and what it was."""
    if inquiry.before is None:
        return {}
    old = {(each.file, each.section, each.name): each for each in inquiry.before.entries}
    pairs = ((each, old.get((each.file, each.section, each.name))) for each in inquiry.project.entries)
    return {new: was for new, was in pairs if was is None or new.spec != was.spec}


def _blamed(inquiry: Inquiry, changed: list[str]) -> list[str]:
    """Packages that the error names; first those whose entries changed."""
    project = inquiry.project
    complaint = project.UNMET.search(inquiry.red.output)
    words = (
        set(map(project.canonical, names_in(inquiry.red.output[complaint.start() :]))) if complaint else set()
    )
    named = [entry.name for entry in project.entries if entry.name in words]
    return sorted(dict.fromkeys([*_unbuilt(inquiry), *named]), key=lambda name: name not in changed)


def _unbuilt(inquiry: Inquiry) -> list[str]:
    return [inquiry.project.canonical(name) for name in inquiry.project.UNBUILT.findall(inquiry.red.output)]


@dataclass(frozen=True)
class _Demand:
    """What the manifests ask of one package."""

    inquiry: Inquiry
    name: str
    changed: dict[Entry, Entry | None]

    def study(self) -> DependencyStudy | None:
        if not self._releases:
            return None  # the index is out of reach, or the package is private
        asked, offered = order(self._asked.version), [order(each) for each in self._releases]
        is_absent = asked > offered[-1] or (self._is_exact and asked not in offered)
        return self._study_absence() if is_absent else self._study_conflict()

    @cached_property
    def _releases(self) -> list[str]:
        return self.inquiry.releases(self.name)

    @cached_property
    def _entries(self) -> list[Entry]:
        return [*self.changed, *(entry for entry in self.inquiry.project.entries if entry.name == self.name)]

    @cached_property
    def _is_exact(self) -> bool:
        return any(self.inquiry.project.is_exact(entry.spec) for entry in self._entries)

    @cached_property
    def _asked(self) -> Package:
        """A resolver has tried all of a range, down to its floor; a build only its newest release."""
        lowest = next((bound for entry in self._entries if (bound := floor(entry.spec))), None)
        took_the_newest = self.name in _unbuilt(self.inquiry) and not self._is_exact
        return Package(self.name, self._releases[-1] if took_the_newest or not lowest else lowest)

    def _study_absence(self) -> DependencyStudy | None:
        culprit = f"{self.name}=={self._asked.version}"
        summary = f"No release {self._asked.version} of {self.name} is on offer; the newest is {self._releases[-1]}."
        if self.name in self.inquiry.keep:
            return DependencyStudy(culprit=culprit, summary=summary)
        tried = (
            (title, candidate) for title, candidate in self._replacements() if candidate and candidate.cures
        )
        return next(
            (fixed_by(self.inquiry, candidate, title, summary, culprit) for title, candidate in tried), None
        )

    def _replacements(self) -> Iterator[tuple[str, Candidate | None]]:
        """What the entry said before; else the nearest release, with the same major number if there is one."""
        if restored := [replace(new, spec=old.spec) for new, old in self.changed.items() if old]:
            yield f"Restore the earlier version of {self.name}", try_entries(self.inquiry, restored)
        asked = order(self._asked.version)
        below = [each for each in self._releases if order(each) < asked]
        nearest = self._releases[max(len(below) - 1, 0) : len(below) + 1]
        for release in sorted(nearest, key=lambda each: order(each).major != asked.major):
            yield f"Ask for {self.name} {release}", try_pins(self.inquiry, [Pin(self.name, release)])

    def _study_conflict(self) -> DependencyStudy | None:
        if (works := next(self._releases_that_work(), None)) is None:
            return None
        found = search.bisect(self._asked, search.ladder(self._asked, self._releases, works), self._attempt)
        summary = f"Set-up fails with {found.release}, and {found.works} is the nearest release with which it works."
        if self.name in self.inquiry.keep:
            return kept_study(found.release, summary)
        candidate = try_pins(self.inquiry, [found.pin])
        if candidate and candidate.cures:
            return fixed_by(self.inquiry, candidate, found.pin.title, summary, found.release)
        return DependencyStudy(culprit=found.release, summary=summary)

    def _releases_that_work(self) -> Iterator[str]:
        earlier = {order(floor(old.spec) or "0") for old in self.changed.values() if old}
        yield from (each for each in self._releases if order(each) in earlier and self._attempt(each).green)
        for end in (self._releases[0], self._releases[-1]):
            if order(end) != order(self._asked.version):
                yield from search.changes(
                    search.ladder(self._asked, self._releases, end), self._attempt, _UNMET, 1
                )

    def _attempt(self, release: str) -> Outcome:
        candidate = try_pins(self.inquiry, [Pin(self.name, release, exact=True)])
        return candidate.outcome if candidate and candidate.outcome.cures else _UNMET
