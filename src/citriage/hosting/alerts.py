"""How citriage calls for a person: the protocol, and GitHub's issues as the place where nothing else is set up."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Protocol, cast

from citriage.frozen import Frozen
from citriage.hosting.desk import Desk
from citriage.hosting.host import Host, Refused
from citriage.hosting.model import Topic
from citriage.state.approvals import Answer, Approval, Request
from citriage.text import fenced, markdown
from citriage.triage.page import failure_section, links_line
from citriage.triage.report import Failure

ANSWER = re.compile(r"/(approve|reject|amend)(?:\s+(.*))?", re.DOTALL | re.IGNORECASE)
NO_ISSUES = (403, 410)


class Alert(Frozen):
    """Plain text throughout, redacted but not escaped."""

    topic: Topic
    repository: str
    commit: str
    title: str
    summary: str = ""
    failures: tuple[Failure, ...] = ()
    """Each with its class, evidence and next steps."""
    next_steps: tuple[str, ...] = ()
    links: dict[str, str] = {}
    """Addresses that GitHub gave, by label."""


class Alerts(Protocol):
    """Each call may be repeated, and then adds nothing. Make the writes through `Effects`."""

    def escalate(self, alert: Alert) -> None: ...

    def follow_up(self, topic: Topic, event: str, text: str) -> None:
        """Plain text under the topic's alert, once for each `event`. Nothing where there is no such alert."""

    def resolve(self, topic: Topic, text: str) -> None:
        """No one need act on the topic's alert any more. Nothing where there is none."""

    def ask(self, request: Request) -> None:
        """The answer goes to `Approvals.decide`."""

    def answered(self, approval: Approval) -> None:
        """The request has an outcome, wherever that came from."""


class NoAlerts:
    """For a repository that is only observed."""

    def _nothing(self, *_: object, **__: object) -> None:
        pass

    escalate = follow_up = resolve = ask = answered = _nothing


class IssueAlerts:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def escalate(self, alert: Alert) -> None:
        file_notice(self._desk, alert.topic, alert.title, "\n\n".join(_paragraphs(alert)), alert.commit)

    def follow_up(self, topic: Topic, event: str, text: str) -> None:
        if issue := self._desk.known_issue(topic):
            self._desk.comment(topic.about(event), issue.id, markdown(text))

    def resolve(self, topic: Topic, text: str) -> None:
        self._desk.close_issue(topic, markdown(text))

    def ask(self, request: Request) -> None:
        facts = [f"**{name}:** {markdown(value)}" for name, value in request.facts().items()]
        how = (
            "Anyone with write access can answer in an issue with a comment: `/approve`, `/reject WHY` or "
            f"`/amend WHAT SHOULD CHANGE`. Where citriage runs, `citriage approve {request.id}` does the same."
        )
        body = "\n\n".join([*facts, fenced(request.change, "diff"), how])
        file_notice(self._desk, question(request), f"Approval needed: {request.action}", body, request.base)

    def answered(self, approval: Approval) -> None:
        if outcome := approval.outcome:
            self.resolve(
                question(approval.request), f"The answer is {outcome.answer}, from {outcome.approver}."
            )


def question(request: Request) -> Topic:
    """With its expiry, so that a request that is renewed is not answered by an old comment."""
    return Topic(name=f"approval {request.id} {request.expires.isoformat()}")


def file_notice(desk: Desk, topic: Topic, title: str, body: str, commit: str, *, reopen: bool = False) -> str:
    """Its address. Where we can open no issue, a comment on the commit at least reaches its author."""
    try:
        return desk.issue(topic, title, body, reopen=reopen).link
    except Refused as refusal:
        if refusal.status not in NO_ISSUES:
            raise
    return desk.comment(topic, commit, f"# {markdown(title)}\n\n{body}").link


def answers_in(host: Host, issue: int) -> Iterator[tuple[Answer, str, str]]:
    """The answer, who gave it and their note, for each comment that counts. Oldest first."""
    for comment in host.comments(issue):
        said = ANSWER.fullmatch(comment.body.strip())
        if said and comment.author and not comment.author.endswith("[bot]"):
            with suppress(Refused):  # what cannot be checked does not count
                if host.can_write(comment.author):
                    yield cast(Answer, said[1].lower()), comment.author, said[2] or ""


def _paragraphs(alert: Alert) -> Iterator[str]:
    yield from filter(None, (markdown(alert.summary), links_line(alert.links)))
    yield from map(failure_section, alert.failures)
    if alert.next_steps:
        yield "**Next**\n\n" + "\n".join(f"- {markdown(step)}" for step in alert.next_steps)
