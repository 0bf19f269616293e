"""Sorts finished runs into incidents, before any flow starts or anything is cloned."""

from collections.abc import Collection
from datetime import UTC, datetime
from itertools import islice
from typing import Literal

from citriage.frozen import Frozen
from citriage.hosting.docket import Docket, Incident, Place
from citriage.hosting.hosted import Hosted
from citriage.hosting.model import Run
from citriage.hosting.reading import Reading

Verdict = Literal["new", "known", "green", "ignored"]

RUNS_LOOKED_AT = 100


class Admission(Frozen):
    verdict: Verdict
    reason: str = ""
    """Why a run that did not pass has no incident."""
    incidents: tuple[Incident, ...] = ()
    """Those that its own failures belong to."""


PAST = Admission(verdict="green", reason="a later run of it has passed")


def admit(hosted: Hosted, run: Run) -> Admission:
    """Writes only to our own state, and may be repeated. `duties.tend` and `duties.claim_due` act on it."""
    if run.is_green and not run.is_ours:
        hosted.amend(lambda docket: docket.with_green(run))
    if run.is_green:
        return Admission(verdict="green")
    if run.is_ours:
        _check_own_fix(hosted, run)
    if reason := _reason_to_ignore(hosted, run):
        return _ignored(reason)
    if hosted.docket().is_past(run):
        return PAST
    place = _place_of(hosted, run)
    return _admit_red(hosted, run, place) if isinstance(place, Place) else _ignored(place)


