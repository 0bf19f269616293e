"""The way into the triage graph, for every trigger."""

from functools import partial
from pathlib import Path
from typing import Annotated

from prefect import flow
from prefect.runtime import flow_run
from prefect.task_runners import ThreadPoolTaskRunner
from pydantic import Field

from citriage import defaults
from citriage.blocks import results
from citriage.sandbox import choose_sandbox
from citriage.state.approvals import Continuation
from citriage.state.journal import Journal
from citriage.tasks import delivery, kit
from citriage.triage.case import Case, Rules
from citriage.triage.intake import keep_intake, kept_intake, local_intake
from citriage.triage.report import Report
from citriage.workspace.lab import Lab
from citriage.workspace.repository import Repository

from .approval import seek_approval
from .parameters import ApprovalTimeout, MaxSpend, MaxTokens, NoSandbox, WaitForApproval
from .repair import repair


def _run_name() -> str:
    return f"triage {Path(flow_run.parameters['target']).name}"


@flow(
    flow_run_name=_run_name,
    task_runner=ThreadPoolTaskRunner(max_workers=defaults.PARALLEL_PATHS),
    persist_result=False,
)
def triage(
    target: Annotated[str, Field(description="The path of a repository on the worker.")],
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
    dry_run: Annotated[bool, Field(description="Show every write, and make none.")] = False,
    no_sandbox: NoSandbox = False,
    stored: Annotated[str | None, Field(description="Set by citriage: the failure to take up.")] = None,
) -> Report:
    """Takes a red commit, and returns a proven fix or a hand-over."""
    store, repository = results.open_store(), Repository.open(Path(target))
    intake = kept_intake(store, stored) if stored else local_intake(repository, log, passing, last_green)
    again = Continuation(
        flow="triage", parameters=flow_run.parameters | {"stored": keep_intake(store, intake)}
    )
    rules = Rules(max_retries=max_retries, min_confidence=min_confidence, approval_timeout=approval_timeout)
    ask = (lambda _: None) if dry_run else partial(seek_approval, store, wait=wait_for_approval)
    with (
        Lab(repository, intake.recipe, choose_sandbox(allow_host=no_sandbox)) as lab,
        kit.Kit(Journal(store, "triage", intake, dry_run), max_spend_usd, max_tokens) as run,
    ):
        case = Case(intake, rules, lab, run.journal, run.agents)
        report = repair(case, run.budget, ask, again)
        if not dry_run:
            report = delivery.leave_branch(case, report)
        return delivery.file_report(case, report)
