"""The narrow client that Slack sits behind."""

from typing import Any, Protocol

from pydantic import AwareDatetime

from citriage.errors import ServiceError
from citriage.frozen import Frozen

Block = dict[str, Any]


class NoChat(ServiceError):
    """Slack is not set up."""


class Message(Frozen):
    """Escaped, redacted and within Slack's limits: make one with `layout.message`."""

    text: str
    """What a notification shows."""
    blocks: tuple[Block, ...]


class Posted(Frozen):
    channel: str
    """Its id."""
    ts: str


class Said(Frozen):
    """A message in a channel's history, as plain text without secrets."""

    text: str
    author: str
    at: AwareDatetime
    link: str


class Chat(Protocol):
    """A channel is `#name` or an id, and the bot must be in it. A write sends one request, or raises `Unclear`."""

    def post(self, channel: str, message: Message, marker: str, thread: Posted | None) -> Posted: ...

    def find(self, channel: str, marker: str, thread: Posted | None) -> Posted | None:
        """Our recent post with this marker."""

    def replace(self, posted: Posted, message: Message) -> None: ...

    def whisper(self, channel: str, member: str, message: Message) -> None:
        """Only this member sees it."""

    def history(self, channel: str, most: int) -> list[Said]:
        """Newest first, each thread after its first message."""
