"""Runs the failing tests against other versions of packages."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from citriage.checks.causes import find_causes
from citriage.checks.model import SETUP, CheckRun, Target
from citriage.checks.running import run_targets
from citriage.ecosystems.packages import Package, Project
from citriage.ecosystems.releases import Pin, order, stable
from citriage.logs.cleaning import clean
from citriage.recipe.model import Recipe
from citriage.workspace.lab import Lab, Tree

Versions = Mapping[Package, str]
"""For each installed package, the version to have in its place."""


@dataclass(frozen=True)
class Outcome:
    installs: bool
    green: bool = False
    advances: bool = False
    """The tests in question no longer fail, but others that they hid do."""
    lacks_the_tests: bool = False
    errors: frozenset[str] = frozenset()
    """The fingerprints of its failures."""
    output: str = ""
    moved: Versions = field(default_factory=dict)
    """On a cure, all that then differed from the red run, with what the swap dragged along."""

    @property
    def cures(self) -> bool:
        return self.green or self.advances


def observe(tree: Tree, recipe: Recipe, targets: Sequence[Target]) -> Outcome:
    if tree.setup_failure:
        return Outcome(installs=False, output=plain(tree.setup_failure.output))
    if all(target.check == SETUP for target in targets):
        return Outcome(installs=True, green=True)
    run = run_targets(tree, recipe, targets)
    messages = [case.message for result in run.red for case in (result.tests or {}).values() if case.message]
    output = "\n".join([*messages, *(result.output for result in run.red)])
    errors = frozenset(cause.fingerprint for cause in find_causes(run))
    state = run.state(targets)
    return Outcome(True, state == "green", _advances(run, targets), state == "unknown", errors, plain(output))


def plain(log: str) -> str:
    return clean(log.encode(errors="replace")).decode(errors="replace")


def _advances(run: CheckRun, targets: Sequence[Target]) -> bool:
    named = {test for target in targets for test in target.tests}
    cases = {name: case for result in run.results for name, case in (result.tests or {}).items()}
    failed = [name for name, case in cases.items() if case.outcome == "failed"]
    still_fail = any(name in named or cases[name].group for name in failed)
    return bool(named and failed) and not still_fail and any(case.passes for case in cases.values())


def differences(red: Sequence[Package], other: Sequence[Package]) -> dict[Package, str]:
    """The packages that `other` has in another version. Of several copies, the nearest is taken."""
    gone: dict[str, list[str]] = {}
    for package in set(other) - set(red):
        gone.setdefault(package.name, []).append(package.version)
    new = (package for package in red if package.name in gone and package not in set(other))
    return {package: _nearest(package.version, gone[package.name]) for package in new}


def _nearest(version: str, others: Sequence[str]) -> str:
    older = [each for each in others if order(each) < order(version)]
    return max(older, key=order) if older else min(others, key=order)


class Trials(ExitStack):
    """Swaps packages inside one tree. No trial runs twice, and none inherits another package's swap."""

    def __init__(self, lab: Lab, project: Project, targets: Sequence[Target], installed: Sequence[Package]):
        super().__init__()
        self._lab, self._project, self._targets, self._installed = lab, project, targets, installed
        self._recipe = _keeping_swaps(project)
        self._outcomes: dict[frozenset[tuple[Package, str]], Outcome] = {}
        self._releases: dict[str, list[str]] = {}
        self._tree: Tree | None = None
        self._swapped: set[Package] = set()

    def __len__(self) -> int:
        return len(self._outcomes)

    def releases(self, name: str) -> list[str]:
        if name not in self._releases:
            tree = self._tree or self._tree_for(set())
            self._releases[name] = stable(self._project.releases(tree, name, self._installed))
        return self._releases[name]

    def attempt(self, versions: Versions) -> Outcome:
        key = frozenset(versions.items())
        if key not in self._outcomes:
            self._outcomes[key] = self._run(versions)
        return self._outcomes[key]

    def _run(self, versions: Versions) -> Outcome:
        tree = self._tree_for(set(versions))
        pins = [
            Pin(each.name, version, exact=True, replaces=each.version) for each, version in versions.items()
        ]
        if not self._project.swap(tree, pins, self._installed):
            return Outcome(installs=False)
        outcome = observe(tree, self._recipe, self._targets)
        if not outcome.cures:
            return outcome
        return replace(outcome, moved=differences(self._installed, self._project.installed(tree)))

    def _tree_for(self, packages: set[Package]) -> Tree:
        if self._tree is None or not self._swapped <= packages:
            self.close()
            self._tree = self.enter_context(self._lab.tree(self._project.commit))
        self._swapped = packages
        return self._tree


def _keeping_swaps(project: Project) -> Recipe:
    checks = [
        step.model_copy(update={"env": {**step.env, **project.KEEP_SWAPS}}) for step in project.recipe.checks
    ]
    return project.recipe.model_copy(update={"checks": tuple(checks)})
