"""One repository that the operator listed, with all that work on it needs."""

from collections.abc import Callable
from datetime import UTC, datetime

from citriage.agents.budget import Cap
from citriage.frozen import digest
from citriage.hosting.alerts import Alerts, IssueAlerts, NoAlerts
from citriage.hosting.desk import Desk, NotAllowed
from citriage.hosting.docket import Docket, Incident
from citriage.hosting.host import Host
from citriage.hosting.model import Facts, Run, Topic
from citriage.hosting.reading import Reading, read_run
from citriage.operator import Daily, Operator
from citriage.state.effects import Effects
from citriage.triage.report import Report
from citriage.triage.runs import revise_report
from citriage.workspace.repository import Repository


class Hosted:
    __slots__ = ("_key", "alerts", "desk", "effects", "host", "name", "operator", "settings", "store")

    def __init__(
        self, host: Host, operator: Operator, effects: Effects, alerts: Alerts | None = None
    ) -> None:
        """Raises `Unlisted`. With no `alerts`, they go to issues."""
        self.host, self.operator, self.effects, self.store = host, operator, effects, effects.store
        self.name, self.settings = host.name, operator.settings(host.name)
        self.desk = Desk(host, self.settings, effects)
        self.alerts = (alerts or IssueAlerts(self.desk)) if self.settings.allows("comment") else NoAlerts()
        self._key = f"hosted/{digest(host.address, host.name)}"

    def docket(self) -> Docket:
        return self.store.read(f"{self._key}/docket", Docket) or Docket()

    def amend(self, change: Callable[[Docket], Docket]) -> Docket:
        with self.store.lock(f"{self._key}/docket"):
            old = self.docket()
            if (new := change(old)) != old:
                self.store.write(f"{self._key}/docket", new)
        return new

    def revise(self, incident: Incident, change: Callable[[Incident], Incident]) -> Incident:
        """Changes it as it now stands, since other runs may have been added meanwhile."""

        def revised(docket: Docket) -> Docket:
            current = docket.incidents.get(incident.id)
            return docket.with_incidents(change(current)) if current else docket

        return self.amend(revised).incidents.get(incident.id) or change(incident)

    def note(self, incident: Incident, **changes: object) -> Incident:
        return self.revise(incident, lambda current: current.but(**changes))

    def facts(self, *, fresh: bool = False) -> Facts:
        if not fresh and (known := self.docket().facts):
            return known
        facts = self.host.facts()
        self.amend(lambda docket: docket.but(facts=facts))
        return facts

    def key_of(self, run: Run) -> str:
        return f"{self._key}/runs/{run.id}-{run.attempt}"

    def reading(self, run: Run) -> Reading:
        """A run's logs are read once, however often it is announced."""
        return self.store.once(f"{self.key_of(run)}-reading", Reading, lambda: read_run(self.host, run))

    def report(self, incident: Incident) -> Report | None:
        return self.store.read(f"{incident.key}/report", Report)

    def keep_report(self, incident: Incident, report: Report) -> None:
        self.store.write(f"{incident.key}/report", report)
        revise_report(self.store, report)

    def fetch(self, *refs: str) -> Repository:
        """Call it again before a push: an App's token may have run out since."""
        return Repository.fetch(self.facts().clone_url, refs, self.host.git_token())

    def spend_caps(self) -> list[Cap]:
        return [Cap(whose, f"{key}/spend", caps.spend_usd) for whose, key, caps in self._daily()]

    def count_pull(self, topic: Topic) -> None:
        """Takes one of today's pull requests for this topic, or raises `NotAllowed`."""
        with self.store.lock("daily/pulls"):
            counts = {}
            for whose, key, caps in self._daily():
                counts[key] = {*(self.store.read(f"{key}/pulls", list[str]) or ()), digest(topic)}
                if len(counts[key]) > caps.pull_requests:
                    raise NotAllowed(f"{whose} cap on pull requests, {caps.pull_requests}, is reached")
            for key, topics in counts.items():
                self.store.write(f"{key}/pulls", sorted(topics))

    def _daily(self) -> list[tuple[str, str, Daily]]:
        today = f"daily/{datetime.now(UTC):%F}"
        return [
            (f"{self.name}'s daily", f"{today}/{digest(self._key)}", self.settings.daily),
            ("the overall daily", f"{today}/all", self.operator.daily),
        ]
