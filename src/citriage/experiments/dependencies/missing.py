"""Declares a package that is imported but not installed.

A name that was only seen in an import is never installed: anyone may have published it.
"""

import posixpath
from collections.abc import Iterator
from dataclasses import replace

from citriage.ecosystems.packages import Entry, Package
from citriage.ecosystems.releases import Pin
from citriage.experiments.dependencies import search
from citriage.experiments.dependencies.inquiry import Inquiry, kept_study
from citriage.experiments.dependencies.model import DependencyStudy
from citriage.experiments.dependencies.outcomes import Outcome
from citriage.experiments.dependencies.pinning import fixed_by, try_entries

MAX_MODULES = 3


def study_missing(inquiry: Inquiry) -> DependencyStudy | None:
    modules = list(dict.fromkeys(inquiry.project.MISSING.findall(inquiry.red.output)))
    ways = (way for module in modules[:MAX_MODULES] for way in _ways_to_supply(inquiry, module))
    for entry, summary in ways:
        if entry.name in inquiry.keep:
            return kept_study(None, summary)
        candidate = try_entries(inquiry, [entry])
        if candidate and candidate.cures:
            return fixed_by(inquiry, candidate, f"Declare {entry.name} in {entry.file}", summary)
    return None


def _ways_to_supply(inquiry: Inquiry, module: str) -> Iterator[tuple[Entry, str]]:
    if entry := _dropped(inquiry, module):
        yield entry, f"{entry.name} was dropped from {entry.file}, but {module} is still imported."
    for pin in _versions(inquiry, module):
        if entry := _declaration(inquiry, pin):
            yield entry, f"{module} is imported, but no manifest asks for {pin.name}."


def _dropped(inquiry: Inquiry, module: str) -> Entry | None:
    project = inquiry.project
    declared = {(entry.file, entry.name) for entry in project.entries}
    old = (entry for each in inquiry.earlier for entry in each.entries if entry.file in project.manifests)
    dropped = [entry for entry in old if (entry.file, entry.name) not in declared]
    if not dropped:
        return None
    names = {
        project.provider(module),
        *(each.name for each in inquiry.installed_before if module in each.modules),
    }
    return next((each for each in dropped if each.name in names or module.startswith(f"{each.name}/")), None)


def _versions(inquiry: Inquiry, module: str) -> Iterator[Pin]:
    """That which another package brings or once brought in; else a well-known package's newest that works."""
    project, name = inquiry.project, inquiry.project.provider(module)
    if any(entry.name == name for entry in project.entries):
        return
    seen = [*inquiry.installed, *inquiry.logged, *inquiry.installed_before]
    if once := next((each for each in seen if each.name == name or module in each.modules), None):
        yield Pin(once.name, once.version)
        yield from [] if once in inquiry.installed else [Pin(once.name, once.version, exact=True)]
    elif project.is_well_known(name) and (releases := inquiry.releases(name)):
        yield Pin(name, releases[-1])
        yield from _older(inquiry, Package(name, releases[-1]), releases)


def _older(inquiry: Inquiry, newest: Package, releases: list[str]) -> Iterator[Pin]:
    def attempt(release: str) -> Outcome:
        entry = _declaration(inquiry, Pin(newest.name, release, exact=True))
        candidate = try_entries(inquiry, [entry]) if entry else None
        return candidate.outcome if candidate else Outcome(installs=False)

    for release in search.changes(releases, attempt, attempt(newest.version), limit=1):
        yield Pin(newest.name, release, below=releases[releases.index(release) + 1])


def _declaration(inquiry: Inquiry, pin: Pin) -> Entry | None:
    """In a workspace, it belongs to the member that failed."""
    entry = inquiry.project.declare(pin)
    if entry is None:
        return None
    alike = (
        file for file in inquiry.project.manifests if file.endswith(f"/{posixpath.basename(entry.file)}")
    )
    failed = [file for file in alike if f"{posixpath.dirname(file)}/" in inquiry.red.output]
    return replace(entry, file=max(failed, key=len, default=entry.file))
