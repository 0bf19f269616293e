"""What the failing tests say in one tree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from citriage.checks.causes import find_causes
from citriage.checks.model import CheckRun, Target
from citriage.checks.origins import with_origins
from citriage.checks.running import run_targets
from citriage.ecosystems.packages import Package
from citriage.ecosystems.releases import order
from citriage.logs.cleaning import clean
from citriage.recipe.model import Recipe
from citriage.workspace.lab import Tree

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


def observe(tree: Tree, recipe: Recipe, targets: Sequence[Target], timeout: float | None = None) -> Outcome:
    run = run_targets(tree, recipe, targets, timeout=timeout)
    run = run.but(results=tuple(with_origins(result, tree) for result in run.results))
    messages = [case.message for result in run.red for case in (result.tests or {}).values() if case.message]
    output = "\n".join([*messages, *(result.output for result in run.red)])
    errors = frozenset(cause.fingerprint for cause in find_causes(run))
    state = run.state(targets)
    return Outcome(
        installs=tree.setup_failure is None,
        green=state == "green",
        advances=_advances(run, targets),
        lacks_the_tests=state == "unknown" and tree.setup_failure is None,
        errors=errors,
        output=plain(output),
    )


def plain(log: str) -> str:
    return clean(log.encode(errors="replace")).decode(errors="replace")


def _advances(run: CheckRun, targets: Sequence[Target]) -> bool:
    named = {test for target in targets for test in target.tests}
    cases = {name: case for result in run.results for name, case in (result.tests or {}).items()}
    failed = [name for name, case in cases.items() if case.outcome == "failed"]
    still_fail = any(name in named or cases[name].group for name in failed)
    return bool(named and failed) and not still_fail and any(case.passes for case in cases.values())


def differences(red: Sequence[Package], other: Sequence[Package]) -> dict[Package, str]:
    """The packages that `other` has in another version, each with only the askers for which that is so."""
    copies: dict[str, list[Package]] = {}
    for package in other:
        copies.setdefault(package.name, []).append(package)
    changed = {}
    for package in (each for each in red if each.name in copies):
        others = [each for each in copies[package.name] if each != package]
        as_before = {asker for each in copies[package.name] if each == package for asker in each.asked_by}
        new_askers = set(package.asked_by) - as_before
        if moved := [each for each in others if new_askers.intersection(each.asked_by)]:
            askers = tuple(asker for each in moved for asker in each.asked_by if asker in new_askers)
            changed[replace(package, asked_by=askers)] = _nearest(package.version, moved)
        elif package not in copies[package.name] and (gone := [each for each in others if each not in red]):
            changed[package] = _nearest(package.version, gone)
    return changed


def _nearest(version: str, copies: Sequence[Package]) -> str:
    others = [each.version for each in copies]
    older = [each for each in others if order(each) < order(version)]
    return max(older, key=order) if older else min(others, key=order)
