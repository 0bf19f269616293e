"""What is owed to open incidents between flows. With nothing to do, it makes no request."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from citriage.hosting import chronicle, texts
from citriage.hosting.delivering import refresh_comment
from citriage.hosting.docket import Docket, Incident, OwnPull
from citriage.hosting.flakes import follow_rerun
from citriage.hosting.hosted import Hosted
from citriage.hosting.proposing import retire
from citriage.operator import Settings
from citriage.state.approvals import Approvals, Decision
from citriage.state.store import Busy
from citriage.text import counted
from citriage.triage.memory import Memory

CLAIM = timedelta(minutes=20)
"""How long a flow may take to begin, before its incident is handed out again."""
MAX_TRIES = 3
FORGOTTEN_AFTER = timedelta(days=30)
ALERTS = ("alert", "withdrawn", "still red", "gave up")


def claim_due(hosted: Hosted, *, patience: timedelta = CLAIM) -> list[Incident]:
    """The incidents that need a flow, each handed out once: start `triage` on `incident.run.target`."""
    due: list[Incident] = []

    def claim(docket: Docket) -> Docket:
        wanted = (incident for incident in docket.incidents.values() if _is_due(hosted, incident, patience))
        due.extend(incident.but(state="new", claimed=datetime.now(UTC)) for incident in wanted)
        return docket.with_incidents(*due)

    hosted.amend(claim)
    return due


def _is_due(hosted: Hosted, incident: Incident, patience: timedelta) -> bool:
    lapsed = not incident.claimed or datetime.now(UTC) - incident.claimed >= patience
    if not incident.red or incident.state == "rerun":
        return False
    if incident.state == "new":
        return lapsed
    if incident.state == "handled":
        return has_more_trust(hosted, incident)
    if incident.state == "waiting":
        return not incident.approvals
    return (
        incident.tries < MAX_TRIES
        and (lapsed or incident.tries == 1)
        and not hosted.store.is_locked(incident.key)
    )


def has_more_trust(hosted: Hosted, incident: Incident) -> bool:
    """Whether the operator has raised the mode since it was handled."""
    return not Settings(mode=incident.mode).allows(hosted.settings.mode)


def tend(hosted: Hosted) -> None:
    """Call it after `admit`. An incident that a flow is working on is left to the next time."""
    for listed in hosted.docket().incidents.values():
        with suppress(Busy), hosted.store.lock(listed.key, wait=False):
            if incident := hosted.docket().incidents.get(listed.id):
                for duty in DUTIES:
                    incident = duty(hosted, incident)


def show_answers(hosted: Hosted, incident: Incident) -> Incident:
    approvals = [Approvals(hosted.store).get(id_) for id_ in incident.approvals]
    answered = [approval for approval in approvals if approval.outcome]
    for approval in answered:
        hosted.alerts.answered(approval)
    left = tuple(approval.request.id for approval in approvals if approval not in answered)
    # One answer is enough to carry on; the flow names those that still wait again.
    return (
        hosted.note(incident, approvals=left if incident.state != "waiting" else ()) if answered else incident
    )


def _follow_rerun(hosted: Hosted, incident: Incident) -> Incident:
    return follow_rerun(hosted, incident) if incident.state == "rerun" else incident


def _withdraw_disproved(hosted: Hosted, incident: Incident) -> Incident:
    fix, report = (
        incident.open_fix,
        incident.open_fix and incident.open_fix.red_run and hosted.report(incident),
    )
    if not (fix and fix.red_run and report) or fix.withdrawn:
        return incident
    title, step = texts.fix_title(incident, report), f"Read why CI fails on it: {fix.red_run.link}"
    why = "The fix passed the gate, but its own CI is red."
    claimed = texts.delivered(report)
    stuck = {each.fingerprint: each.with_outcome("escalated", step, why=why) for each in claimed}
    report = report.but(failures=tuple(stuck.get(each.fingerprint, each) for each in report.failures))
    if hosted.settings.allows("fix"):
        body = texts.withdrawn_body(incident, report, fix.red_run)
        hosted.desk.reword_pull(fix.topic, fix.ref.id, f"[CI is red] {title}", body)
    alert = texts.alert_for(incident, "withdrawn", f"The fix in #{fix.ref.id} fails its own CI", summary=why)
    hosted.alerts.escalate(
        alert.but(failures=tuple(stuck.values()), links=alert.links | {"Its CI": fix.red_run.link})
    )
    chronicle.record(hosted.store, "withdrawn", incident)
    incident = hosted.note(incident, fix=fix.but(withdrawn=True), escalated=True)
    hosted.keep_report(incident, report)
    return incident


def note_closed(hosted: Hosted, incident: Incident, fix: OwnPull, *, merged: bool) -> Incident:
    """A pull request of ours that a person closed is not proposed again."""
    report = hosted.report(incident)
    for failure in report.failures if report and not merged else ():
        if failure.fix:
            account = f"{failure.fix.title}. Pull request {fix.ref.id} was closed without being merged."
            Memory(hosted.store, fix.memory).reject(failure.fix.diff, failure.fingerprint, account)
    chronicle.record(hosted.store, "merged" if merged else "rejected", incident)
    return hosted.note(incident, fix=fix.but(state="merged" if merged else "rejected"))


def _give_up(hosted: Hosted, incident: Incident) -> Incident:
    if not incident.red or incident.state != "started" or incident.tries < MAX_TRIES:
        return incident
    title = f"citriage broke off {incident.tries} times on {incident.run.workflow} at {incident.place}"
    steps = (f"Read its flow runs in Prefect, then try again: citriage run {incident.run.target}",)
    hosted.alerts.escalate(texts.alert_for(incident, "gave up", title, next_steps=steps))
    return hosted.note(incident, state="handled", mode=hosted.settings.mode, escalated=True, tries=0)


def _escalate_if_still_red(hosted: Hosted, incident: Incident) -> Incident:
    hours = (datetime.now(UTC) - incident.opened) / timedelta(hours=1)
    waits = incident.red and incident.state in ("handled", "waiting") and not incident.escalated
    if not waits or incident.place.pull or hours < hosted.settings.red_hours:
        return incident
    if incident.place.branch != hosted.facts().default_branch:
        return incident
    title = f"{incident.place} has been red for {counted(round(hours), 'hour')}: {incident.name}"
    fix = incident.open_fix
    step = f"Review and merge the fix: {fix.ref.link}" if fix else f"Read the run: {incident.latest.link}"
    hosted.alerts.escalate(texts.alert_for(incident, "still red", title, next_steps=(step,)))
    return hosted.note(incident, escalated=True)


def _end_if_over(hosted: Hosted, incident: Incident) -> Incident:
    if incident.red and datetime.now(UTC) - max(incident.opened, incident.latest.updated) < FORGOTTEN_AFTER:
        return incident
    if not incident.red:
        _clear_up(hosted, incident, f"{incident.run.workflow} is green on {incident.place} again.")
    drop(hosted, incident)
    return incident


def _clear_up(hosted: Hosted, incident: Incident, news: str) -> None:
    if fix := incident.open_fix:
        pull = hosted.host.pull(fix.ref.id)
        if pull.is_open:
            hosted.note(
                incident, fix=fix.but(state="closing")
            )  # so that a crash cannot make it look rejected
            retire(hosted, fix, "The branch has gone green without this, so it is no longer needed.")
        elif fix.state == "open":
            note_closed(hosted, incident, fix, merged=bool(pull.merged))
    for aspect in ALERTS if incident.escalated else ():
        hosted.alerts.resolve(incident.topic.about(aspect), news)
    if hosted.settings.allows("comment") and hosted.report(incident):
        hosted.desk.close_issue(incident.topic.about("patch"), "The branch is green again.")
        refresh_comment(hosted, incident.place)
    chronicle.record(hosted.store, "green", incident)


def drop(hosted: Hosted, incident: Incident) -> None:
    """Its open requests lapse, since nothing would act on a yes."""
    approvals = Approvals(hosted.store)
    for approval in map(approvals.get, incident.approvals):
        lapsed = Decision(
            answer="expired", approver="nobody", at=datetime.now(UTC), note="It is no longer needed."
        )
        hosted.alerts.answered(approval.but(decision=approval.outcome or lapsed))
        approvals.close(approval.request.id)
    hosted.amend(lambda docket: docket.without(incident))


DUTIES: tuple[Callable[[Hosted, Incident], Incident], ...] = (
    show_answers,
    _follow_rerun,
    _withdraw_disproved,
    _give_up,
    _escalate_if_still_red,
    _end_if_over,
)
