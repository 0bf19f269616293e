"""The review graph: (lint | scan | each model on each part) -> sift -> prove each test -> decide -> publish."""

from typing import Annotated

from prefect import flow
from prefect.runtime import flow_run
from pydantic import Field

from citriage import defaults
from citriage.agents.budget import Budget
from citriage.blocks import results
from citriage.review import advice, merging, proving, reviewers
from citriage.review.hearing import Hearing
from citriage.review.model import Finding, Opinion, ReviewReport
from citriage.state.journal import Journal
from citriage.tasks import kit, reviewing
from citriage.triage.case import Case
from citriage.triage.report import Report

from .parameters import DryRun, LesserMode, MaxSpend, MaxTokens, NoSandbox, Repository


@flow(**kit.graph())
def review(
    target: Repository,
    change: Annotated[
        str | list[str], Field(description="A range, files, a diff file, or a pull request's URL or #NUMBER.")
    ] = "",
    max_spend_usd: MaxSpend = defaults.MAX_SPEND_USD,
    max_tokens: MaxTokens = defaults.MAX_TOKENS,
    dry_run: DryRun = False,
    mode: LesserMode = None,
    no_sandbox: NoSandbox = False,
    stored: Annotated[str | None, Field(description="Set by citriage: the change to take up.")] = None,
) -> ReviewReport:
    """Reviews a change, and says whether to ship it."""
    store = results.open_store()
    repository, subject, hosted = reviewing.take_change(store, flow_run.parameters)
    journal = Journal(store, "review", subject)
    with (
        store.lock(journal.key),
        reviewing.open_lab(repository, subject, no_sandbox) as (subject, lab),
        kit.Kit(journal, max_spend_usd, max_tokens, hosted.spend_caps() if hosted else ()) as run,
    ):
        hearing = Hearing(repository, subject, run.agents, lab)
        report = reviewing.publish(hearing, hosted, hear(hearing).but(cost=run.budget.total()))
        if report.failures or not subject.pull:  # else a repeated event finds every reply stored, and is free
            journal.finish()
        return report


def hear(hearing: Hearing, *, with_linters: bool = True) -> ReviewReport:
    opinions = _fan_out(hearing, with_linters)
    findings, dropped = merging.sift(hearing, opinions)
    return reviewing.decide(hearing, opinions, _prove_each(hearing, findings), dropped)


def _fan_out(hearing: Hearing, with_linters: bool) -> list[Opinion]:
    readings = reviewers.readings(hearing)
    futures = [reviewing.lint.submit(hearing)] if with_linters else []
    futures += [reviewing.consult.submit(hearing, *reading) for reading in readings]
    futures += [reviewing.scan.submit(hearing)]
    heard = [opinion for future in futures for opinion in future.result()]
    return heard if readings else [*heard, *reviewers.absences(hearing)]


def _prove_each(hearing: Hearing, findings: list[Finding]) -> list[Finding]:
    with_tests = [finding for finding in findings if finding.test][: proving.MOST_TRIALS]
    trials = {finding: reviewing.prove.submit(hearing, finding) for finding in with_tests}
    return [trials[finding].result() if finding in trials else finding for finding in findings]


def advise(case: Case, report: Report, budget: Budget) -> Report:
    """Adds what the reviewers say of each of triage's fixes to its warnings. The gate has run the linters."""
    for commit, subject in advice.subjects(case.lab.repository, report).items():
        hearing = Hearing(case.lab.repository, subject, case.agents, case.lab)
        report = advice.attached(report, commit, hear(hearing, with_linters=False))
    return report.but(costs=report.costs | budget.by_node())
