"""Asks, by experiment, whether a dependency explains a failure."""

from collections.abc import Collection

from citriage.checks.model import Target
from citriage.ecosystems.projects import find_projects
from citriage.experiments.dependencies.drift import study_drift
from citriage.experiments.dependencies.inquiry import Inquiry
from citriage.experiments.dependencies.manifests import study_missing, study_setup, study_stale_lock
from citriage.experiments.dependencies.model import DependencyStudy
from citriage.experiments.dependencies.trials import observe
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
) -> DependencyStudy | None:
    """None where no dependency explains the cause. `keep` names packages whose bump must not be undone."""
    targets = cause.targets or [Target(check=step.name) for step in lab.recipe.checks]
    projects = find_projects(lab.repository, commit, lab.recipe, [target.check for target in targets])
    if not projects:
        return None
    with lab.tree(commit) as tree:
        red = observe(tree, lab.recipe, targets)
        if red.green:
            return None
        inventories = [project.installed(tree) if red.installs else [] for project in projects]
    for project, installed in zip(projects, inventories, strict=True):
        kept = frozenset(map(project.canonical, keep))
        classed = cause.category == "dependency"
        inquiry = Inquiry(lab, project, targets, red, installed, classed, last_green, passing_log, kept)
        steps = (study_missing, study_drift) if red.installs else (study_setup,)
        if study := next(filter(None, (step(inquiry) for step in (study_stale_lock, *steps))), None):
            return study
    return None
