"""Failures that lie in the manifests themselves: a stale lock, a missing entry, an entry that cannot be met."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from citriage.ecosystems.packages import Entry, Package
from citriage.ecosystems.releases import Pin, floor, order, stable
from citriage.experiments.dependencies import search, suspects
from citriage.experiments.dependencies.inquiry import Inquiry, kept_study
from citriage.experiments.dependencies.model import DependencyStudy
from citriage.experiments.dependencies.pinning import Candidate, proposal, try_entries, try_pins
from citriage.experiments.dependencies.trials import Outcome

MAX_SUSPECTS = 3


def study_stale_lock(inquiry: Inquiry) -> DependencyStudy | None:
    project = inquiry.project
    if not project.locks or not project.STALE.search(inquiry.red.output):
        return None
    candidate = try_entries(inquiry, [])
    if not candidate or not candidate.outcome.installs or project.STALE.search(candidate.outcome.output):
        return None
    locks = " and ".join(project.locks)
    summary = f"{locks} no longer matches the manifest. The lock's own tool brings it up to date."
    fix = proposal(inquiry, candidate, "lock", f"Refresh {locks}", summary)
    return DependencyStudy(culprit=None, summary=summary, proposals=(fix,))


def study_missing(inquiry: Inquiry) -> DependencyStudy | None:
    """A name that was only seen in an import is never installed: anyone may have published it."""
    present = {module for package in inquiry.installed for module in package.modules}
    modules = list(dict.fromkeys(inquiry.project.MISSING.findall(inquiry.red.output)))
    for module in [each for each in modules if each not in present][:MAX_SUSPECTS]:
        for entry, summary in _ways_to_supply(inquiry, module):
            if entry.name in inquiry.keep:
                return kept_study(None, summary)
            candidate = try_entries(inquiry, [entry])
            if candidate and candidate.cures:
                fix = proposal(inquiry, candidate, "pin", f"Declare {entry.name} in {entry.file}", summary)
                return DependencyStudy(culprit=None, summary=summary, proposals=(fix,))
    return None


def _ways_to_supply(inquiry: Inquiry, module: str) -> Iterator[tuple[Entry, str]]:
    project, name = inquiry.project, inquiry.project.provider(module)
    declared = {(entry.file, entry.name) for entry in project.entries}
    old = [entry for each in inquiry.earlier for entry in each.entries if entry.file in project.manifests]
    dropped = [entry for entry in dict.fromkeys(old) if (entry.file, entry.name) not in declared]
    names = (
        {name, *(each.name for each in inquiry.installed_before if module in each.modules)}
        if dropped
        else {name}
    )
    for entry in [each for each in dropped if each.name in names or module.startswith(f"{each.name}/")][:1]:
        yield entry, f"{entry.name} was dropped from {entry.file}, but {module} is still imported."
    if any(each.name == name for each in (*inquiry.installed, *project.entries)):
        return
    for pin in _versions_to_declare(inquiry, name, module):
        if new := project.declare(pin):
            yield new, f"{module} is imported, but no manifest asks for {pin.name}."


def _versions_to_declare(inquiry: Inquiry, name: str, module: str) -> Iterator[Pin]:
    """The version that a green run had, brought in by another package; else a well-known package's newest."""
    green = (*inquiry.logged, *inquiry.installed_before)
    if once := next((each for each in green if each.name == name or module in each.modules), None):
        yield Pin(once.name, once.version)
        yield Pin(once.name, once.version, exact=True)
    elif inquiry.project.is_well_known(name):
        yield from (Pin(name, newest) for newest in _releases(inquiry, name)[-1:])


def _releases(inquiry: Inquiry, name: str) -> list[str]:
    with inquiry.lab.tree(inquiry.project.commit) as tree:
        return stable(inquiry.project.releases(tree, name, inquiry.installed))


def study_setup(inquiry: Inquiry) -> DependencyStudy | None:
    """Set-up fails: a version that does not exist, a conflict, or a release that does not build."""
    if inquiry.project.OUR_LACK.search(inquiry.red.output) and not _changed_entries(inquiry):
        return None
    studies = (_study_entry(inquiry, name) for name in _blamed(inquiry)[:MAX_SUSPECTS])
    return next((study for study in studies if study), None)


def _changed_entries(inquiry: Inquiry) -> dict[Entry, Entry]:
    """Each entry whose range changed, and what it was."""
    old = {
        (each.file, each.section, each.name): each
        for each in (inquiry.before.entries if inquiry.before else ())
    }
    pairs = ((each, old.get((each.file, each.section, each.name), each)) for each in inquiry.project.entries)
    return {new: was for new, was in pairs if new.spec != was.spec}


