"""A run on GitHub as the origin of a triage."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from citriage.agents.budget import Cap
from citriage.hosting import delivering, duties
from citriage.hosting.choosing import take_work
from citriage.hosting.collecting import OnlyDiagnosed, collect
from citriage.hosting.docket import Incident
from citriage.hosting.secrets import is_denied_secrets, with_secret
from citriage.hosting.targets import Target, refuse_local_options
from citriage.progress import say
from citriage.state.approvals import Approvals, Ask, Continuation, Decision, Request
from citriage.state.store import Store
from citriage.triage.case import Case
from citriage.triage.intake import Intake
from citriage.triage.report import Failure, Report
from citriage.vault import Allowance
from citriage.workspace.repository import Repository

from .github import open_hosted


class GitHubRun:
    repository: Repository
    continuation: Continuation

    def __init__(
        self, store: Store, target: Target, given: dict[str, Any], seek: Ask, held: ExitStack
    ) -> None:
        """`held` keeps the incident's locks until the flow ends. Taken in a task, they could end with it."""
        refuse_local_options(given)
        options = {"mode": given["mode"], "dry_run": given["dry_run"], "named_host": target.host}
        self._hosted = open_hosted(store, target.repository, **options)
        self._given, self._seek = given, seek
        say("collect", f"reading the runs of {self._hosted.name}")
        self._work, self._left = take_work(self._hosted, target, held)

    @property
    def incident(self) -> Incident:
        assert isinstance(self._work, Incident)
        return self._work

    def collect(self) -> Intake | Report:
        if isinstance(self._work, Report):
            say("collect", "there is nothing to run", done=True)
            duties.tend(self._hosted)
            return self._for_the_caller(self._work)
        hosted, incident, run = self._hosted, self._work, self._work.run
        self.continuation = Continuation(flow="triage", parameters=self._given | {"target": run.target})
        try:
            self.repository, intake = collect(hosted, incident)
        except OnlyDiagnosed as why:
            report = delivering.diagnosis(hosted, incident, str(why))
            return self._for_the_caller(delivering.deliver(hosted, incident, None, report))
        say("collect", f"{run.workflow} run {run.id}, at {intake.commit[:10]}", done=True)
        # The first stands, so that a run which is taken up again finds its finished steps.
        return hosted.store.once(f"{incident.key}/intake-{run.id}-{run.attempt}", Intake, lambda: intake)

    def spend_caps(self) -> Sequence[Cap]:
        return self._hosted.spend_caps()

    def ask(self, request: Request) -> Decision | None:
        """No one is asked where a yes would change nothing."""
        hosted = self._hosted
        if not delivering.may_change(hosted, self.incident):
            return None
        asked = Approvals(hosted.store).ask(request)
        if not asked.outcome:
            hosted.revise(self.incident, lambda old: old.but(approvals=tuple({*old.approvals, request.id})))
            hosted.alerts.ask(asked.request)
        decision = None if hosted.effects.dry_run else self._seek(request)
        if decision:
            hosted.alerts.answered(Approvals(hosted.store).get(request.id))
            hosted.revise(
                self.incident, lambda old: old.but(approvals=tuple({*old.approvals} - {request.id}))
            )
        return decision

    def deliver(self, case: Case, report: Report, stopped: str | None) -> Report:
        hosted, incident = self._hosted, self.incident
        if report.is_waiting and not delivering.may_change(hosted, incident):
            report = report.but(failures=tuple(map(_only_suggested, report.failures)))
        if hosted.settings.allows("fix") and not incident.place.pull and not is_denied_secrets(incident):
            asking = self._vault, self.ask, self.continuation
            report = report.but(
                failures=tuple(with_secret(hosted, case, each, *asking) for each in report.failures)
            )
        if stopped:
            delivering.announce_cap(hosted, incident, stopped)
        return self._for_the_caller(delivering.deliver(hosted, incident, case, report))

    def conclude(self, report: Report) -> None:
        if isinstance(self._work, Incident):
            delivering.conclude(self._hosted, self._work, report)

    def _vault(self) -> Allowance:
        from citriage.blocks import vault

        return vault.open_vault(self._hosted.name)

    def _for_the_caller(self, report: Report) -> Report:
        """With what is for whoever started this run, and goes in no post."""
        effects = self._hosted.effects
        for other in self._left:
            report = report.with_alert(f"Also red, and not triaged in this run: {other.run.target}")
        return report.but(writes=tuple(effects.writes)) if effects.dry_run else report


def _only_suggested(failure: Failure) -> Failure:
    if failure.outcome != "awaiting_approval":
        return failure
    return failure.but(approval=None).with_outcome(
        "escalated", "Apply the patch shown; only CI can prove it."
    )
