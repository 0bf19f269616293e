"""The ask graph: find -> (checked | a person, whose note sends it round again) -> file the answer.

To find is to pursue the question, or with `deep`: split -> research each angle -> cross-check each claim.
"""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from prefect import flow
from prefect.runtime import flow_run
from pydantic import Field

from citriage import defaults
from citriage.agents.loop import Agents
from citriage.asking import reporting, researching
from citriage.asking.model import AskReport, Findings, clean_words
from citriage.blocks import results
from citriage.operator import Mode, SourceName
from citriage.state.approvals import Ask
from citriage.tasks import asking, kit

from .approval import seek_approval
from .parameters import ApprovalTimeout, MaxSpend, MaxTokens, Repository, WaitForApproval


@flow(**kit.graph())
def ask(
    target: Repository,
    question: Annotated[str, Field(description="What you want to know.")],
    deep: Annotated[bool, Field(description="Research several angles, and cross-check each claim.")] = False,
    sources: Annotated[
        list[SourceName] | None, Field(description="Fewer than the operator's file allows.")
    ] = None,
    max_spend_usd: MaxSpend = defaults.MAX_SPEND_USD,
    max_tokens: MaxTokens = defaults.MAX_TOKENS,
    approval_timeout: ApprovalTimeout = defaults.APPROVAL_HOURS,
    wait_for_approval: WaitForApproval = True,
    mode: Annotated[
        Mode | None,
        Field(description="With no operator's file, any mode lists OWNER/REPO. GitHub is only read."),
    ] = None,
    stored: Annotated[str | None, Field(description="Set by citriage: the question to take up.")] = None,
) -> AskReport:
    """Answers a question about a repository, from quotations that code has checked."""
    store = results.open_store()
    enquiry = asking.Enquiry(store, flow_run.parameters)
    seek = partial(seek_approval, store, wait=wait_for_approval, alerts=enquiry.alerts)
    with kit.Kit(enquiry.journal, max_spend_usd, max_tokens, enquiry.caps) as run:
        if run.agents:
            report = _settle(
                enquiry, partial(_research if deep else asking.pursue, run.agents, enquiry), seek
            )
        else:
            report = asking.list_passages(enquiry)
        return asking.file_answer(run, enquiry, report)


def _settle(enquiry: asking.Enquiry, find: Callable[[str], Findings], seek: Ask) -> AskReport:
    """Goes round once more for each note that a person gives."""
    conclude, note = partial(reporting.conclude, enquiry.question), ""
    while True:
        findings = enquiry.round(partial(find, note))
        if findings.stopped or not findings.fault:
            return conclude(findings)
        request = enquiry.request(findings)
        if (decision := seek(request)) is None:
            return conclude(findings).but(status="awaiting_approval", approval=request.id)
        if decision.answer != "amend":
            return conclude(findings, accepted=decision.answer == "approve")
        note = clean_words(decision.note)


def _research(agents: Agents, enquiry: asking.Enquiry, note: str) -> Findings:
    angles = [
        asking.research.submit(agents, enquiry, angle, note, f"angle {number}")
        for number, angle in enumerate(asking.split(agents, enquiry, note), 1)
    ]
    pooled = researching.pool([angle.result() for angle in angles])
    checks = [asking.cross_check.submit(agents, enquiry, claim, pooled.passages) for claim in pooled.claims]
    return researching.rank(pooled, [check.result() for check in checks])
