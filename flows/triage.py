"""Triage, for every trigger: take in -> repair (repair.py) -> review, if asked -> deliver -> file the report."""

from functools import partial
from typing import Annotated

from prefect import flow
from prefect.runtime import flow_run
from pydantic import Field

from citriage import defaults
from citriage.blocks import results
from citriage.sandbox import choose_sandbox
from citriage.state.journal import Journal
from citriage.tasks import delivery, kit, origins
from citriage.triage.case import Case, Rules
from citriage.triage.report import Report
from citriage.workspace.lab import Lab

from .approval import seek_approval
from .parameters import ApprovalTimeout, DryRun, LesserMode, MaxSpend, MaxTokens, NoSandbox, WaitForApproval
from .repair import repair
from .review import advise


@flow(**kit.graph())
def triage(
    target: Annotated[
        str, Field(description="OWNER/REPO, the URL of a workflow run, or a repository's path on the worker.")
    ],
    log: Annotated[str | None, Field(description="The path of the failing log.")] = None,
    passing: Annotated[str | None, Field(description="The path of a green log of the same job.")] = None,
    last_green: Annotated[str | None, Field(description="A commit known to be green.")] = None,
    max_spend_usd: MaxSpend = defaults.MAX_SPEND_USD,
    max_tokens: MaxTokens = defaults.MAX_TOKENS,
    max_retries: Annotated[int, Field(ge=0, description="Attempts after the first.")] = defaults.MAX_RETRIES,
    min_confidence: Annotated[
        float, Field(ge=0, le=1, description="Below this, a person decides.")
    ] = defaults.MIN_CONFIDENCE,
    approval_timeout: ApprovalTimeout = defaults.APPROVAL_HOURS,
    wait_for_approval: WaitForApproval = True,
    dry_run: DryRun = False,
    mode: LesserMode = None,
    review: Annotated[
        bool, Field(description="Review each fix, and attach the findings as warnings.")
    ] = False,
    no_sandbox: NoSandbox = False,
    stored: Annotated[str | None, Field(description="Set by citriage: the failure to take up.")] = None,
) -> Report:
    """Takes a red commit, and returns a proven fix or a hand-over."""
    store = results.open_store()
    rules = Rules(max_retries=max_retries, min_confidence=min_confidence, approval_timeout=approval_timeout)
    seek = partial(seek_approval, store, wait=wait_for_approval)
    with origins.open_origin(store, flow_run.parameters, seek) as origin:
        intake = delivery.take_in(origin)
        if isinstance(intake, Report):
            return delivery.file_report(origin, None, intake)
        journal = Journal(store, "triage", intake, dry_run)
        with (
            Lab(origin.repository, intake.recipe, choose_sandbox(allow_host=no_sandbox)) as lab,
            kit.Kit(journal, max_spend_usd, max_tokens, origin.spend_caps()) as run,
        ):
            case = Case(intake, rules, lab, journal, run.agents)
            report = repair(case, run.budget, origin.ask, origin.continuation)
            report = advise(case, report, run.budget) if review else report
            report = delivery.deliver(origin, case, report, run.budget.refusal)
            return delivery.file_report(origin, case, report)
