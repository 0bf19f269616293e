"""Offers a proven fix as a draft pull request or, where that cannot be, as a patch."""

from typing import NamedTuple

from citriage.checks.causes import find_causes
from citriage.checks.model import CheckRun
from citriage.gate.comparison import failures
from citriage.gate.judge import prove
from citriage.gate.proof import run_all
from citriage.gate.wording import listed
from citriage.hosting import chronicle, texts
from citriage.hosting.alerts import file_notice
from citriage.hosting.desk import NotAllowed
from citriage.hosting.docket import Incident, OwnPull
from citriage.hosting.host import Refused
from citriage.hosting.hosted import Hosted
from citriage.hosting.model import OWN_BRANCHES, Ref, Topic
from citriage.hosting.watching import retire
from citriage.progress import say
from citriage.triage.case import Case
from citriage.triage.report import Failure, Report
from citriage.workspace.repository import Conflict, Repository


class Overtaken(Exception):
    """The branch has moved, and the fix is not proven on its new tip. The message says why."""


class MendedMeanwhile(Exception):
    """The branch has moved, and its new tip does not fail."""


class Offer(NamedTuple):
    ref: Ref
    branch: str
    commit: str
    report: Report


def propose(hosted: Hosted, incident: Incident, case: Case, report: Report) -> Report:
    try:
        return _as_pull(hosted, incident, case, report)
    except MendedMeanwhile:
        return report.with_alert(
            f"{incident.place.branch} has moved on and no longer fails, so nothing is proposed."
        )
    except Overtaken as reason:
        return report.but(failures=tuple(_unproven(failure, str(reason)) for failure in report.failures))
    except (NotAllowed, Refused) as reason:
        return _as_patch(hosted, incident, report, str(reason))


def _as_pull(hosted: Hosted, incident: Incident, case: Case, report: Report) -> Report:
    if not hosted.settings.allows("fix"):
        raise NotAllowed(f"the mode is {hosted.settings.mode}")
    # An approval adds a change after the proven ones have gone out, which makes another pull request.
    topic = incident.topic.about(f"pull {sum(each.outcome == 'unverified' for each in report.failures)}")
    offer = _found(hosted, topic, report) or _opened(hosted, incident, topic, case, report)
    if (earlier := incident.open_fix) and earlier.topic != topic:
        retire(hosted, earlier, f"#{offer.ref.id} takes the place of this.")
    if not (incident.fix and incident.fix.topic == topic):
        memory = case.lab.repository.key
        fix = OwnPull(topic=topic, ref=offer.ref, branch=offer.branch, commit=offer.commit, memory=memory)
        hosted.keep_report(incident, offer.report)
        chronicle.record(hosted.store, "proposed", hosted.note(incident, fix=fix))
    branch = None if hosted.effects.dry_run else offer.branch
    return offer.report.but(branch=branch, tip=offer.commit).with_link("Draft pull request", offer.ref.link)


def _found(hosted: Hosted, topic: Topic, report: Report) -> Offer | None:
    if not (ref := hosted.desk.find_draft(topic)):
        return None
    pull = hosted.host.pull(ref.id)
    return Offer(ref, pull.branch, pull.commit, report)


def _opened(hosted: Hosted, incident: Incident, topic: Topic, case: Case, report: Report) -> Offer:
    base = incident.place.branch
    if not hosted.host.tip(base):
        raise NotAllowed(f"there is no branch {base}")
    hosted.count_pull(topic)
    repository = hosted.fetch(f"refs/heads/{base}")
    commit, report = _on_tip(repository, incident, case, report)
    branch = f"{OWN_BRANCHES}fix-{incident.topic.name[:7]}-{commit[:7]}"
    hosted.desk.push(hosted.fetch(f"refs/heads/{base}"), branch, commit)
    title, body = texts.fix_title(incident, report), texts.pull_body(incident, report)
    return Offer(hosted.desk.draft(topic, branch, base, title, body), branch, commit, report)


