"""The gate. Cheap checks come first, and the first refusal ends it."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath

from citriage.checks.model import CheckResult, CheckRun, Target
from citriage.gate.formatting import judge_formatting
from citriage.gate.model import Finding, Kind, Verdict
from citriage.gate.policy import Policy
from citriage.gate.proof import prove, run_all
from citriage.gate.reading import judge_change, read_change, weigh
from citriage.gate.repeats import only_analyses
from citriage.recipe.model import Recipe, Step
from citriage.workspace.lab import Lab

__all__ = ["judge", "judge_change", "prove"]

_INTERPRETER = r"\b(python[\d.]*|node|tsx|bash|sh|source|java|go run)( +-(?!-check)\S+)* +"
_STARTS_A_SCRIPT = rf"({_INTERPRETER}|(^|[;&|\n]) *)(\./)?"
_CHECKER = re.compile(
    r"(?i)(test|check|verif|valid|lint|smoke|spec|\bci\b)[^/]*$|\.sh$|(^|/)(scripts?|tools)/"
)


def judge(
    lab: Lab,
    policy: Policy,
    base: str,
    candidate: str,
    kind: Kind,
    *,
    before: CheckRun | None = None,
    after: CheckRun | None = None,
    targets: Sequence[Target] | None = None,
) -> Verdict:
    """With no targets everything must be green; else those turn green, and nothing green is lost."""
    verdict, doubts = read_change(lab.repository, policy, base, candidate, kind)
    if verdict.verdict != "pass":
        return verdict
    changed = [change.path for change in lab.repository.changes(base, candidate)]
    if kind == "bug" and (scripts := [*_scripts_of_checks(lab.recipe, changed)]):
        return verdict.then(weigh("checks untouched", scripts))
    # A format patch may touch any file, so nothing of it runs until it is known to be the fixers' work.
    if not before and lab.sandbox.isolated and kind != "format":
        with lab.alongside([partial(run_all, lab, candidate)]) as (patched,):
            before, after = run_all(lab, base), patched()
    before = before or run_all(lab, base)
    if silencers := [*_in_place_of_a_fix(doubts, lab.recipe, before)]:
        return verdict.then(weigh("nothing silenced", silencers))
    if kind == "format" and not before.green:
        verdict = verdict.then(judge_formatting(lab, base, candidate, before))
    if verdict.verdict != "pass":
        return verdict
    return verdict.then(
        prove(lab, base, candidate, before=before, after=after, targets=targets, rewrites_code=kind == "bug")
    )


def _scripts_of_checks(recipe: Recipe, changed: Sequence[str]) -> Iterator[Finding]:
    """A script that does the checking is the check, wherever it lies. The product itself may be started too."""
    for check in recipe.checks:
        for path in filter(_CHECKER.search, changed):
            relative = path.removeprefix(f"{PurePosixPath(check.directory)}/")
            if re.search(rf"{_STARTS_A_SCRIPT}{re.escape(relative)}(?![\w./])", check.command):
                description = f"is the script that the check `{check.name}` runs"
                yield Finding(
                    rule="check", file=path, description=description, advice="Mend the code that it checks."
                )


def _in_place_of_a_fix(doubts: Sequence[Finding], recipe: Recipe, before: CheckRun) -> Iterator[Finding]:
    """A silencer, while a linter or type checker is red."""
    for check in recipe.checks:
        result = before.result(check.name)
        for doubt in doubts:
            if (
                doubt.rule == "silencer"
                and result
                and _complains(check, result, PurePosixPath(doubt.file).name)
            ):
                yield doubt.but(blocks=True, description=f"{doubt.description} while `{check.name}` is red")


def _complains(check: Step, result: CheckResult, file: str) -> bool:
    if result.green or any(
        case.outcome == "failed" and not case.group for case in (result.tests or {}).values()
    ):
        return False
    # Behind `make check`, a linter is known by how it points at a line.
    return only_analyses(check) or bool(re.search(rf"{re.escape(file)}(:\[?|\(|\s+)\d+[:,]", result.output))
