"""Hands the result over."""

from prefect import task

from citriage.state.approvals import Approvals
from citriage.triage.case import Case
from citriage.triage.page import report_page
from citriage.triage.report import Report

from .kit import NODE, publish_artifact


@task(**NODE)
def leave_branch(case: Case, report: Report) -> Report:
    """The same fixes always give the same branch, so a second run makes no other."""
    if not report.tip:
        return report
    branch = f"citriage/fix-{report.commit[:7]}-{report.tip[:7]}"
    case.lab.repository.publish(branch, report.tip)
    return report.but(branch=branch)


@task(**NODE)
def file_report(case: Case, report: Report) -> Report:
    """Ends the run, unless it waits for an approval."""
    case.log.conclude(report)
    publish_artifact("triage-report", f"{report.status} at {report.commit[:10]}", report_page(report))
    if not report.is_waiting:
        case.journal.finish()
    for failure in report.failures:
        if failure.approval and failure.outcome != "awaiting_approval":
            Approvals(case.journal.store).close(failure.approval)
    return report
