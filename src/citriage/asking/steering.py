"""What a person is asked when the retries have given no checked answer."""

from datetime import UTC, datetime, timedelta

from citriage.asking.model import Findings
from citriage.asking.reporting import quoted
from citriage.state.approvals import Continuation, Request


def request_for(
    question: str, findings: Findings, *, occasion: str, base: str, hours: float, again: Continuation
) -> Request:
    """`occasion` tells this request from every other on the same question."""
    held = [line for claim in findings.claims for line in (claim.statement, *quoted(claim))]
    return Request(
        action="Steer a question that has no checked answer",
        target=question,
        impact=(
            "Amend, and your note steers a further try. Approve, and the claims below, if any, are the answer. "
            "Reject, and there is none."
        ),
        rollback="Nothing is written anywhere.",
        evidence=(*findings.notes, findings.fault or "", f"Searched for: {'; '.join(findings.searches)}"),
        base=base,
        change="\n".join([occasion, *held]),
        expires=datetime.now(UTC) + timedelta(hours=hours),
        continuation=again,
    )
