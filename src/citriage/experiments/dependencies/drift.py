"""Finds the release that broke a project which still installs."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from citriage.ecosystems.packages import Package, closure
from citriage.ecosystems.releases import Pin, floor, order
from citriage.experiments.dependencies import search, suspects
from citriage.experiments.dependencies.inquiry import Inquiry, kept_study
from citriage.experiments.dependencies.model import DependencyStudy
from citriage.experiments.dependencies.pinning import proposal, try_pins
from citriage.experiments.dependencies.search import Break
from citriage.experiments.dependencies.trials import Outcome, Trials, Versions, differences
from citriage.experiments.searching import shrink

TRIALS_WITH_EVIDENCE = 60
TRIALS_ON_A_HUNCH = 12
"""Once this many trials have cured nothing, no further package is searched."""
FIRST_SUSPECTS = 3
BREAKS_IN_ONE_PACKAGE = 3


def study_drift(inquiry: Inquiry) -> DependencyStudy | None:
    with Trials(inquiry.lab, inquiry.project, inquiry.targets, inquiry.installed) as trials:
        hunt = _Hunt(inquiry, trials)
        cure = hunt.cure()
        breaks = hunt.narrow(cure) if cure else []
    return _conclude(inquiry, breaks, hunt.record) if breaks else None


class _Hunt:
    def __init__(self, inquiry: Inquiry, trials: Trials):
        self.inquiry, self.trials, self.project = inquiry, trials, inquiry.project
        self.pointed = suspects.pointed_at(self.project, inquiry.installed, inquiry.red.output)
        self.tools = suspects.tools(self.project, inquiry.installed)

    def cure(self) -> Versions | None:
        """The fewest packages to change, and a version of each with which the failure ends."""
        inquiry = self.inquiry
        if suspects.is_between_packages(self.project, inquiry.installed, inquiry.red.output):
            return self._from_record() or self._from_suspects()
        if self._code_broke_later():
            return None
        return self._from_record() or (None if self._record_is_whole else self._from_suspects())

    def _code_broke_later(self) -> bool:
        """Whether today's packages pass on an earlier commit. Then an old one would only hide a bug."""
        settled = next(iter(self.inquiry.manifest_changes), self.inquiry.last_green)
        return settled not in (None, self.project.commit) and self.inquiry.is_green_today(str(settled))

    @cached_property
    def _record_is_whole(self) -> bool:
        """The earlier manifests still give a green run, so all that matters differs from them."""
        before = self.inquiry.before
        return bool(before and self.inquiry.last_green and self.inquiry.is_green_today(before.commit))

    @cached_property
    def record(self) -> Versions:
        """What differs from the green run. CI's own log outranks what the old manifests give today."""
        inquiry = self.inquiry
        logged = {each.name for each in inquiry.logged}
        green = [*inquiry.logged, *(each for each in inquiry.installed_before if each.name not in logged)]
        changed = differences(inquiry.installed, green)
        return {each: changed[each] for each in [*self._ranked(widely=True), *changed] if each in changed}

    def _from_record(self) -> Versions | None:
        record = self.record
        for package in list(record)[:FIRST_SUSPECTS]:
            if self.trials.attempt({package: record[package]}).cures:
                return self._least({package: record[package]})
        return self._least(record) if record and self.trials.attempt(record).cures else None

    def _least(self, cure: Versions) -> Versions:
        """Blames a package that the cure dragged along, if that alone cures too."""
        kept = shrink(list(cure), lambda some: self.trials.attempt({each: cure[each] for each in some}).cures)
        cure = {each: cure[each] for each in kept}
        dragged = [item for item in self.trials.attempt(cure).moved.items() if item[0] not in cure]
        alone = ({package: version} for package, version in dragged[: 2 * FIRST_SUSPECTS])
        return next((each for each in alone if self.trials.attempt(each).cures), cure)

    def _ranked(self, *, widely: bool) -> list[Package]:
        inquiry = self.inquiry
        near = [*self.pointed, *suspects.imported(self.project, inquiry.installed, inquiry.red.output)]
        near = [each for each in near if each.name not in self.tools]
        near += [each for each in suspects.around(near, inquiry.installed) if each.name not in self.tools]
        if widely:
            used = suspects.names_in(self.project.commands_of(inquiry.targets))
            direct = {entry.name for entry in self.project.entries}
            near += [*self.pointed, *(each for each in inquiry.installed if each.name in used)]
            near += [each for each in inquiry.installed if each.name in direct]
            near += suspects.around(near, inquiry.installed)
        return list(dict.fromkeys(near))

    def _from_suspects(self) -> Versions | None:
        inquiry = self.inquiry
        # With no sign of drift, an older linter or runner would only overlook a real fault.
        evidence = inquiry.classed_as_dependency or inquiry.last_green is not None
        budget = len(self.trials) + (TRIALS_WITH_EVIDENCE if evidence else TRIALS_ON_A_HUNCH)
        partial = None
        for cure in self._cures(self._ranked(widely=evidence), budget, deeply=evidence):
            if self.trials.attempt(cure).green:
                return self._least(cure)
            partial, budget = partial or cure, 0
        return partial and self._least(partial)

    def _cures(self, ranked: Sequence[Package], budget: int, *, deeply: bool) -> Iterator[Versions]:
        """Older releases of each suspect; then pairs; then newer releases of those that the error names."""
        red, limit = self.inquiry.red, BREAKS_IN_ONE_PACKAGE if deeply else 1
        for package in (
            each for each in ranked if each not in self.inquiry.logged and len(self.trials) < budget
        ):
            steps = self._walk(package, self._older(package), {}, red, limit)
            if not any(self.trials.attempt(each).cures for each in steps) and deeply:
                steps = self._with_a_second(steps[0]) if steps else []
                steps += (
                    self._walk(package, self._newer(package), {}, red, 1) if package in self.pointed else []
                )
            cures = [each for each in steps if self.trials.attempt(each).cures]
            yield from cures
            if cures:
                return

    def _with_a_second(self, first: Versions) -> list[Versions]:
        """Where a swap changed the failure, holds it and searches a package that the new failure points at."""
        outcome = self.trials.attempt(first)
        pointed = suspects.pointed_at(self.project, self.inquiry.installed, outcome.output)
        for second in [each for each in pointed if each not in first and each.name not in self.tools][:2]:
            steps = self._walk(second, self._older(second), first, outcome, 1)
            if cures := [each for each in steps if self.trials.attempt(each).cures]:
                return cures
        return []

    def _walk(
        self, package: Package, rungs: list[str], held: Versions, red: Outcome, limit: int
    ) -> list[Versions]:
        found = search.changes(rungs, lambda each: self.trials.attempt({**held, package: each}), red, limit)
        return [{**held, package: release} for release in found]

    def _older(self, package: Package) -> list[str]:
        """Never below what the manifests ask for: the project has said that it needs that much."""
        entries = self.project.governing(
            Pin(package.name, "", replaces=package.version), self.inquiry.installed
        )
        lowest = max((order(floor(entry.spec) or "0") for entry in entries), default=order("0"))
        if package in self._misfits:
            lowest = order("0")
        if lowest >= order(package.version):
            return [package.version]
        releases = self.trials.releases(package.name)
        return [
            *(each for each in releases if lowest <= order(each) < order(package.version)),
            package.version,
        ]

    @cached_property
    def _misfits(self) -> list[Package]:
        """Packages that fail whatever the project's code does with them, so its range cannot be right."""
        installed, output = self.inquiry.installed, self.inquiry.red.output
        if self.project.UNLOADABLE.search(output) or suspects.is_between_packages(
            self.project, installed, output
        ):
            return self.pointed
        return []

    def _newer(self, package: Package) -> list[str]:
        newer = (each for each in self.trials.releases(package.name) if order(each) > order(package.version))
        return [*reversed(list(newer)), package.version]

    def narrow(self, cure: Versions) -> list[Break]:
        """Brings each package as near to its installed version as it can go, while the others are held."""
        held, breaks = dict(cure), []
        for package in cure:
            rungs = search.ladder(package, self.trials.releases(package.name), held[package])
            breaks.append(self._bisect(package, rungs, held))
            held[package] = breaks[-1].works
        # A test that fails only now and then would otherwise blame whichever release it passed on.
        return [] if self.trials.attempt({each: each.version for each in cure}).green else breaks

    def _bisect(self, package: Package, rungs: list[str], held: Versions) -> Break:
        return search.bisect(package, rungs, lambda release: self.trials.attempt({**held, package: release}))


