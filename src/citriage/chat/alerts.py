"""Escalations and requests for approval in Slack."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from citriage.chat import layout
from citriage.chat.channel import Channel
from citriage.chat.model import Block, Message, NoChat
from citriage.errors import ServiceError
from citriage.frozen import digest
from citriage.hosting.alerts import Alert, Alerts, question
from citriage.hosting.model import Topic
from citriage.progress import say
from citriage.state.approvals import Approval, Request
from citriage.state.store import Store
from citriage.text import counted
from citriage.triage.report import Failure
from citriage.triage.wording import SHOWN_EVIDENCE, evidence_lines, short_diff

SHOWN_FAILURES = 5
NOTE = "note"
BUTTONS = {"approve": "primary", "reject": "danger", "amend": None}


class SlackAlerts:
    """What Slack cannot take goes `elsewhere`, so that a fault of Slack's neither loses it nor fails a run."""

    def __init__(self, channel: Channel, store: Store, elsewhere: Alerts, *, has_approvers: bool) -> None:
        self._channel, self._store, self._elsewhere = channel, store, elsewhere
        self._has_approvers = has_approvers

    def escalate(self, alert: Alert) -> None:
        self._post(alert.topic, alert_message(alert), lambda: self._elsewhere.escalate(alert))

    def follow_up(self, topic: Topic, event: str, text: str) -> None:
        with _noting_faults():
            self._channel.reply(topic, event, text)
        self._elsewhere.follow_up(topic, event, text)

    def resolve(self, topic: Topic, text: str) -> None:
        with _noting_faults():
            self._channel.reply(topic, "resolved", text)
        self._elsewhere.resolve(topic, text)

    def ask(self, request: Request) -> None:
        # No one should approve by a button a change that they can see only in part.
        is_answerable = self._has_approvers and layout.fits_as_code(request.change)
        controls = [
            layout.text_field(NOTE, "Note (needed to amend)"),
            layout.buttons(ticket(request), BUTTONS),
        ]
        how = layout.prose(f"Where citriage runs: citriage status, then citriage approve {request.id}")
        message = _request_message("Approval needed", request, *(controls if is_answerable else ()), how)
        self._post(question(request), message, lambda: self._elsewhere.ask(request))

    def answered(self, approval: Approval) -> None:
        with _noting_faults():
            show_answer(self._channel, approval)
        self._elsewhere.answered(approval)

    def _post(self, topic: Topic, message: Message, divert: Callable[[], None]) -> None:
        diverted = f"diverted/{digest(topic)}"
        if not self._store.read(diverted, bool):
            with _noting_faults():
                return self._channel.post(topic, message)
            self._store.write(diverted, True)
        return divert()


def ticket(request: Request) -> str:
    """What a button carries. With the expiry, so that an old button does not answer a renewed request."""
    return f"{request.id} {digest(question(request))}"


def show_answer(channel: Channel, approval: Approval) -> None:
    """The buttons give way to it."""
    if outcome := approval.outcome:
        news = layout.prose(
            f"The answer is {outcome.answer}, from {outcome.approver}. {outcome.note}".strip()
        )
        channel.conclude(question(approval.request), _request_message("Closed", approval.request, news))


def alert_message(alert: Alert) -> Message:
    more = len(alert.failures) - SHOWN_FAILURES
    return layout.message(
        alert.title,
        layout.prose(f"{alert.repository} at {alert.commit[:10]}. {alert.summary}".strip()),
        layout.links(alert.links),
        *(block for failure in alert.failures[:SHOWN_FAILURES] for block in _failure_blocks(failure)),
        layout.prose(f"And {counted(more, 'more cause')}." if more > 0 else ""),
        layout.listing("Next", alert.next_steps),
    )


def _failure_blocks(failure: Failure) -> Iterator[Block | None]:
    culprit = f", culprit {failure.culprit}" if failure.culprit else ""
    yield {"type": "divider"}
    yield layout.prose(
        f"{failure.name}\n{failure.category} (confidence {failure.confidence:.2f}){culprit}\n{failure.summary}"
    )
    yield layout.code("\n".join(evidence_lines(failure.evidence[:SHOWN_EVIDENCE])))
    yield layout.code(short_diff(failure.hunks))
    yield layout.listing("Next", failure.next_steps)


def _request_message(state: str, request: Request, *ending: Block | None) -> Message:
    facts = "\n".join(f"{name}: {value}" for name, value in request.facts().items() if value)
    return layout.message(
        f"{state}: {request.action}", layout.prose(facts), layout.code(request.change), *ending
    )


@contextmanager
def _noting_faults() -> Iterator[None]:
    try:
        yield
    except NoChat:
        pass
    except ServiceError as fault:
        say("deliver", str(fault), done=True)
