"""The gate. Cheap checks come first, and the first refusal ends it."""

from collections.abc import Sequence

from citriage.checks.model import CheckRun, Target
from citriage.gate.model import Kind, Verdict
from citriage.gate.policy import Policy
from citriage.gate.proof import prove
from citriage.gate.scope import judge_scope
from citriage.workspace.lab import Lab
from citriage.workspace.repository import Repository

__all__ = ["judge", "judge_change", "prove"]


def judge_change(repository: Repository, policy: Policy, base: str, candidate: str, kind: Kind) -> Verdict:
    """Scope and tricks in the source. Runs nothing of the repository's."""
    return judge_scope(repository, policy, base, candidate, kind)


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
    verdict = judge_change(lab.repository, policy, base, candidate, kind)
    if verdict.verdict != "pass":
        return verdict
    return verdict.then(prove(lab, base, candidate, before=before, targets=targets))
