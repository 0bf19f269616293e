"""Follows a pull request of ours, from its CI to its end."""

from datetime import datetime

from citriage.hosting import chronicle, texts
from citriage.hosting.docket import Incident, OwnPull
from citriage.hosting.hosted import Hosted
from citriage.triage.memory import Memory
from citriage.triage.report import Report


def is_disproved(incident: Incident) -> bool:
    fix = incident.fix
    if not fix or fix.withdrawn:
        return False
    # A fix of only a part was escalated when it was made, and is expected to leave the branch red.
    outlived = fix.merged and incident.latest.created > fix.merged and not incident.escalated
    return bool(fix.red_run or (outlived and incident.red and not incident.place.pull))


def withdraw(hosted: Hosted, incident: Incident) -> Incident:
    fix, report = incident.fix, hosted.report(incident)
    assert fix and report
    red = fix.red_run or incident.latest
    news = "fails its own CI" if fix.red_run else "was merged, and the failure is still there"
    title = texts.fix_title(incident, report)
    report = _handed_over(
        report, f"The fix passed the gate, but it {news}.", f"Read why CI fails: {red.link}"
    )
    if hosted.settings.allows("fix"):
        body = texts.withdrawn_body(incident, report, red)
        hosted.desk.reword_pull(fix.topic, fix.ref.id, f"[CI is red] {title}", body)
    if fix.state != "rejected":
        alert = texts.alert_for(incident, "withdrawn", f"The fix in #{fix.ref.id} {news}")
        own = tuple(failure for failure in report.failures if failure.fix)
        hosted.alerts.escalate(alert.but(failures=own, links=alert.links | {"The red run": red.link}))
    chronicle.record(hosted.store, "withdrawn", incident)
    hosted.keep_report(incident, report)
    return hosted.note(incident, fix=fix.but(withdrawn=True), escalated=True)


def note_closed(hosted: Hosted, incident: Incident, fix: OwnPull, merged: datetime | None) -> Incident:
    """What a person closed without merging is not proposed again."""
    if not merged and (report := hosted.report(incident)):
        why = f"Pull request {fix.ref.id} was closed without being merged."
        for failure in report.failures:
            if failure.fix:
                account = f"{failure.fix.title}. {why}"
                Memory(hosted.store, fix.memory).reject(failure.fix.diff, failure.fingerprint, account)
        hosted.keep_report(incident, _handed_over(report, why, "Mend it another way."))
    chronicle.record(hosted.store, "merged" if merged else "rejected", incident)
    return hosted.note(incident, fix=fix.but(state="merged" if merged else "rejected", merged=merged))


def close_unneeded(hosted: Hosted, incident: Incident, fix: OwnPull) -> None:
    pull = hosted.host.pull(fix.ref.id)
    if pull.is_open:
        # Noted first, so that a crash cannot make our own closing look like a rejection.
        hosted.note(incident, fix=fix.but(state="closing"))
        retire(hosted, fix, "The branch has gone green without this, so it is no longer needed.")
    elif fix.state == "open":
        note_closed(hosted, incident, fix, pull.merged)


def retire(hosted: Hosted, fix: OwnPull, reason: str) -> None:
    """Closes it, unless someone has pushed to it and so made it theirs."""
    if hosted.settings.allows("fix") and hosted.host.tip(fix.branch) == fix.commit:
        hosted.desk.close_pull(fix.topic, fix.ref.id, reason)


def _handed_over(report: Report, why: str, step: str) -> Report:
    claimed = ("fixed", "unverified")
    failures = (
        each.with_outcome("escalated", step, why=why) if each.outcome in claimed else each
        for each in report.failures
    )
    return report.but(failures=tuple(failures))
