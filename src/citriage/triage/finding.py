"""What a specialist hands back."""

from citriage.checks.model import Target
from citriage.frozen import Frozen
from citriage.gate.model import Verdict
from citriage.logs.redact import redact
from citriage.repairs.model import Proposal
from citriage.triage.report import Failure, Fix, Refusal
from citriage.workspace.repository import Repository


class Attempt(Frozen):
    """A proposal, and what the gate said of it."""

    base: str
    proposal: Proposal
    verdict: Verdict

    @property
    def refused(self) -> bool:
        return self.verdict.verdict == "fail"

    def paths(self, repository: Repository) -> list[str]:
        patched = repository.apply(self.base, self.proposal.patch)
        return [change.path for change in repository.changes(self.base, patched)]

    def as_refusal(self) -> Refusal:
        return Refusal(title=self.proposal.title, reason=self.verdict.suggestion or "")

    def as_fix(self) -> Fix:
        return Fix(
            method=self.proposal.method,
            title=self.proposal.title,
            explanation=self.proposal.explanation,
            diff=redact(self.proposal.patch),
            proof=self.verdict.checks,
            warnings=self.verdict.warnings,
        )


class Finding(Frozen):
    failure: Failure
    targets: tuple[Target, ...] = ()
    accepted: Attempt | None = None
    """The patch that passed the gate, or that needs approval."""
    unexplained_on: str | None = None
    """The commit on which no experiment found its cause. Another fault may have spoilt those experiments."""

    @property
    def attempt(self) -> Attempt:
        """`accepted`, for a caller that knows there is one."""
        assert self.accepted
        return self.accepted

    def with_failure(self, failure: Failure) -> "Finding":
        return self.but(failure=failure)
