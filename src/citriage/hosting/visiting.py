"""One visit of the poll or the sweep to a repository. An idle one makes two requests at most."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from citriage.errors import InputError, ServiceError
from citriage.frozen import Frozen
from citriage.hosting.admitting import admit
from citriage.hosting.alerts import answers_in, question
from citriage.hosting.docket import Docket, Incident
from citriage.hosting.duties import ALERTS, drop, tend
from citriage.hosting.hosted import Hosted
from citriage.hosting.model import Issue, Run
from citriage.hosting.watching import note_closed
from citriage.state.approvals import Approvals
from citriage.state.effects import RateLimited
from citriage.text import counted

PAGE = 100
OVERLAP = timedelta(minutes=10)
"""For clocks that differ, and listings that lag."""
LONGEST_RUN = timedelta(hours=12)
FIRST_LOOK_BACK = timedelta(days=7)


class Visit(Frozen):
    runs: int
    """Those that finished since the last visit."""
    incidents: tuple[Incident, ...]
    """All that are open."""

    @property
    def all_green(self) -> bool:
        return not self.incidents


def visit(hosted: Hosted, *, look_back: timedelta | None = None) -> Visit:
    """Then, also where it raises, ask `duties.claim_due` what to start. The sweep gives `look_back`."""
    now, docket = datetime.now(UTC), hosted.docket()
    since = (
        now - look_back
        if look_back
        else docket.visited - OVERLAP
        if docket.visited
        else now - FIRST_LOOK_BACK
    )
    listed = list(
        _listed(hosted, min(since, docket.unfinished_since or since) if docket.visited or look_back else now)
    )
    finished = [run for run in listed if run.is_over and run.updated >= since]
    faults = _admit_all(hosted, finished if docket.visited else _latest_of_each_lane(finished))
    _read_issues(hosted, since)
    tend(hosted)
    _tell_of_repeats(hosted)
    if faults:
        raise faults[0]  # and the next visit starts where this one did
    unfinished = [run.created for run in listed if not run.is_over and now - run.created < LONGEST_RUN]
    docket = hosted.amend(lambda old: old.but(visited=now, unfinished_since=min(unfinished, default=None)))
    return Visit(runs=len(finished), incidents=tuple(docket.incidents.values()))


def _listed(hosted: Hosted, horizon: datetime) -> Iterator[Run]:
    """Whole pages, since a re-run keeps its old place. With no filter, the listing does not stop at 1,000."""
    for number, run in enumerate(hosted.host.runs(), 1):
        yield run
        if number % PAGE == 0 and run.created < horizon:
            return


def _latest_of_each_lane(runs: Sequence[Run]) -> list[Run]:
    decided = (run for run in reversed(runs) if run.conclusion not in ("cancelled", "skipped"))
    return list({run.lane: run for run in decided}.values())


def _admit_all(hosted: Hosted, runs: Sequence[Run]) -> list[ServiceError]:
    """Green runs first, so that no log is read for a failure that is past; then the newest, nearest the tip."""
    faults = []
    for run in sorted(runs, key=lambda run: (not run.is_green, -run.id)):
        try:
            admit(hosted, run)
        except RateLimited:
            raise
        except ServiceError as fault:
            faults.append(fault)
    return faults


def _read_issues(hosted: Hosted, since: datetime) -> None:
    """One listing tells of closed pull requests and of new answers alike."""
    watched = [
        each
        for each in hosted.docket().incidents.values()
        if each.open_fix or each.approvals or each.place.pull
    ]
    changed = {issue.number: issue for issue in hosted.host.issues(since)} if watched else {}
    for incident in watched if changed else ():
        fix, theirs = incident.open_fix, changed.get(incident.place.pull or 0)
        if fix and fix.state == "open" and (ours := changed.get(fix.ref.id)) and not ours.is_open:
            incident = note_closed(hosted, incident, fix, ours.merged)
        if theirs and not theirs.is_open and not incident.open_fix:
            drop(hosted, incident)
        for approval in map(Approvals(hosted.store).get, incident.approvals):
            asked = hosted.desk.known_issue(question(approval.request))
            if asked and asked.id in changed and not approval.outcome:
                _read_answers(hosted, changed[asked.id], approval.request.id)


def _read_answers(hosted: Hosted, issue: Issue, approval: str) -> None:
    standing = f"{issue.comments} {issue.updated}"
    if not issue.comments or hosted.docket().read_issues.get(issue.number) == standing:
        return
    for answer, approver, note in answers_in(hosted.host, issue.number):
        with suppress(InputError):  # an amendment with no note, or a later answer than the one that stands
            Approvals(hosted.store).decide(approval, answer, approver, note)

    def read(docket: Docket) -> Docket:
        return docket.but(read_issues=dict([*docket.read_issues.items(), (issue.number, standing)][-PAGE:]))

    hosted.amend(read)


def _tell_of_repeats(hosted: Hosted) -> None:
    """Once for a visit, however many runs there were, and less often as they add up."""
    for incident in hosted.docket().incidents.values():
        count = len(incident.runs)
        if incident.escalated and count >= 2 * incident.runs_told:
            text = f"It has now failed {counted(count, 'run')}. The latest is run {incident.latest.id}."
            for aspect in ALERTS:
                hosted.alerts.follow_up(incident.topic.about(aspect), f"{2 * incident.runs_told} runs", text)
            hosted.note(incident, runs_told=count)