def _on_tip(repository: Repository, incident: Incident, case: Case, report: Report) -> tuple[str, Report]:
    """The fixes on the branch as it now stands, gated again if that is not where they were proven."""
    assert report.tip
    tip, proven_on = repository.head, case.intake.last_green if incident.place.pull else report.commit
    if tip == proven_on:
        return report.tip, report
    say("deliver", f"{incident.place.branch} has moved to {tip[:10]}: gating the fix again")
    try:
        start = (
            _carried(repository, proven_on, report.commit, tip) if incident.place.pull and proven_on else tip
        )
        before = run_all(case.lab, start)
        if before.green and not any(failure.outcome == "unverified" for failure in report.failures):
            raise MendedMeanwhile
        candidate = start
        for commit in repository.git("rev-list", "--reverse", f"{report.commit}..{report.tip}").split():
            candidate = _carried(repository, f"{commit}^", commit, candidate)
    except Conflict as conflict:
        raise Overtaken(f"On {tip[:10]}, {conflict}.") from conflict
    return candidate, _gated_again(case, report, before, candidate, tip)


def _carried(repository: Repository, base: str, commit: str, onto: str) -> str:
    parent = repository.git("rev-parse", base).strip()
    return repository.merge(parent, onto, commit, repository.git("log", "-1", "--format=%B", commit))


def _gated_again(case: Case, report: Report, before: CheckRun, candidate: str, tip: str) -> Report:
    fixed = {failure.fingerprint for failure in report.failures if failure.outcome == "fixed"}
    if not fixed:
        return report.with_alert(f"The branch had moved; this is the same change on {tip[:10]}.")
    first = case.journal.step("checks", CheckRun, lambda: run_all(case.lab, report.commit))
    targets = [each for cause in find_causes(first) if cause.fingerprint in fixed for each in cause.targets]
    if targets and before.state(targets) == "green":
        raise MendedMeanwhile
    verdict = prove(case.lab, before.commit, candidate, before=before, targets=targets or None)
    if verdict.verdict != "pass" or not verdict.after:
        raise Overtaken(f"On {tip[:10]} the gate refuses it: {verdict.checks[-1].detail}.")
    if report.status == "fixed" and not verdict.after.green:
        report = report.but(failures=(*report.failures, _of_the_tip(before, verdict.after)))
    return report.with_alert(f"The branch had moved, so the fix was proven again on {tip[:10]}.")


def _of_the_tip(before: CheckRun, after: CheckRun) -> Failure:
    """What is still red must be red without the fix too, and even then the fix is only a part."""
    earlier, later = (
        {str(each) for result in run.red for each in failures(result)} for run in (before, after)
    )
    if new := sorted(later - earlier):
        raise Overtaken(f"With it, {listed(new)} fails there.")
    summary = f"On the branch's new tip, this fails with or without the fix: {listed(sorted(later))}."
    return Failure(
        name=min(later), fingerprint="", category="unknown", confidence=0, summary=summary, excused=True
    )


def _unproven(failure: Failure, reason: str) -> Failure:
    if failure.outcome not in ("fixed", "unverified"):
        return failure
    why = f"The fix shown was made for the failing commit, but the branch has moved. {reason}"
    return failure.with_outcome("escalated", "Carry the fix over to the branch's tip by hand.", why=why)


def _as_patch(hosted: Hosted, incident: Incident, report: Report, reason: str) -> Report:
    """On a pull request, the comment there holds it."""
    if hosted.settings.allows("comment") and not incident.place.pull:
        title, body = (
            f"Suggested fix: {texts.fix_title(incident, report)}",
            texts.patch_body(incident, report, reason),
        )
        link = file_notice(hosted.desk, incident.topic.about("patch"), title, body, report.commit)
        report = report.with_link("The patch", link)
    return report.with_alert(f"There is no pull request: {reason}.")
