"""The ask graph: route, retrieve, answer, check the quotations, and then a person."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

from prefect import flow
from prefect.runtime import flow_run
from prefect.task_runners import ThreadPoolTaskRunner
from pydantic import Field

from citriage import defaults
from citriage.agents.loop import Agents
from citriage.asking import reporting, researching
from citriage.asking.model import AskReport, Findings, clean_words
from citriage.blocks import results
from citriage.operator import Mode, SourceName
from citriage.state.approvals import Decision, Request
from citriage.tasks import asking, kit

from .approval import seek_approval
from .parameters import ApprovalTimeout, MaxSpend, MaxTokens, WaitForApproval


@flow(
    flow_run_name=lambda: f"ask {Path(flow_run.parameters['target']).name}",
    task_runner=ThreadPoolTaskRunner(max_workers=defaults.PARALLEL_PATHS),
    persist_result=False,
)
def ask(
    target: Annotated[str, Field(description="OWNER/REPO, or a repository's path on the worker.")],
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
        Field(description="With no operator's file, any mode lists OWNER/REPO. Nothing is written."),
    ] = None,
    stored: Annotated[str | None, Field(description="Set by citriage: the question to take up.")] = None,
) -> AskReport:
    """Answers a question about a repository, from quotations that code has checked."""
    store = results.open_store()
    enquiry = asking.Enquiry(store, flow_run.parameters)
    with kit.Kit(enquiry.journal, max_spend_usd, max_tokens, enquiry.caps) as run:
        if not run.agents:
            return asking.file_answer(run, asking.list_passages(enquiry), [])
        find = partial(_research if deep else asking.pursue, run.agents, enquiry)
        report, asked = _settle(enquiry, find, partial(seek_approval, store, wait=wait_for_approval))
        return asking.file_answer(run, report.but(notes=(*enquiry.library.notes, *report.notes)), asked)


def _settle(
    enquiry: asking.Enquiry, find: Callable[[str], Findings], seek: Callable[[Request], Decision | None]
) -> tuple[AskReport, list[str]]:
    """Goes round once more for each note that a person gives. Also returns what they were asked."""
    note, asked = "", list[str]()
    while True:
        number = len(asked) + 1
        findings = enquiry.journal.step(f"round-{number}", Findings, partial(find, note))
        report = reporting.conclude(enquiry.question, findings)
        if findings.stopped or not findings.fault:
            return report, asked
        request = enquiry.request(findings, number)
        asked.append(request.id)
        if (decision := seek(request)) is None:
            return report.but(status="awaiting_approval", approval=request.id), asked
        if decision.answer != "amend":
            return reporting.conclude(
                enquiry.question, findings, accepted=decision.answer == "approve"
            ), asked
        note = clean_words(decision.note)


def _research(agents: Agents, enquiry: asking.Enquiry, note: str) -> Findings:
    angles = [
        asking.research.submit(agents, enquiry, angle, note, f"angle {number}")
        for number, angle in enumerate(asking.split(agents, enquiry, note), 1)
    ]
    pooled = researching.pool([angle.result() for angle in angles])
    checks = [asking.cross_check.submit(agents, enquiry, claim, pooled.passages) for claim in pooled.claims]
    return researching.rank(pooled, [check.result() for check in checks])
