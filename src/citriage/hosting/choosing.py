"""Finds the incident that a call of the triage flow is about."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from itertools import islice

from citriage.errors import InputError
from citriage.hosting.admitting import admit
from citriage.hosting.delivering import as_excused, bare_report, diagnosis
from citriage.hosting.docket import Incident
from citriage.hosting.duties import has_more_trust
from citriage.hosting.hosted import Hosted
from citriage.hosting.model import Run
from citriage.hosting.targets import Target
from citriage.state.store import Busy
from citriage.triage.report import Report

RUNS_LOOKED_AT = 300
RETIRED_AFTER = timedelta(days=30)
"""A workflow that has not run for this long, while others have, says nothing of the branch."""


def take_work(hosted: Hosted, target: Target, held: ExitStack) -> tuple[Incident | Report, list[Incident]]:
    """An incident that is now this flow's alone, or else a report; and the other incidents that need work."""
    wanting = _choose(hosted, target)
    if isinstance(wanting, Report):
        return wanting, []
    for incident in wanting:
        with suppress(Busy):
            held.enter_context(hosted.store.lock(incident.flow_lock, wait=False))
            held.enter_context(hosted.store.lock(incident.key))
            return _begin(hosted, incident), [other for other in wanting if other is not incident]
    return diagnosis(hosted, wanting[0], "Another run of citriage is working on it."), []


def _begin(hosted: Hosted, chosen: Incident) -> Incident | Report:
    incident = hosted.docket().incidents.get(chosen.id, chosen)
    if not _needs_flow(hosted, incident):  # another flow ended just now
        return _known_report(hosted, [incident])
    return hosted.note(incident, state="started", claimed=datetime.now(UTC), tries=incident.tries + 1)


def _choose(hosted: Hosted, target: Target) -> list[Incident] | Report:
    """Those that need work, the most fitting first. A report where all is green, or is known already."""
    runs = [hosted.host.run(target.run, target.attempt)] if target.run else _latest_runs(hosted)
    admitted = [(run, admit(hosted, run)) for run in runs]
    run, admission = next((pair for pair in admitted if pair[1].verdict != "green"), admitted[0])
    incidents = list({each.id: each for _, admission in admitted for each in admission.incidents}.values())
    if wanting := [incident for incident in incidents if _needs_flow(hosted, incident)]:
        return sorted(wanting, key=lambda incident: incident.run.id != target.run)
    if incidents:
        return _known_report(hosted, incidents)
    if admission.verdict == "ignored":
        raise InputError(f"run {run.id} is not triaged: {admission.reason}")
    if admission.verdict == "green":
        return bare_report(hosted, run.commit, admission.reason and f"Nothing is done: {admission.reason}.")
    excused = [as_excused(cause.but(reasoning=admission.reason)) for cause in hosted.reading(run).causes]
    return bare_report(hosted, run.commit, "", excused)


def _needs_flow(hosted: Hosted, incident: Incident) -> bool:
    is_done = incident.state in ("handled", "rerun") and hosted.report(incident)
    return not is_done or has_more_trust(hosted, incident)


def _latest_runs(hosted: Hosted) -> list[Run]:
    """Of each workflow on the default branch, newest first."""
    branch = hosted.facts(fresh=True).default_branch
    latest: dict[str, Run] = {}
    for run in islice(hosted.host.runs(branch=branch, status="completed"), RUNS_LOOKED_AT):
        if run.lane not in latest and not run.is_for_pull and _is_decided(hosted, run):
            latest[run.lane] = run
    if not latest:
        raise InputError(f"{hosted.name} has no finished run on {branch}")
    newest = max(run.created for run in latest.values())
    return [run for run in latest.values() if newest - run.created < RETIRED_AFTER]


def _is_decided(hosted: Hosted, run: Run) -> bool:
    if not hosted.settings.covers_workflow(run.workflow, run.path):
        return False
    return run.is_green or (
        run.may_be_red and (run.conclusion != "cancelled" or bool(hosted.reading(run).causes))
    )


def _known_report(hosted: Hosted, incidents: Sequence[Incident]) -> Report:
    """What was found before, at no cost."""
    reports = [hosted.report(incident) or diagnosis(hosted, incident, "") for incident in incidents]
    failures = [failure for report in reports for failure in report.failures if not failure.excused]
    excused = [each for each in reports[0].failures if each.excused] if len(reports) == 1 else []
    links = {label: link for report in reports for label, link in report.links.items()}
    since = ", ".join(str(incident.run.id) for incident in incidents)
    earlier = reports[0].but(failures=(*failures, *excused), links=links, costs={})
    return earlier.with_alert(f"Known since run {since}: nothing was done again.")
