"""Finds the incident that a call of the triage flow is about."""

from datetime import timedelta
from itertools import islice

from citriage.errors import InputError
from citriage.hosting.admitting import Admission, admit
from citriage.hosting.delivering import as_excused, bare_report, diagnosis
from citriage.hosting.docket import Incident
from citriage.hosting.duties import has_more_trust
from citriage.hosting.hosted import Hosted
from citriage.hosting.model import Run
from citriage.hosting.targets import Target
from citriage.triage.report import Report

RUNS_LOOKED_AT = 300
RETIRED_AFTER = timedelta(days=30)
"""A workflow that has not run for this long, while others have, says nothing of the branch."""


def choose(hosted: Hosted, target: Target) -> Incident | Report:
    """A report where there is no work: all is green, or every failure is known already."""
    runs = [hosted.host.run(target.run, target.attempt)] if target.run else _latest_runs(hosted)
    admitted = [(run, admit(hosted, run)) for run in runs]
    if target.run and admitted[0][1].verdict == "ignored":
        raise InputError(f"run {target.run} is not triaged: {admitted[0][1].reason}")
    red = [(run, admission) for run, admission in admitted if admission.incidents]
    if not red:
        reason = admitted[0][1].reason if target.run else ""
        return bare_report(hosted, runs[0].commit, reason and f"Nothing is done: {reason}.")
    own = (incident for run, admission in red for incident in _own(run, admission))
    return next((incident for incident in own if needs_flow(hosted, incident)), None) or _known(hosted, red)


def needs_flow(hosted: Hosted, incident: Incident) -> bool:
    is_done = incident.state in ("handled", "rerun") and hosted.report(incident)
    return not is_done or has_more_trust(hosted, incident)


def _own(run: Run, admission: Admission) -> list[Incident]:
    return [incident for incident in admission.incidents if run.id in incident.runs]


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


def _known(hosted: Hosted, red: list[tuple[Run, Admission]]) -> Report:
    """What was found before, at no cost."""
    own = {incident.id: incident for run, admission in red for incident in _own(run, admission)}
    if not own:
        run, base = red[0][0], red[0][1].incidents[0].place
        why = f"{base} fails in the same way, so this change is not its cause."
        failures = [as_excused(cause.but(reasoning=why)) for cause in hosted.reading(run).causes]
        return bare_report(hosted, run.commit, "", failures)
    reports = [hosted.report(incident) or diagnosis(hosted, incident, "") for incident in own.values()]
    failures = [failure for report in reports for failure in report.failures if not failure.excused]
    links = {label: link for report in reports for label, link in report.links.items()}
    since = ", ".join(str(incident.run.id) for incident in own.values())
    earlier = reports[0].but(failures=tuple(failures), links=links, costs={}, writes=())
    return earlier.with_alert(f"Known since run {since}: nothing was done again.")