def _blamed(inquiry: Inquiry) -> list[str]:
    """Packages that the error names. Those whose entries changed come first, and kept ones last."""
    project, output = inquiry.project, inquiry.red.output
    changed = [entry.name for entry in _changed_entries(inquiry)]
    words = {project.canonical(word) for word in suspects.names_in(project.complaint(output))}
    unbuilt = [project.canonical(name) for name in project.UNBUILT.findall(output)]
    named = [name for name in (*changed, *(entry.name for entry in project.entries)) if name in words]
    return list(dict.fromkeys([*(name for name in named if name in changed), *unbuilt, *named]))


def _study_entry(inquiry: Inquiry, name: str) -> DependencyStudy | None:
    releases = _releases(inquiry, name)
    if not releases:
        return None  # the index is out of reach, or the package is private
    entries = [entry for entry in inquiry.project.entries if entry.name == name]
    changed = {new: was for new, was in _changed_entries(inquiry).items() if new.name == name}
    lowest = next((bound for entry in (*changed, *entries) if (bound := floor(entry.spec))), None)
    is_unbuilt = name in map(inquiry.project.canonical, inquiry.project.UNBUILT.findall(inquiry.red.output))
    is_exact = any(inquiry.project.is_exact(entry.spec) for entry in entries)
    asked = lowest if lowest and (is_exact or not is_unbuilt) else releases[-1]
    package = Package(name, asked)
    if order(asked) > order(releases[-1]) or (is_exact and order(asked) not in map(order, releases)):
        return _study_absent(inquiry, package, releases, changed)
    was = next((bound for entry in changed.values() if (bound := floor(entry.spec))), None)
    return _study_conflict(inquiry, package, releases, was)


def _study_absent(
    inquiry: Inquiry, package: Package, releases: Sequence[str], changed: dict[Entry, Entry]
) -> DependencyStudy | None:
    culprit, summary = (
        f"{package.name}=={package.version}",
        f"No release {package.version} of {package.name} is on offer.",
    )
    if package.name in inquiry.keep:
        return DependencyStudy(culprit=culprit, summary=f"{summary} The newest is {releases[-1]}.")
    for title, candidate in _replacements(inquiry, package, releases, changed):
        if candidate and candidate.cures:
            fix = proposal(inquiry, candidate, "pin", title, summary)
            return DependencyStudy(culprit=culprit, summary=summary, proposals=(fix,))
    return None


def _replacements(
    inquiry: Inquiry, package: Package, releases: Sequence[str], changed: dict[Entry, Entry]
) -> Iterator[tuple[str, Candidate | None]]:
    """What the entry said before; else the nearest release, with the same major number if there is one."""
    if changed:
        entries = [replace(new, spec=was.spec) for new, was in changed.items()]
        yield f"Restore the earlier version of {package.name}", try_entries(inquiry, entries)
    asked = order(package.version)
    near = [each for each in releases if order(each) < asked][-1:] + [
        each for each in releases if order(each) > asked
    ][:1]
    for release in sorted(near, key=lambda each: order(each).major != asked.major):
        yield f"Ask for {package.name} {release}", try_pins(inquiry, [Pin(package.name, release)])


def _study_conflict(
    inquiry: Inquiry, package: Package, releases: Sequence[str], was: str | None
) -> DependencyStudy | None:
    tried: dict[str, Outcome] = {}

    def attempt(release: str) -> Outcome:
        if release not in tried:
            candidate = try_pins(inquiry, [Pin(package.name, release, exact=True)])
            tried[release] = Outcome(True, green=bool(candidate and candidate.outcome.cures), errors=_UNMET)
        return tried[release]

    red = Outcome(True, errors=_UNMET)
    works = [was] if was and was != package.version and attempt(was).green else []
    for end in (releases[0], releases[-1]):
        if not works and order(end) != order(package.version):
            works = search.changes(search.ladder(package, releases, end), attempt, red, limit=1)
    if not works:
        return None
    found = search.bisect(package, search.ladder(package, releases, works[0]), attempt)
    direction = "oldest" if found.needs_newer else "newest"
    summary = (
        f"Set-up fails with {found.release}. {found.works} is the {direction} release with which it works."
    )
    if package.name in inquiry.keep:
        return kept_study(found.release, summary)
    candidate = try_pins(inquiry, [found.pin])
    fixes = (
        [proposal(inquiry, candidate, "pin", f"Hold {found.pin}", summary)]
        if candidate and candidate.cures
        else []
    )
    return DependencyStudy(culprit=found.release, summary=summary, proposals=tuple(fixes))


_UNMET = frozenset({"set-up fails"})
