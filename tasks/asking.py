"""The nodes of `ask`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from prefect import task

from citriage.agents.loop import Agents
from citriage.asking import reporting, researching, steering
from citriage.asking.library import Library, local_sources
from citriage.asking.model import AskReport, Claim, Findings, Passage, clean_question
from citriage.asking.pursuing import Pursuit
from citriage.asking.reach import Reach, reach_of
from citriage.asking.researching import Angle
from citriage.asking.sources.github import GitHubSource
from citriage.asking.sources.slack import SlackSource
from citriage.blocks import slack
from citriage.chat.alerts import SlackAlerts
from citriage.errors import InputError
from citriage.hosting.alerts import Alerts, NoAlerts
from citriage.hosting.hosted import Hosted
from citriage.hosting.targets import Target, hosted_target
from citriage.state.approvals import Approvals, Continuation, Request
from citriage.state.journal import Journal
from citriage.state.store import Store
from citriage.workspace.repository import Repository

from .github import open_hosted
from .kit import NODE, Kit, publish_artifact


class Enquiry:
    """One question, joined to the sources that it may use."""

    __slots__ = (
        "_again", "_base", "_hours", "alerts", "asked", "caps", "journal", "library", "question", "settings",
    )  # fmt: skip

    def __init__(self, store: Store, given: dict[str, Any]) -> None:
        self.question, self._hours = clean_question(given["question"]), given["approval_timeout"]
        target = hosted_target(given["target"])
        hosted = target and open_hosted(store, target.repository, mode=given["mode"], named_host=target.host)
        repository = (
            hosted.fetch(hosted.facts().default_branch) if hosted else Repository.open(Path(given["target"]))
        )
        reach = reach_of(repository, target, given["sources"])
        self.library, self.settings = _library(store, repository, reach, hosted), reach.settings
        self.caps, self.alerts = (hosted.spend_caps(), _in_slack(hosted)) if hosted else ([], None)
        self._base = given["stored"] or repository.head
        self._again = Continuation(
            flow="ask", parameters=given | {"question": self.question, "stored": self._base}
        )
        self.journal = Journal(
            store, "ask", repository.key, self._base, self.question, given["deep"], reach.sources
        )
        self.asked: list[str] = []
        """The requests that it has made of a person, one for each round that failed."""

    def round(self, find: Callable[[], Findings]) -> Findings:
        return self.journal.step(f"round-{len(self.asked) + 1}", Findings, find)

    def request(self, findings: Findings) -> Request:
        """Stored, so that a later run waits for the same request, with the same expiry."""
        number = len(self.asked) + 1
        occasion = f"Run {self.journal.run}, round {number}"
        fresh = steering.request_for(
            self.question, findings, occasion=occasion, base=self._base, hours=self._hours, again=self._again
        )
        request = self.journal.step(f"request-{number}", Request, lambda: fresh)
        self.asked.append(request.id)
        return request


def _in_slack(hosted: Hosted) -> Alerts | None:
    """Never in an issue instead, as other requests are: this one may quote a private channel."""
    if not hosted.settings.allows("comment"):
        return None
    channel = slack.open_channel(hosted.operator.slack.alerts, hosted.effects)
    return SlackAlerts(channel, hosted.store, NoAlerts(), has_approvers=bool(hosted.operator.slack.approvers))


def _library(store: Store, repository: Repository, reach: Reach, hosted: Hosted | None) -> Library:
    sources, notes = local_sources(store, repository), []
    if "slack" in reach.sources:
        sources["slack"] = SlackSource(slack.open_chat(), reach.settings.slack_channels)
    if "github" in reach.sources and reach.github:
        try:
            sources["github"] = GitHubSource(hosted.host) if hosted else _github_of_clone(store, reach.github)
        except InputError as error:
            if not sources.keys() & reach.sources:
                raise
            notes.append(f"GitHub was not searched: {error}")
    library = Library(repository, {name: sources[name] for name in reach.sources if name in sources})
    library.notes += notes
    return library


def _github_of_clone(store: Store, origin: Target) -> GitHubSource:
    return GitHubSource(open_hosted(store, origin.repository, mode="observe", named_host=origin.host).host)


@task(**NODE)
def list_passages(enquiry: Enquiry) -> AskReport:
    return reporting.listing(enquiry.library, enquiry.question)


@task(**NODE)
def pursue(agents: Agents, enquiry: Enquiry, note: str) -> Findings:
    return Pursuit(agents, enquiry.library, enquiry.question, note).run("question")


@task(**NODE)
def split(agents: Agents, enquiry: Enquiry, note: str) -> list[Angle]:
    return researching.split(agents, enquiry.question, note)


@task(task_run_name="research {path}", **NODE)
def research(agents: Agents, enquiry: Enquiry, angle: Angle, note: str, path: str) -> Findings:
    return researching.research(agents, enquiry.library, enquiry.settings, angle, note, path)


@task(**NODE)
def cross_check(agents: Agents, enquiry: Enquiry, claim: Claim, seen: Sequence[Passage]) -> Claim | None:
    return researching.cross_check(agents, enquiry.library, claim, seen)


@task(**NODE)
def file_answer(run: Kit, enquiry: Enquiry, report: AskReport) -> AskReport:
    cost, notes = run.budget.total(), tuple(dict.fromkeys([*enquiry.library.notes, *report.notes]))
    report = report.but(notes=notes, tokens=cost.tokens, spend_usd=round(cost.usd, 6))
    publish_artifact("answer", "The answer and its sources", reporting.page(report))
    for request in enquiry.asked:
        if request != report.approval:
            Approvals(run.store).close(request)
    if not report.approval:
        run.journal.finish()
    return report
