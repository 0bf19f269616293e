"""The nodes of `ask`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from prefect import task

from citriage.agents.loop import Agents
from citriage.asking import reporting, researching, steering
from citriage.asking.library import Library, local_sources
from citriage.asking.model import AskReport, Claim, Findings, Passage, clean_question
from citriage.asking.pursuing import Pursuit
from citriage.asking.reach import reach_of
from citriage.asking.researching import Angle
from citriage.asking.sources.github import GitHubSource
from citriage.asking.sources.slack import SlackSource
from citriage.blocks import slack
from citriage.errors import InputError
from citriage.hosting.targets import Target, hosted_target
from citriage.state.approvals import Approvals, Continuation, Request
from citriage.state.journal import Journal
from citriage.state.store import Store
from citriage.workspace.repository import Repository

from .github import open_hosted
from .kit import NODE, Kit, publish_artifact


class Enquiry:
    """One question, joined to the sources that it may use."""

    __slots__ = ("_again", "_base", "_hours", "caps", "journal", "library", "question", "settings")

    def __init__(self, store: Store, given: dict[str, Any]) -> None:
        self.question, self._hours = clean_question(given["question"]), given["approval_timeout"]
        target = hosted_target(given["target"])
        hosted = target and open_hosted(store, target.repository, mode=given["mode"], named_host=target.host)
        repository = (
            hosted.fetch(hosted.facts().default_branch) if hosted else Repository.open(Path(given["target"]))
        )
        self.caps = hosted.spend_caps() if hosted else []
        names, self.settings, github = reach_of(repository, target, given["sources"])
        sources, notes = local_sources(store, repository), []
        if "slack" in names:
            sources["slack"] = SlackSource(slack.open_chat(), self.settings.slack_channels)
        if "github" in names and github:
            try:
                sources["github"] = GitHubSource(hosted.host) if hosted else _github_of_clone(store, github)
            except InputError as error:
                if not sources.keys() & names:
                    raise
                notes.append(f"GitHub was not searched: {error}")
        self.library = Library(repository, {name: sources[name] for name in names if name in sources})
        self.library.notes += notes
        self._base = given["stored"] or repository.head
        self._again = Continuation(
            flow="ask", parameters=given | {"question": self.question, "stored": self._base}
        )
        self.journal = Journal(store, "ask", repository.key, self._base, self.question, given["deep"], names)

    def request(self, findings: Findings, number: int) -> Request:
        """Stored, so that a later run waits for the same request, with the same expiry."""
        occasion = f"Run {self.journal.run}, round {number}"
        request = steering.request_for(
            self.question, findings, occasion=occasion, base=self._base, hours=self._hours, again=self._again
        )
        return self.journal.step(f"request-{number}", Request, lambda: request)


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
def file_answer(run: Kit, report: AskReport, asked: Sequence[str]) -> AskReport:
    """`asked` are the requests that this question made of a person."""
    cost = run.budget.total()
    report = report.but(tokens=cost.tokens, spend_usd=round(cost.usd, 6))
    publish_artifact("answer", "The answer and its sources", reporting.page(report))
    for request in asked:
        if request != report.approval:
            Approvals(run.store).close(request)
    if not report.approval:
        run.journal.finish()
    return report