def _reason_to_ignore(hosted: Hosted, run: Run) -> str | None:
    reasons = {
        "it has not finished": not run.is_over,
        "it ran on a branch of citriage's own": run.is_ours,
        f"it ended as {run.conclusion.replace('_', ' ')}": not run.may_be_red,
        "GitHub runs it by itself, from no workflow file": run.event == "dynamic",
        "the operator's filter leaves out its workflow": not hosted.settings.covers_workflow(
            run.workflow, run.path
        ),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _ignored(reason: str) -> Admission:
    return Admission(verdict="ignored", reason=reason)


def _place_of(hosted: Hosted, run: Run) -> Place | str:
    """Or the reason for which it has none."""
    settings, default = hosted.settings, hosted.facts().default_branch
    # A pattern also fits people's own branches, where a push belongs to their pull request.
    is_named = not run.is_for_pull and run.branch in (default, *settings.branches)
    place = Place(branch=run.branch)
    if not is_named:
        place = hosted.store.once(
            f"{hosted.key_of(run)}-place", Place, lambda: _pull_of(hosted, run) or place
        )
    if run.is_for_pull and not place.pull:
        return "it has no open pull request"
    if place.pull and not settings.pull_requests:
        return "the operator has turned pull requests off"
    if not settings.covers_branch(place.branch, default):
        return "the operator's filter leaves out its branch"
    return place


def _pull_of(hosted: Hosted, run: Run) -> Place | None:
    """The run's own list of pull requests is empty for a fork, and need not hold the right one."""
    if run.queue:
        return Place(branch=run.queue["base"], pull=int(run.queue["pull"]))
    pulls = hosted.host.pulls_from(run.source.partition("/")[0], run.branch) if run.source else []
    fitting = (pull for pull in pulls if pull.is_open and pull.source.lower() == run.source.lower())
    return next((Place(branch=pull.base_branch, pull=pull.number) for pull in fitting), None)


def _admit_red(hosted: Hosted, run: Run, place: Place) -> Admission:
    """A run is entered once, so that a late repeat neither blames it anew nor revives what has ended."""
    if not (reading := hosted.reading(run)).causes:
        return _ignored("no job of it failed")
    opened: list[Incident] = []
    own = set(
        hosted.store.once(
            f"{hosted.key_of(run)}-own", list[str], lambda: _enter(hosted, run, reading, place, opened)
        )
    )
    docket = hosted.docket()
    if incidents := _holding(docket.at(place), own):
        return Admission(verdict="new" if opened else "known", incidents=tuple(incidents))
    if not own:
        return Admission(verdict="known", reason=not_its_cause(place))
    return PAST if docket.is_past(run) else _ignored("its incident has ended")


def _enter(hosted: Hosted, run: Run, reading: Reading, place: Place, opened: list[Incident]) -> list[str]:
    """The fingerprints that are not the base branch's. A new incident is added to `opened`."""
    inherited = _on_base(hosted, run, place.branch, reading.fingerprints) if place.pull else []
    own = reading.fingerprints - fingerprints_of(inherited)

    def entered(docket: Docket) -> Docket:
        if docket.is_past(run):
            return docket
        known = _holding(docket.at(place), own)
        if unknown := own - fingerprints_of(known):
            opened.append(_new_incident(run, place, reading, unknown))
        # The comment on a pull request tells of its latest runs only.
        gone = [each for each in docket.at(place) if place.pull and each not in known and not each.open_fix]
        return docket.with_incidents(
            *(incident.seen_in(run) for incident in (*known, *opened)),
            *(incident.gone_from(run) for incident in gone),
        )

    hosted.amend(entered)
    return sorted(own)


def not_its_cause(place: Place) -> str:
    return f"{place.branch} fails in the same way, so this change is not its cause."


def _new_incident(run: Run, place: Place, reading: Reading, fingerprints: Collection[str]) -> Incident:
    causes = [cause for cause in reading.causes if cause.fingerprint in fingerprints]
    tests = tuple(test for cause in causes for test in cause.failed_tests)[:100]
    jobs = (failed.job.name for failed in reading.failed if causes[0].fingerprint in failed.fingerprints)
    return Incident(
        place=place,
        fingerprints=tuple(sorted(fingerprints)),
        name=next(iter([*tests, *jobs]), run.workflow),
        category=causes[0].category,
        tests=tests,
        opened=datetime.now(UTC),
        run=run,
        latest=run,
    )


def _on_base(hosted: Hosted, run: Run, branch: str, fingerprints: set[str]) -> list[Incident]:
    """The base branch's incidents that hold any of these. Its own run may not have been announced yet."""
    base = Place(branch=branch)
    if fingerprints - fingerprints_of(hosted.docket().at(base)):
        listed = hosted.host.runs(workflow_id=run.workflow_id, branch=branch, status="completed")
        decided = (
            each for each in islice(listed, RUNS_LOOKED_AT) if each.conclusion in ("success", "failure")
        )
        if latest := next((each for each in decided if not each.is_for_pull), None):
            admit(hosted, latest)
    return _holding(hosted.docket().at(base), fingerprints)


def _check_own_fix(hosted: Hosted, run: Run) -> None:
    for incident in hosted.docket().incidents.values() if run.may_be_red else ():
        fix = incident.open_fix
        is_its_run = fix and (fix.branch, fix.commit) == (run.branch, run.commit) and not fix.red_run
        if fix and is_its_run and _disproves(hosted, incident, run):
            hosted.revise(incident, lambda now: now.but(fix=now.fix and now.fix.but(red_run=run)))


def _disproves(hosted: Hosted, incident: Incident, run: Run) -> bool:
    """A failure that the fix never claimed to mend, and that the base branch has too, does not."""
    seen, report = hosted.reading(run).fingerprints, hosted.report(incident)
    if report and any(each.outcome == "escalated" and not each.excused for each in report.failures):
        return seen >= set(incident.fingerprints)
    others = [
        other for other in _on_base(hosted, run, incident.place.branch, seen) if other.id != incident.id
    ]
    return bool(seen - fingerprints_of(others))


def _holding(incidents: Collection[Incident], fingerprints: set[str]) -> list[Incident]:
    return [incident for incident in incidents if fingerprints.intersection(incident.fingerprints)]


def fingerprints_of(incidents: Collection[Incident]) -> set[str]:
    return {fingerprint for incident in incidents for fingerprint in incident.fingerprints}
