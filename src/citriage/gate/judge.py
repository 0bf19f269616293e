"""The gate. Cheap checks come first, and the first refusal ends it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from citriage.checks.model import CheckResult, CheckRun, Target
from citriage.gate import paths
from citriage.gate.dependencies import beyond_dependencies, declarations
from citriage.gate.edits import Edit, read_edits
from citriage.gate.formatting import judge_formatting
from citriage.gate.inspection import hidden_fixtures, judge_edits
from citriage.gate.model import Finding, Kind, Verdict
from citriage.gate.policy import Policy
from citriage.gate.proof import prove, run_all
from citriage.gate.repeats import only_analyses
from citriage.gate.scope import judge_scope
from citriage.gate.weakening import embedded_test_changes
from citriage.gate.wording import listed
from citriage.recipe.model import Recipe, Step
from citriage.workspace.lab import Lab
from citriage.workspace.repository import Repository

__all__ = ["judge", "judge_change", "prove"]

_INTERPRETER = r"\b(python[\d.]*|node|tsx|bash|sh|source|java|go run)( +-(?!-check)\S+)* +"
_STARTS_A_SCRIPT = rf"({_INTERPRETER}|(^|[;&|\n]) *)(\./)?"
_CHECKER = re.compile(
    r"(?i)(test|check|verif|valid|lint|smoke|spec|\bci\b)[^/]*$|\.sh$|(^|/)(scripts?|tools)/"
)


def judge_change(repository: Repository, policy: Policy, base: str, candidate: str, kind: Kind) -> Verdict:
    """Scope and tricks in the source. Runs nothing of the repository's."""
    return _read(repository, policy, base, candidate, kind)[0]


def judge(
    lab: Lab,
    policy: Policy,
    base: str,
    candidate: str,
    kind: Kind,
    *,
    before: CheckRun | None = None,
    targets: Sequence[Target] | None = None,
) -> Verdict:
    """With no targets everything must be green; else those turn green, and nothing green is lost."""
    verdict, doubts = _read(lab.repository, policy, base, candidate, kind)
    if verdict.verdict != "pass":
        return verdict
    changed = [change.path for change in lab.repository.changes(base, candidate)]
    if kind == "bug" and (scripts := [*_scripts_of_checks(lab.recipe, changed)]):
        return verdict.then(_weigh("checks untouched", scripts))
    before = before or run_all(lab, base)
    if silencers := [*_in_place_of_a_fix(doubts, lab.recipe, before)]:
        return verdict.then(_weigh("nothing silenced", silencers))
    if kind == "format" and not before.green:
        verdict = verdict.then(judge_formatting(lab, base, candidate, before))
    if verdict.verdict != "pass":
        return verdict
    return verdict.then(prove(lab, base, candidate, before=before, targets=targets))


def _read(
    repository: Repository, policy: Policy, base: str, candidate: str, kind: Kind
) -> tuple[Verdict, list[Finding]]:
    verdict = judge_scope(repository, policy, base, candidate, kind)
    if verdict.verdict == "fail" or kind == "format":
        return verdict, []
    edits = [edit for edit in read_edits(repository, base, candidate) if not paths.is_ci(edit.path)]
    if kind == "dependency":
        declared = declarations(repository, base)
        findings = [finding for edit in edits for finding in beyond_dependencies(edit, declared)]
        return verdict.then(_weigh("dependency entries only", findings)), []
    verdict = verdict.then(_weigh("tests untouched", _test_changes(repository, base, edits)))
    if verdict.verdict == "fail":
        return verdict, []
    findings = judge_edits(repository, base, edits)
    return verdict.then(_weigh("no tricks", findings)), findings


def _test_changes(repository: Repository, base: str, edits: Sequence[Edit]) -> list[Finding]:
    inline = [finding for edit in edits for finding in embedded_test_changes(edit)]
    return inline or [*hidden_fixtures(repository, base, edits)]


def _weigh(name: str, findings: Sequence[Finding]) -> Verdict:
    if blocking := [finding for finding in findings if finding.blocks]:
        return Verdict.refuse(name, listed(blocking), f"{listed(blocking)}. {blocking[0].advice}")
    return Verdict.accept(name, "nothing found that blocks", map(str, findings))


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
