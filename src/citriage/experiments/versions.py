"""Asks, by experiment, whether a dependency explains a failure."""

from collections.abc import Collection

from citriage.checks.model import Target
from citriage.ecosystems.projects import find_projects
from citriage.experiments.dependencies.drift import study_drift
from citriage.experiments.dependencies.inquiry import Inquiry
from citriage.experiments.dependencies.locks import study_stale_lock
from citriage.experiments.dependencies.missing import study_missing
from citriage.experiments.dependencies.model import DependencyStudy
from citriage.experiments.dependencies.outcomes import observe
from citriage.experiments.dependencies.setups import study_unmet
from citriage.triage.cause import Cause
from citriage.workspace.lab import Lab

__all__ = ["DependencyStudy", "study_dependencies"]


def study_dependencies(
    lab: Lab,
    commit: str,
    cause: Cause,
    *,
    last_green: str | None,
    passing_log: str | None,
    keep: Collection[str] = (),
    timeout: float | None = None,
) -> DependencyStudy | None:
    """None where no dependency explains the cause. `keep` names packages whose bump must not be undone."""
    targets = cause.targets or [Target(check=step.name) for step in lab.recipe.checks]
    projects = find_projects(lab.repository, commit, lab.recipe, [target.check for target in targets])
    if not projects:
        return None
    with lab.tree(commit) as tree:
        red = observe(tree, lab.recipe, targets, timeout)
        if red.green:
            return None
        inventories = [project.installed(tree) for project in projects]
    for project, installed in zip(projects, inventories, strict=True):
        kept = frozenset(map(project.canonical, keep))
        classed = cause.category == "dependency"
        inquiry = Inquiry(
            lab, project, targets, red, installed, classed, last_green, passing_log, kept, timeout
        )
        if study := _study(inquiry):
            return study
    return None


def _study(inquiry: Inquiry) -> DependencyStudy | None:
    if study := study_stale_lock(inquiry) or study_missing(inquiry):
        return study
    if inquiry.red.installs:
        return study_drift(inquiry)
    if inquiry.project.UNMET.search(inquiry.red.output) or not inquiry.installed:
        return study_unmet(inquiry)
    return None if inquiry.lacks_a_toolchain else study_drift(inquiry) or study_unmet(inquiry)