def _conclude(inquiry: Inquiry, breaks: Sequence[Break], record: Versions) -> DependencyStudy:
    culprit, summary = breaks[0].release, " ".join(_describe(inquiry, each) for each in breaks)
    if any(each.package.name in inquiry.keep for each in breaks):
        return kept_study(culprit, summary)
    for pins in _ways_to_pin(inquiry, breaks, record):
        if any(pin.name in inquiry.keep for pin in pins):
            return kept_study(culprit, summary)
        candidate = try_pins(inquiry, pins)
        if candidate and candidate.undoes_kept:
            return kept_study(culprit, summary)
        if candidate and candidate.cures:
            title = "Hold " + " and ".join(map(str, pins))
            fix = proposal(inquiry, candidate, "pin", title, summary)
            return DependencyStudy(culprit=culprit, summary=summary, proposals=(fix,))
    ending = "No pin in the project's manifests both resolved and cured the failure."
    return DependencyStudy(culprit=culprit, summary=f"{summary} {ending}")


def _ways_to_pin(inquiry: Inquiry, breaks: Sequence[Break], record: Versions) -> Iterator[list[Pin]]:
    """Alone; then with the dependents that moved too, since those may insist on the new release."""
    pins = [each.pin for each in breaks]
    yield pins
    names = {pin.name for pin in pins}
    dependents = [
        each for each in record if each.name not in names and names & closure([each.name], inquiry.installed)
    ]
    if dependents:
        yield [
            *pins,
            *(Pin(each.name, record[each], exact=True, replaces=each.version) for each in dependents),
        ]


def _describe(inquiry: Inquiry, found: Break) -> str:
    name, installed = found.package.name, found.package.version
    if found.needs_newer:
        return f"{name} {installed} is installed, and {found.works} is the first later release that works."
    dependents = sorted({each.name for each in inquiry.installed if name in each.requires})
    is_direct = any(entry.name == name for entry in inquiry.project.entries)
    through = f", through {', '.join(dependents[:3])}" if dependents and not is_direct else ""
    untested = f" Between them, {', '.join(found.untested)} would not install." if found.untested else ""
    return (
        f"{name} {found.breaks} is the first release that breaks, and {found.works} works "
        f"({installed} is installed{through}).{untested}"
    )
