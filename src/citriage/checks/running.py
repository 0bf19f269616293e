"""Runs checks, or some of their tests, and reads the runners' reports."""

from collections.abc import Mapping, Sequence

from citriage.checks.model import SETUP, CheckResult, CheckRun, Target, is_within
from citriage.checks.origins import with_origins
from citriage.checks.probe import Probe, open_probe, result_of
from citriage.checks.reports import with_reports
from citriage.ecosystems.testing import Selection
from citriage.recipe.model import Recipe, Step
from citriage.workspace.lab import Tree

FEW_TESTS = 30
"""Up to here, starting parallel workers costs more than it saves."""


def run_checks(
    tree: Tree, checks: Sequence[Step], *, stop_at_red: bool = False, timeout: float | None = None
) -> CheckRun:
    if tree.setup_failure:
        return _failed_setup(tree)
    results = []
    for check in checks:
        results.append(_run(tree, check, Selection(), timeout=timeout))
        if stop_at_red and not results[-1].green:
            break
    return CheckRun(commit=tree.commit, results=tuple(results))


def run_tests(
    tree: Tree,
    check: Step,
    tests: Sequence[str],
    *,
    env: Mapping[str, str] | None = None,
    serial: bool | None = None,
    hash_seed: int | None = None,
    timeout: float | None = None,
) -> CheckResult:
    """Only these tests or groups where the runner can; else, or with none named, the whole check.

    A test that does not exist is absent from the result, so ask `state(tests)` rather than `green`.
    `serial` runs them one at a time in the given order; False keeps the check's own parallelism and
    shuffling; None takes whichever is quicker.
    """
    if tree.setup_failure:
        return result_of(check.name, tree.setup_failure)
    if serial is None:
        serial = 0 < len(tests) <= FEW_TESTS
    result = _run(
        tree, check, Selection(tests=tuple(tests) or None, serial=serial, hash_seed=hash_seed), env, timeout
    )
    return _narrowed(result, tests) if tests and result.tests is not None else result


def run_targets(
    tree: Tree, recipe: Recipe, targets: Sequence[Target], *, timeout: float | None = None
) -> CheckRun:
    """The cheapest run from which `state(targets)` can be told."""
    if tree.setup_failure:
        return _failed_setup(tree)
    results = []
    for check in recipe.checks:
        if parts := [target.tests for target in targets if target.check == check.name]:
            tests = dict.fromkeys(test for part in parts for test in part) if all(parts) else {}
            results.append(run_tests(tree, check, list(tests), timeout=timeout))
    return CheckRun(commit=tree.commit, results=tuple(results))


def run_probed(
    probe: Probe,
    check: Step,
    env: Mapping[str, str] | None = None,
    *,
    before: str = "",
    timeout: float | None = None,
) -> CheckResult:
    completed = probe.run(check, env, before=before, timeout=timeout)
    result = with_reports(result_of(check.name, completed), probe)
    # Tracing takes a further sandbox, and most runs of a few tests ask only whether they pass.
    return with_origins(result, probe.tree) if probe.selection.tests is None else result


def _failed_setup(tree: Tree) -> CheckRun:
    assert tree.setup_failure
    return CheckRun(commit=tree.commit, results=(result_of(SETUP, tree.setup_failure),))


def _run(
    tree: Tree,
    check: Step,
    selection: Selection,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> CheckResult:
    with open_probe(tree, selection) as probe:
        return run_probed(probe, check, env, timeout=timeout)


def _narrowed(result: CheckResult, wanted: Sequence[str]) -> CheckResult:
    """Leaves out what a coarse filter also ran, but keeps a failed group that holds a wanted test."""
    exact = set(wanted)
    groups = [name for name in wanted if name not in (result.tests or {})]
    tests = {
        name: case
        for name, case in (result.tests or {}).items()
        if name in exact
        or any(is_within(name, group) for group in groups)
        or (case.group and any(is_within(test, name) for test in wanted))
    }
    result = result.but(tests=tests)
    # What else makes the command fail, such as a coverage threshold, says nothing about these tests.
    return result.but(exit_code=0) if result.state(wanted) == "green" else result
