"""What is owed to open incidents between flows. With nothing to do, it makes no request."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from citriage.errors import ServiceError
from citriage.hosting import chronicle, texts
from citriage.hosting.delivering import refresh_comment
from citriage.hosting.docket import Docket, Incident, Place
from citriage.hosting.flakes import follow_rerun
from citriage.hosting.host import Refused
from citriage.hosting.hosted import Hosted
from citriage.hosting.watching import close_unneeded, is_disproved, withdraw
from citriage.operator import Settings
from citriage.state.approvals import Approval, Approvals, Decision
from citriage.state.store import Busy
from citriage.text import counted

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
        and not hosted.store.is_locked(incident.flow_lock)
    )


def has_more_trust(hosted: Hosted, incident: Incident) -> bool:
    """Whether the operator has raised the mode since it was handled."""
    return not Settings(mode=incident.mode).allows(hosted.settings.mode)


def tend(hosted: Hosted) -> None:
    """Call it after `admit`. A fault with one incident holds up no other, and is raised at the end."""
    faults = []
    for incident in hosted.docket().incidents.values():
        try:
            _tend(hosted, incident)
        except ServiceError as fault:
            faults.append(fault)
    if faults:
        raise faults[0]


def _tend(hosted: Hosted, listed: Incident) -> None:
    """An incident that a flow is working on is left to the next time."""
    if not any(is_owed(hosted, listed) for is_owed, _ in DUTIES):
        return
    with suppress(Busy), hosted.store.lock(listed.key, wait=False):
        for is_owed, duty in DUTIES:
            if (incident := hosted.docket().incidents.get(listed.id)) and is_owed(hosted, incident):
                duty(hosted, incident)


def _answered(hosted: Hosted, incident: Incident) -> list[Approval]:
    approvals = map(Approvals(hosted.store).get, incident.approvals)
    return [approval for approval in approvals if approval.outcome]


def _show_answers(hosted: Hosted, incident: Incident) -> None:
    """One answer is enough to carry on: the flow names those that still wait again."""
    for approval in _answered(hosted, incident):
        hosted.alerts.answered(approval)
    hosted.note(incident, approvals=())


def _give_up(hosted: Hosted, incident: Incident) -> None:
    title = f"citriage broke off {incident.tries} times on {incident.run.workflow} at {incident.place}"
    steps = (f"Read its flow runs in Prefect, then try again: citriage run {incident.run.target}",)
    hosted.alerts.escalate(texts.alert_for(incident, "gave up", title, next_steps=steps))
    hosted.note(incident, state="handled", mode=hosted.settings.mode, escalated=True, tries=0)


def _hours_red(incident: Incident) -> float:
    return (datetime.now(UTC) - incident.opened) / timedelta(hours=1)


def _stays_red(hosted: Hosted, incident: Incident) -> bool:
    waits = bool(incident.red) and incident.state in ("handled", "waiting") and not incident.escalated
    overdue = waits and _hours_red(incident) >= hosted.settings.red_hours
    return overdue and incident.place == Place(branch=hosted.facts().default_branch)


def _escalate_still_red(hosted: Hosted, incident: Incident) -> None:
    title = (
        f"{incident.place} has been red for {counted(round(_hours_red(incident)), 'hour')}: {incident.name}"
    )
    fix = incident.open_fix
    step = f"Review and merge the fix: {fix.ref.link}" if fix else f"Read the run: {incident.latest.link}"
    hosted.alerts.escalate(texts.alert_for(incident, "still red", title, next_steps=(step,)))
    hosted.note(incident, escalated=True)


def _end(hosted: Hosted, incident: Incident) -> None:
    """What GitHub refuses, as for an issue that was locked or deleted, is left as it is."""
    if fix := incident.open_fix:
        with suppress(Refused):
            close_unneeded(hosted, incident, fix)
    for aspect in ALERTS if incident.escalated else ():
        with suppress(Refused):
            news = f"{incident.run.workflow} is green on {incident.place} again."
            hosted.alerts.resolve(incident.topic.about(aspect), news)
    if hosted.settings.allows("comment") and hosted.report(incident):
        with suppress(Refused):
            hosted.desk.close_issue(incident.topic.about("patch"), "The branch is green again.")
            refresh_comment(hosted, incident.place)
    if not incident.place.pull:
        chronicle.record(hosted.store, "green", incident)
    drop(hosted, incident)


def _is_forgotten(hosted: Hosted, incident: Incident) -> bool:
    return datetime.now(UTC) - max(incident.opened, incident.latest.updated) >= FORGOTTEN_AFTER


def drop(hosted: Hosted, incident: Incident) -> None:
    """Its open requests lapse, since nothing would act on a yes."""
    approvals, now = Approvals(hosted.store), datetime.now(UTC)
    lapsed = Decision(answer="expired", approver="nobody", at=now, note="It is no longer needed.")
    for approval in map(approvals.get, incident.approvals):
        with suppress(Refused):
            hosted.alerts.answered(approval.but(decision=approval.outcome or lapsed))
        approvals.close(approval.request.id)
    hosted.amend(lambda docket: docket.without(incident))


Duty = tuple[Callable[[Hosted, Incident], object], Callable[[Hosted, Incident], object]]

DUTIES: tuple[Duty, ...] = (
    (_is_forgotten, drop),
    (lambda hosted, it: it.red and it.state == "waiting" and _answered(hosted, it), _show_answers),
    (lambda _, it: it.state == "rerun", follow_rerun),
    (lambda _, it: is_disproved(it), withdraw),
    (lambda _, it: it.red and it.state == "started" and it.tries >= MAX_TRIES, _give_up),
    (_stays_red, _escalate_still_red),
    (lambda _, it: not it.red and it.state != "rerun", _end),
)
"""When each is owed, and what is then done; in this order."""
