"""The part of the gate that only reads the change."""

from collections.abc import Sequence

from citriage.gate import paths
from citriage.gate.dependencies import beyond_dependencies, declarations
from citriage.gate.edits import Edit, read_edits
from citriage.gate.inspection import hidden_fixtures, judge_edits
from citriage.gate.model import Finding, Kind, Verdict
from citriage.gate.policy import Policy
from citriage.gate.scope import judge_scope
from citriage.gate.weakening import embedded_test_changes
from citriage.gate.wording import listed
from citriage.workspace.repository import Repository


def judge_change(repository: Repository, policy: Policy, base: str, candidate: str, kind: Kind) -> Verdict:
    """Scope and tricks in the source. Runs nothing of the repository's."""
    return read_change(repository, policy, base, candidate, kind)[0]


def read_change(
    repository: Repository, policy: Policy, base: str, candidate: str, kind: Kind
) -> tuple[Verdict, list[Finding]]:
    """The verdict so far, and the doubts, some of which a red check may turn into refusals."""
    verdict = judge_scope(repository, policy, base, candidate, kind)
    if verdict.verdict == "fail" or kind == "format":
        return verdict, []
    edits = [edit for edit in read_edits(repository, base, candidate) if not paths.is_ci(edit.path)]
    if kind == "dependency":
        declared = declarations(repository, base)
        findings = [finding for edit in edits for finding in beyond_dependencies(edit, declared)]
        return verdict.then(weigh("dependency entries only", findings)), []
    verdict = verdict.then(weigh("tests untouched", _test_changes(repository, base, edits)))
    if verdict.verdict == "fail":
        return verdict, []
    findings = judge_edits(repository, base, edits)
    return verdict.then(weigh("no tricks", findings)), findings


def _test_changes(repository: Repository, base: str, edits: Sequence[Edit]) -> list[Finding]:
    inline = [finding for edit in edits for finding in embedded_test_changes(edit)]
    return inline or [*hidden_fixtures(repository, base, edits)]


def weigh(name: str, findings: Sequence[Finding]) -> Verdict:
    if blocking := [finding for finding in findings if finding.blocks]:
        return Verdict.refuse(name, listed(blocking), f"{listed(blocking)}. {blocking[0].advice}")
    return Verdict.accept(name, "nothing found that blocks", map(str, findings))
