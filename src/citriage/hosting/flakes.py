"""Re-runs what looks like a flake, once and only where that is harmless, and files what it shows."""

from citriage.errors import InputError
from citriage.experiments.model import FlakyTest
from citriage.frozen import Frozen, digest
from citriage.hosting import chronicle
from citriage.hosting.alerts import file_notice
from citriage.hosting.docket import Incident
from citriage.hosting.host import Refused
from citriage.hosting.hosted import Hosted
from citriage.hosting.model import Run, Topic
from citriage.hosting.texts import flake_body
from citriage.recipe.survey import rerun_hazard
from citriage.triage.classifying import DOUBTFUL
from citriage.triage.matching import is_same_test
from citriage.triage.report import Failure, Report
from citriage.workspace.repository import Repository

MOST_ISSUES = 5
"""For one run. Where more tests than this fail and pass together, the fault is not theirs."""
RUNS_SHOWN = 20


class Sightings(Frozen):
    runs: tuple[Run, ...] = ()
    measured: FlakyTest | None = None


def with_rerun(hosted: Hosted, incident: Incident, repository: Repository, report: Report) -> Report | None:
    """None where a re-run could teach nothing. Else the report, which says that one was started or why not."""
    own = [failure for failure in report.failures if not failure.excused]
    if not own or not all(_may_pass(incident, failure) for failure in own):
        return None
    if obstacle := _obstacle(hosted, incident, repository, report.commit) or _rerun(hosted, incident):
        if incident.run.attempt > 1:
            report = report.but(failures=tuple(map(_failed_twice, report.failures)))
        return report.with_alert(f"The failed jobs were not re-run: {obstacle}.")

    def awaited(failure: Failure) -> Failure:
        step = "Nothing yet: the failed jobs are running again, and citriage will read the result."
        return (
            failure.with_outcome("unverified", step)
            if failure in own and failure.outcome != "flaky"
            else failure
        )

    return report.but(failures=tuple(map(awaited, report.failures)))


def _failed_twice(failure: Failure) -> Failure:
    step = "Compare the job's system, services and secrets with the checks run here."
    is_open = failure.outcome == "escalated" and not failure.excused
    return failure.with_outcome("escalated", step, why="In CI it has failed again.") if is_open else failure


def _may_pass(incident: Incident, failure: Failure) -> bool:
    only_in_ci = failure.fingerprint in incident.fingerprints and failure.confidence <= DOUBTFUL
    looks_flaky = failure.category == "flake" or (only_in_ci and bool(failure.failed_tests))
    return failure.outcome in ("flaky", "escalated") and looks_flaky


def _obstacle(hosted: Hosted, incident: Incident, repository: Repository, commit: str) -> str | None:
    run = incident.run
    if not hosted.settings.allows("fix"):
        return f"the mode is {hosted.settings.mode}"
    if run.attempt > 1:
        return "they have been run again already"
    if hosted.host.tip(run.branch) != run.commit:
        return f"{run.branch} has moved on"
    # GitHub also starts the cancelled jobs again, and those that were skipped for want of any of them.
    unfinished = [job.name for job in hosted.host.jobs(run) if job.conclusion not in ("success", "skipped")]
    return next(filter(None, (rerun_hazard(repository, commit, run.path, name) for name in unfinished)), None)


def _rerun(hosted: Hosted, incident: Incident) -> str | None:
    try:
        hosted.desk.rerun(incident.run)
    except Refused as refusal:
        return str(refusal)
    hosted.note(incident, reran=incident.run.order)
    return None


def follow_rerun(hosted: Hosted, incident: Incident) -> None:
    """A pass makes an issue for each test that was named; a second failure is triaged again."""
    try:
        again = hosted.host.run(incident.run.id)
    except InputError:  # the run was deleted
        hosted.note(incident, state="handled")
        return
    if again.attempt == incident.run.attempt or not again.is_over:
        return
    if again.is_green:
        _passed_again(hosted, incident)
        hosted.amend(lambda docket: docket.with_green(again))
        hosted.revise(incident, lambda now: now.taken_up_again(now.latest))  # if that is still red
    elif again.may_be_red and hosted.reading(again).fingerprints & set(incident.fingerprints):
        hosted.revise(incident, lambda now: now.taken_up_again(again))
    else:  # cancelled, or stopped by something else: that proves nothing
        hosted.note(incident, state="handled")


def _passed_again(hosted: Hosted, incident: Incident) -> None:
    if not 0 < len(incident.tests) <= MOST_ISSUES:
        chronicle.record(hosted.store, "blip", incident, category="infra")
        return
    report = hosted.report(incident)
    filed = [test.name for failure in (report.failures if report else ()) for test in failure.flaky]
    for test in incident.tests:
        if not any(is_same_test(test, name) for name in filed):
            file_flake(hosted, incident, test)


def file_flake(
    hosted: Hosted, incident: Incident, test: str, measured: FlakyTest | None = None
) -> str | None:
    """The address of the test's one issue, where the mode allows it."""
    test = next((logged for logged in incident.tests if is_same_test(logged, test)), test)
    chronicle.record(hosted.store, "flake", incident, subject=test, category="flake")
    if not hosted.settings.allows("comment"):
        return None

    def with_this(old: Sightings | None) -> Sightings:
        old = old or Sightings()
        runs = [*(run for run in old.runs if run.id != incident.run.id), incident.run]
        return Sightings(runs=tuple(runs[-RUNS_SHOWN:]), measured=measured or old.measured)

    seen = hosted.store.update(
        f"flakes/{digest(hosted.host.address, hosted.name, test)}", Sightings, with_this
    )
    topic, body = Topic(name=f"flaky {test}"), flake_body(test, seen.measured, seen.runs)
    return file_notice(hosted.desk, topic, f"Flaky test: {test}", body, incident.run.commit, reopen=True)
