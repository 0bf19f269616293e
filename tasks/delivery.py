"""The first and the last nodes of a triage."""

from prefect import task

from citriage.state.approvals import Approvals
from citriage.triage.case import Case
from citriage.triage.intake import Intake
from citriage.triage.page import report_page
from citriage.triage.report import Report

from .kit import NODE, publish_artifact
from .origins import Origin


@task(**NODE)
def take_in(origin: Origin) -> Intake | Report:
    """The failing commit and its checks; or a report, where there is nothing to run."""
    return origin.collect()


@task(**NODE)
def deliver(origin: Origin, case: Case, report: Report, stopped: str | None) -> Report:
    """A branch, a draft pull request, a comment, a re-run or an escalation."""
    return origin.deliver(case, report, stopped)


@task(**NODE)
def file_report(origin: Origin, case: Case | None, report: Report) -> Report:
    """Ends the run, unless it waits for an approval."""
    publish_artifact("triage-report", f"{report.status} at {report.commit[:10]}", report_page(report))
    if case:
        case.log.conclude(report)
    origin.conclude(report)
    if case and not report.is_waiting:
        case.journal.finish()
    for failure in report.failures:
        if case and failure.approval and failure.outcome != "awaiting_approval":
            Approvals(case.journal.store).close(failure.approval)
    return report
