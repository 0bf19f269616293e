"""Failures that lie in the manifests themselves: a stale lock, or a missing entry."""

from collections.abc import Iterator

from citriage.ecosystems.packages import Entry
from citriage.ecosystems.releases import Pin, floor, order
from citriage.experiments.dependencies.inquiry import Inquiry, kept_study
from citriage.experiments.dependencies.model import DependencyStudy
from citriage.experiments.dependencies.pinning import fixed_by, try_entries

MAX_SUSPECTS = 3


def study_stale_lock(inquiry: Inquiry) -> DependencyStudy | None:
    project = inquiry.project
    is_reported = bool(project.STALE.search(inquiry.red.output))
    candidate = try_entries(inquiry, []) if project.locks and (is_reported or _is_behind(inquiry)) else None
    if candidate is None:
        return None
    # A tool's complaint may have hidden other failures, which are then causes of their own.
    is_satisfied = is_reported and not project.STALE.search(candidate.outcome.output)
    if not (is_satisfied or candidate.outcome.cures):
        return None
    locks = " and ".join(project.locks)
    summary = f"{locks} no longer matches the manifest."
    return fixed_by(inquiry, candidate, f"Refresh {locks}", summary, method="lock")


def _is_behind(inquiry: Inquiry) -> bool:
    """Whether an install that trusts the lock unseen gave less than the manifests ask for."""
    project = inquiry.project
    newest = {
        each.name: order(each.version)
        for each in sorted(inquiry.installed, key=lambda each: order(each.version))
    }
    missing = set(map(project.provider, project.MISSING.findall(inquiry.red.output)))
    return any(
        order(floor(entry.spec) or "0") > newest[entry.name]
        if entry.name in newest
        else entry.name in missing
        for entry in project.entries
    )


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
                return fixed_by(inquiry, candidate, f"Declare {entry.name} in {entry.file}", summary)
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
        yield from (Pin(name, newest) for newest in inquiry.releases(name)[-1:])
