"""Refreshes a lock that no longer matches its manifest."""

from citriage.ecosystems.releases import floor, order
from citriage.experiments.dependencies.inquiry import Inquiry
from citriage.experiments.dependencies.model import DependencyStudy
from citriage.experiments.dependencies.pinning import fixed_by, try_entries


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
