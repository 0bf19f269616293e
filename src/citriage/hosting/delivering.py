"""Takes a triage's report to where people look."""

from collections.abc import Sequence
from datetime import UTC, datetime

from citriage.hosting import chronicle, texts
from citriage.hosting.collecting import excused_causes, own_causes
from citriage.hosting.docket import Incident, Place, State
from citriage.hosting.flakes import MOST_ISSUES, file_flake, with_rerun
from citriage.hosting.hosted import Hosted
from citriage.hosting.model import Topic
from citriage.hosting.proposing import propose
from citriage.hosting.reading import Reading
from citriage.hosting.secrets import denied_on_purpose, is_denied_secrets
from citriage.triage.case import Case
from citriage.triage.cause import Cause
from citriage.triage.handover import infra_steps
from citriage.triage.report import Failure, Report


def may_change(hosted: Hosted, incident: Incident) -> bool:
    """Whether a fix may become a pull request of ours. On a person's own, it is only suggested."""
    number = incident.place.pull
    return hosted.settings.allows("fix") and (not number or hosted.host.pull(number).is_update)


def deliver(hosted: Hosted, incident: Incident, case: Case | None, report: Report) -> Report:
    """With no `case`, no code was run."""
    incident = hosted.note(incident, mode=hosted.settings.mode)
    if not incident.red:
        return report.with_alert(f"{incident.place} has gone green meanwhile, so nothing is sent.")
    if is_denied_secrets(incident):
        report = report.but(failures=tuple(map(denied_on_purpose, report.failures)))
    if case:
        report = _acted_on(hosted, incident, case, _without_vague(hosted.reading(incident.run), report))
    incident, report = hosted.note(incident), report.with_link("Run", incident.run.link)
    hosted.keep_report(incident, report)
    if incident.place.pull:
        return report.with_link("Comment", refresh_comment(hosted, incident.place))
    _escalate(hosted, incident, report)
    return report


def _without_vague(reading: Reading, report: Report) -> Report:
    """Where CI does not tell what failed in a job, and that job fails here, our own run tells it."""
    if all(each.excused or each.fingerprint in reading.fingerprints for each in report.failures):
        return report
    unrun = {gap.name for gap in report.not_run}
    told = (failed for failed in reading.failed if failed.is_vague and f"job {failed.job.name}" not in unrun)
    vague = {fingerprint for failed in told for fingerprint in failed.fingerprints}
    if not any(each.fingerprint in vague for each in report.failures):
        return report
    report = report.but(failures=tuple(each for each in report.failures if each.fingerprint not in vague))
    return report.with_alert(
        "CI's log does not tell what failed; this is what fails when its job is run here."
    )


def _acted_on(hosted: Hosted, incident: Incident, case: Case, report: Report) -> Report:
    for test in [test for failure in report.failures for test in failure.flaky][:MOST_ISSUES]:
        report = report.with_link(f"Flaky: {test.name}", file_flake(hosted, incident, test.name, test))
    if rerun := with_rerun(hosted, incident, case.lab.repository, report):
        return rerun
    if report.tip and (not incident.place.pull or may_change(hosted, incident)):
        return propose(hosted, incident, case, report)
    return report


def refresh_comment(hosted: Hosted, place: Place) -> str | None:
    """The address of our one comment on this pull request."""
    if not (place.pull and hosted.settings.allows("comment")):
        return None
    with hosted.store.lock(f"comment/{hosted.name}/{place.pull}"):
        reported = [(each, report) for each in hosted.docket().at(place) if (report := hosted.report(each))]
        return hosted.desk.comment(Topic(name="triage"), place.pull, texts.pull_comment(reported)).link


def _escalate(hosted: Hosted, incident: Incident, report: Report) -> None:
    stuck = tuple(
        failure for failure in report.failures if failure.outcome == "escalated" and not failure.excused
    )
    if stuck:
        title = f"{incident.run.workflow} is red on {incident.place}, and needs a person: {stuck[0].name}"
        hosted.alerts.escalate(
            texts.alert_for(incident, "alert", title, failures=stuck, summary=" ".join(report.alerts))
        )
        hosted.note(incident, escalated=True)


def announce_cap(hosted: Hosted, incident: Incident, refusal: str) -> None:
    """Once a day: after a daily cap, every later failure meets it too."""
    steps = ("Raise the cap, in the operator's file or the flow's parameters, if the work is worth it.",)
    alert = texts.alert_for(
        incident, "cap", "citriage has stopped its models at a cap", summary=refusal, next_steps=steps
    )
    hosted.alerts.escalate(alert.but(topic=Topic(name=f"cap {hosted.name} {datetime.now(UTC):%F}")))


def conclude(hosted: Hosted, incident: Incident, report: Report) -> None:
    """The last step of a flow. Until it is done, the incident counts as unfinished."""
    own = [failure for failure in report.failures if not failure.excused]
    for number, failure in enumerate(own):
        spend = 0 if number else report.spend_usd
        chronicle.record(
            hosted.store,
            "triaged",
            incident,
            subject=failure.name,
            category=failure.category,
            spend_usd=spend,
        )

    def concluded(now: Incident) -> Incident:
        state: State = (
            "waiting" if report.is_waiting else "rerun" if now.reran == now.run.order else "handled"
        )
        return now.but(state=state, tries=0, claimed=None, category=own[0].category if own else now.category)

    hosted.revise(incident, concluded)


def diagnosis(hosted: Hosted, incident: Incident, why: str) -> Report:
    """What the logs alone say."""
    run, reading = incident.run, hosted.reading(incident.run)
    failures = [
        *(_as_failure(cause, incident.name) for cause in own_causes(incident, reading)),
        *(as_excused(cause) for cause in excused_causes(hosted, incident, reading)),
    ]
    return bare_report(hosted, run.commit, why, failures)


def bare_report(hosted: Hosted, commit: str, why: str, failures: Sequence[Failure] = ()) -> Report:
    """Of a run of ours that cloned nothing."""
    alerts = (why,) if why else ()
    return Report(
        run="", repository=hosted.name, commit=commit, failures=tuple(failures), alerts=alerts, checks="CI"
    )


def _as_failure(cause: Cause, name: str) -> Failure:
    by_hand = ["Run the failed step on your own machine, and mend what the evidence shows."]
    steps = infra_steps(cause.excerpt) if cause.category == "infra" else by_hand
    return Failure.of(cause, next(iter(cause.failed_tests), name)).with_outcome("escalated", *steps)


def as_excused(cause: Cause) -> Failure:
    return _as_failure(cause, "another failure").but(excused=True, next_steps=())
