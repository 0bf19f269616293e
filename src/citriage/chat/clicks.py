"""A click on one of an approval's buttons."""

from collections.abc import Collection
from typing import Literal

from pydantic import AliasPath, Field, field_validator

from citriage.chat import layout
from citriage.chat.alerts import NOTE, show_answer, ticket
from citriage.chat.channel import Channel
from citriage.errors import InputError
from citriage.hosting.model import Reply, Text
from citriage.logs.redact import redact
from citriage.state.approvals import Answer, Approval, Approvals


class Click(Reply):
    """Reads Slack's `block_actions` payload, and our stored form."""

    type: Literal["block_actions"]
    member: str = Field(validation_alias=AliasPath("user", "id"))
    name: Text = Field("", validation_alias=AliasPath("user", "username"))
    channel_id: str = Field(validation_alias=AliasPath("channel", "id"))
    answer: Answer = Field(validation_alias=AliasPath("actions", 0, "action_id"))
    ticket: str = Field(validation_alias=AliasPath("actions", 0, "value"))
    note: Text = Field("", validation_alias=AliasPath("state", "values", NOTE, NOTE, "value"))
    at: float = Field(validation_alias=AliasPath("actions", 0, "action_ts"))

    @field_validator("note")
    @classmethod
    def _without_secrets(cls, note: str) -> str:
        return redact(note)


def take_click(click: Click, approvals: Approvals, approvers: Collection[str], channel: Channel) -> None:
    """Whoever clicked is told in private why it did not count."""
    try:
        approval = _decide(click, approvals, approvers)
    except InputError as refusal:
        channel.chat.whisper(click.channel_id, click.member, layout.remark(f"That did not count: {refusal}."))
    else:
        show_answer(channel, approval)


def _decide(click: Click, approvals: Approvals, approvers: Collection[str]) -> Approval:
    if click.member not in approvers:
        raise InputError(f"you ({click.member}) are not among the approvers in the operator's file")
    request = approvals.get(click.ticket.partition(" ")[0]).request
    if click.ticket != ticket(request):
        raise InputError("this request has expired, and a later one has taken its place")
    return approvals.decide(
        request.id, click.answer, f"{click.name} (Slack {click.member})".strip(), click.note
    )
