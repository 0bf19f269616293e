"""The triage graph, from a red commit to a report.

collect -> group -> (classify -> specialist, for each cause) -> combine -> approval -> conclude
combine -> group     where a fix has uncovered another failure, or may have cleared the way to one
"""

from typing import cast

from citriage.agents.budget import Budget
from citriage.state.approvals import Approvals, Ask, Continuation
from citriage.tasks import triage
from citriage.triage.approving import after_decision, amended, request_for
from citriage.triage.case import Case, Stage
from citriage.triage.finding import Finding
from citriage.triage.inquiry import Inquiry
from citriage.triage.report import Report
from citriage.triage.trial import Trial

from .specialists import specialise

PASSES = 3
"""A fix can uncover a failure that it was hiding, which is then a new cause."""


def repair(case: Case, budget: Budget, ask: Ask, continuation: Continuation) -> Report:
    # A second run on the same failure waits here, and then finds every step done.
    with case.journal.store.lock(case.journal.key):
        stage = triage.collect(case)
        for _ in range(PASSES):
            if not (causes := triage.group(stage)):
                break
            stage = _fan_out(stage, causes)
        if causes := triage.not_reproduced(stage):
            stage = _fan_out(stage, causes)
    findings = [_with_approval(case, finding, ask, continuation) for finding in stage.findings]
    return triage.conclude(stage, [*findings, *triage.out_of_passes(stage)], budget)


def _fan_out(stage: Stage, causes: list[Inquiry]) -> Stage:
    classified = triage.classify.map(causes)
    specialists = [specialise.submit(cast(Trial, future)) for future in classified]  # Prefect resolves each
    classified.result()  # raises its own fault, of which a specialist would say only that it never began
    return triage.combine(stage, [specialist.result() for specialist in specialists])


def _with_approval(case: Case, finding: Finding, ask: Ask, continuation: Continuation) -> Finding:
    if finding.failure.outcome != "awaiting_approval":
        return finding
    for amendments_left in reversed(range(1 + case.rules.max_retries)):
        request = request_for(case, finding, continuation)
        decision = ask(request)
        wanted = decision and decision.answer == "amend" and amendments_left
        if not (decision and wanted and (reworked := amended(case, finding, decision.note))):
            break
        Approvals(case.journal.store).close(request.id)
        finding = reworked
    return after_decision(case, finding, request, decision)
