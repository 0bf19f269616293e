"""Runs the failing tests against other versions of packages."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from citriage.ecosystems.packages import Package, Project
from citriage.ecosystems.releases import Pin
from citriage.experiments.dependencies.inquiry import Inquiry
from citriage.experiments.dependencies.outcomes import Outcome, Versions, differences, observe
from citriage.experiments.dependencies.pinning import try_pins
from citriage.recipe.model import Recipe
from citriage.workspace.lab import Tree


class Trials(ExitStack):
    """Swaps packages inside one tree. No trial runs twice, and none inherits another package's swap."""

    def __init__(self, inquiry: Inquiry):
        super().__init__()
        self._inquiry = inquiry
        self._outcomes: dict[frozenset[tuple[Package, str]], Outcome] = {}
        self._tree: Tree | None = None
        self._swapped: set[Package] = set()

    def __len__(self) -> int:
        return len(self._outcomes)

    def attempt(self, versions: Versions) -> Outcome:
        key = frozenset(versions.items())
        if key not in self._outcomes:
            pins = [each.pin(version, exact=True) for each, version in versions.items()]
            is_swappable = self._inquiry.red.installs
            self._outcomes[key] = (
                self._swap(self._tree_for(set(versions)), pins) if is_swappable else self._set_up(pins)
            )
        return self._outcomes[key]

    def _swap(self, tree: Tree, pins: Sequence[Pin]) -> Outcome:
        project, installed = self._inquiry.project, self._inquiry.installed
        if not project.swap(tree, pins, installed):
            return Outcome(installs=False)
        outcome = observe(tree, _keeping_swaps(project), self._inquiry.targets, self._inquiry.timeout)
        return (
            replace(outcome, moved=differences(installed, project.installed(tree)))
            if outcome.cures
            else outcome
        )

    def _set_up(self, pins: Sequence[Pin]) -> Outcome:
        """Where set-up goes on to build the project, and fails at that, only a whole set-up tells."""
        candidate = try_pins(self._inquiry, pins)
        if candidate is None or self._inquiry.project.UNMET.search(candidate.outcome.output):
            return Outcome(installs=False)
        return replace(candidate.outcome, installs=True)

    def _tree_for(self, packages: set[Package]) -> Tree:
        if self._tree is None or not self._swapped <= packages:
            self.close()
            self._tree = self.enter_context(self._inquiry.lab.tree(self._inquiry.project.commit))
        self._swapped = packages
        return self._tree


def _keeping_swaps(project: Project) -> Recipe:
    checks = [
        step.model_copy(update={"env": {**step.env, **project.KEEP_SWAPS}}) for step in project.recipe.checks
    ]
    return project.recipe.model_copy(update={"checks": tuple(checks)})
