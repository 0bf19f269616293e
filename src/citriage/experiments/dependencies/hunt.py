"""Searches for the fewest packages whose other versions end a failure."""

import time
from collections.abc import Iterable
from functools import cached_property

from citriage.ecosystems.packages import Package
from citriage.ecosystems.releases import floor, order
from citriage.experiments.dependencies import search, suspects
from citriage.experiments.dependencies.inquiry import Inquiry
from citriage.experiments.dependencies.outcomes import Outcome, Versions
from citriage.experiments.dependencies.past import code_is_newly_broken, green_versions
from citriage.experiments.dependencies.search import Break
from citriage.experiments.dependencies.trials import Trials
from citriage.experiments.searching import shrink

TRIALS_WITH_EVIDENCE = 60
TRIALS_ON_A_HUNCH = 12
SEARCH_SECONDS = 900
"""Once so many trials, or seconds, have cured nothing, no further package is searched."""
TRIED_ALONE = 4
BREAKS_IN_ONE_PACKAGE = 3


class Hunt:
    def __init__(self, inquiry: Inquiry, trials: Trials):
        self._inquiry, self._trials = inquiry, trials
        self._scene = suspects.Scene(inquiry.project, inquiry.installed, inquiry.red.output)
        # With no sign of drift, an older linter or runner would only overlook a real fault.
        self._has_evidence = inquiry.classed_as_dependency or inquiry.last_green is not None

    def breaks(self) -> list[Break]:
        cure = self._from_record() or self._from_suspects()
        return self._narrow(self._least(cure)) if cure else []

    @cached_property
    def record(self) -> Versions:
        """The green run's version of each package that has changed since, likeliest first."""
        changed = green_versions(self._inquiry, self._scene.is_between_packages)
        ranked = [*self._scene.widely(self._inquiry.targets), *changed] if changed else []
        return {each: changed[each] for each in sorted(changed, key=ranked.index)}

    def _first_cure(self, choices: Iterable[Versions]) -> Versions | None:
        return next((each for each in choices if each and self._trials.attempt(each).cures), None)

    def _from_record(self) -> Versions | None:
        return self._first_cure([*_each_alone(self.record), self.record])

    def _from_suspects(self) -> Versions | None:
        inquiry, scene = self._inquiry, self._scene
        ranked = scene.widely(inquiry.targets) if self._has_evidence else scene.near
        ranked = [each for each in ranked if each not in inquiry.logged]
        if not ranked or (not scene.is_between_packages and code_is_newly_broken(inquiry)):
            return None
        budget = len(self._trials) + (TRIALS_WITH_EVIDENCE if self._has_evidence else TRIALS_ON_A_HUNCH)
        deadline = time.monotonic() + SEARCH_SECONDS
        cures = (
            self._search(each)
            for each in ranked
            if len(self._trials) < budget and time.monotonic() < deadline
        )
        return next(filter(None, cures), None)

    def _search(self, package: Package) -> Versions | None:
        """Older releases; then those together with a second package's; then newer ones."""
        red, is_pointed_at = self._inquiry.red, package in self._scene.pointed
        limit = BREAKS_IN_ONE_PACKAGE if is_pointed_at or self._has_evidence else 1
        steps = self._walk(package, self._older(package), {}, red, limit)
        whole = [each for each in steps if self._trials.attempt(each).green]
        cure = self._first_cure([*whole, *steps])
        if cure or not is_pointed_at:
            return cure
        pair = self._with_a_second(steps[0]) if steps else None
        return pair or self._first_cure(self._walk(package, self._newer(package), {}, red, 1))

    def _with_a_second(self, first: Versions) -> Versions | None:
        """Holds a swap that changed the failure, and searches what the new failure points at."""
        outcome = self._trials.attempt(first)
        scene = suspects.Scene(self._inquiry.project, self._inquiry.installed, outcome.output)
        seconds = [each for each in scene.pointed if each not in first and each.name not in scene.tools]
        walks = (self._walk(second, self._older(second), first, outcome, 1) for second in seconds[:2])
        return self._first_cure(step for walk in walks for step in walk)

    def _walk(
        self, package: Package, rungs: list[str], held: Versions, red: Outcome, limit: int
    ) -> list[Versions]:
        found = search.changes(rungs, self._attempts(package, held), red, limit)
        return [{**held, package: release} for release in found]

    def _attempts(self, package: Package, held: Versions) -> search.Attempt:
        return lambda release: self._trials.attempt({**held, package: release})

    def _older(self, package: Package) -> list[str]:
        lowest, installed = order(self._floor(package)), order(package.version)
        releases = self._inquiry.releases(package.name) if lowest < installed else []
        return [*(each for each in releases if lowest <= order(each) < installed), package.version]

    def _floor(self, package: Package) -> str:
        """What the project says it needs, unless the package fails whatever the project does with it."""
        if package in self._scene.misfits:
            return "0"
        entries = self._inquiry.project.governing(package.pin(package.version), self._inquiry.installed)
        return max((floor(entry.spec) or "0" for entry in entries), key=order, default="0")

    def _newer(self, package: Package) -> list[str]:
        newest_first = reversed(self._inquiry.releases(package.name))
        return [*(each for each in newest_first if order(each) > order(package.version)), package.version]

    def _least(self, cure: Versions) -> Versions:
        """Drops what is not needed, and blames a package that was dragged along if it alone cures too."""
        needed = shrink(list(cure.items()), lambda some: self._trials.attempt(dict(some)).cures)
        moved = self._trials.attempt(dict(needed)).moved
        dragged = {package: version for package, version in moved.items() if package not in dict(needed)}
        return self._first_cure(_each_alone(dragged)) or dict(needed)

    def _narrow(self, cure: Versions) -> list[Break]:
        """Brings each package as near to its installed version as it can go, while the others are held."""
        held, breaks = dict(cure), []
        for package in cure:
            rungs = search.ladder(package, self._inquiry.releases(package.name), held[package])
            breaks.append(search.bisect(package, rungs, self._attempts(package, held)))
            held[package] = breaks[-1].works
        # If no trial has failed yet, it may be the mere reinstalling that cures.
        is_unseen = all(each.breaks == each.package.version for each in breaks)
        return (
            [] if is_unseen and self._trials.attempt({each: each.version for each in cure}).green else breaks
        )


def _each_alone(versions: Versions) -> list[Versions]:
    return [{package: versions[package]} for package in list(versions)[:TRIED_ALONE]]
