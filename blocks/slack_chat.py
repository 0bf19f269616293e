"""Slack through its SDK, as `citriage.chat.model.Chat` describes it."""

import html
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from http.client import HTTPException
from itertools import islice
from typing import Any

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.socket_mode import SocketModeClient
from slack_sdk.socket_mode.client import BaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest

from citriage.chat.model import Message, Posted, Said
from citriage.errors import ServiceError
from citriage.logs.redact import redact
from citriage.state.effects import LONGEST_WAIT, RateLimited, Unclear

TIMEOUT_SECONDS = 15
PAUSES = (1.0, 2.0)
PAGE_SIZE = 200
LOOKED_AT = 400
"""How many of the latest messages are searched for a post of ours."""
EVENT_TYPE = "citriage_post"  # with a dot in it, Slack would drop the metadata
CHANNEL_ID = re.compile(r"[CG][A-Z0-9]{8,}")
MAY_HAVE_HAPPENED = ("internal_error", "fatal_error", "service_unavailable", "request_timeout")
# Besides its own errors, the SDK lets through those of the network, and these for a reply that is garbage.
FAULTS = (SlackClientError, OSError, HTTPException, ValueError, AttributeError, KeyError)


class SlackChat:
    def __init__(self, token: str, address: str) -> None:
        # The SDK's own handler would send a post again after a dropped connection.
        self._client = WebClient(token, address, timeout=TIMEOUT_SECONDS, retry_handlers=[])
        self._ids: dict[str, str] = {}

    def post(self, channel: str, message: Message, marker: str, thread: Posted | None) -> Posted:
        reply = self._write(
            "chat.postMessage",
            message,
            **(
                {"channel": thread.channel, "thread_ts": thread.ts}
                if thread
                else {"channel": self._id(channel)}
            ),
            metadata={"event_type": EVENT_TYPE, "event_payload": {"marker": marker}},
            unfurl_links=False,
            unfurl_media=False,
        )
        return Posted(channel=reply["channel"], ts=reply["ts"])

    def find(self, channel: str, marker: str, thread: Posted | None) -> Posted | None:
        place = thread.channel if thread else self._id(channel)
        for each in islice(self._messages(place, thread.ts if thread else None), LOOKED_AT):
            if each.get("metadata", {}).get("event_payload", {}).get("marker") == marker:
                return Posted(channel=place, ts=each["ts"])
        return None

    def replace(self, posted: Posted, message: Message) -> None:
        self._write("chat.update", message, channel=posted.channel, ts=posted.ts)

    def whisper(self, channel: str, member: str, message: Message) -> None:
        self._write("chat.postEphemeral", message, channel=self._id(channel), user=member)

    def history(self, channel: str, most: int) -> list[Said]:
        place = self._id(channel)
        archive = f"{self._read('auth.test')['url']}archives/{place}"
        spoken = (each for each in self._with_threads(place) if each.get("text"))
        return [_said(each, archive) for each in islice(spoken, most)]

    @contextmanager
    def listening(self, app_token: str, hear: Callable[[dict[str, Any]], None]) -> Iterator[None]:
        """Socket Mode. A click is acknowledged once `hear` has taken it."""

        def on_request(client: BaseSocketModeClient, request: SocketModeRequest) -> None:
            if request.type == "interactive":
                hear(request.payload)
            client.send_socket_mode_response({"envelope_id": request.envelope_id})

        with closing(SocketModeClient(app_token, web_client=self._client)) as socket:
            socket.socket_mode_request_listeners.append(on_request)
            try:
                socket.connect()
            except FAULTS as fault:
                raise _explained("apps.connections.open", fault) from None
            yield

    def _with_threads(self, place: str) -> Iterator[dict[str, Any]]:
        for first in self._messages(place, None):
            yield from self._messages(place, first["ts"]) if first.get("reply_count") else [first]

    def _messages(self, place: str, thread: str | None) -> Iterator[dict[str, Any]]:
        method = "conversations.replies" if thread else "conversations.history"
        return self._pages(method, "messages", channel=place, ts=thread, include_all_metadata=True)

    def _id(self, channel: str) -> str:
        if CHANNEL_ID.fullmatch(channel):
            return channel
        name = channel.removeprefix("#").lower()
        if name not in self._ids:
            joined = self._pages("users.conversations", "channels", types="public_channel,private_channel")
            self._ids = {each["name"]: each["id"] for each in joined}
        if name not in self._ids:
            raise ServiceError(f"the Slack app is in no channel called #{name}: invite it there")
        return self._ids[name]

    def _pages(self, method: str, field: str, **query: object) -> Iterator[dict[str, Any]]:
        cursor = None
        while True:
            page = self._read(method, limit=PAGE_SIZE, cursor=cursor, **query)
            yield from page.get(field, ())
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return

    def _read(self, method: str, **query: object) -> Any:
        given = {name: value for name, value in query.items() if value is not None}
        for pause in PAUSES:
            try:
                return self._call(method, params=given)
            except Unclear:
                time.sleep(pause)
        return self._call(method, params=given)

    def _write(self, method: str, message: Message, **fields: object) -> Any:
        return self._call(method, json=message.model_dump() | fields)

    def _call(self, method: str, retries: int = 2, **request: Any) -> Any:
        """Sent again only after a rate limit, which is a sure sign that nothing was done."""
        try:
            return self._client.api_call(method, **request).data
        except FAULTS as fault:
            if (wait := _wait_asked(fault)) is None or wait > LONGEST_WAIT or not retries:
                raise _explained(method, fault) from None
        time.sleep(wait)
        return self._call(method, retries - 1, **request)


def _wait_asked(fault: Exception) -> int | None:
    if not (isinstance(fault, SlackApiError) and fault.response.status_code == 429):
        return None
    seconds = str(fault.response.headers.get("retry-after"))
    return int(seconds) if seconds.isdecimal() else 1


def _explained(method: str, fault: Exception) -> ServiceError:
    if (wait := _wait_asked(fault)) is not None:
        return RateLimited(f"Slack's rate limit on {method} holds for {wait} s more")
    reply = (
        fault.response.data if isinstance(fault, SlackApiError) and fault.response.status_code < 500 else None
    )
    if isinstance(reply, dict):
        code, needed = str(reply.get("error")), reply.get("needed")
        if re.fullmatch("[a-z_]+", code) and code not in MAY_HAVE_HAPPENED:
            return ServiceError(
                f"Slack refuses {method}: {code}" + (f" (it needs {needed})" if needed else "")
            )
    return Unclear(f"Slack gives no clear answer to {method} ({type(fault).__name__})")


def _said(message: dict[str, Any], archive: str) -> Said:
    thread = (
        f"?thread_ts={message['thread_ts']}"
        if message.get("thread_ts", message["ts"]) != message["ts"]
        else ""
    )
    return Said(
        text=redact(html.unescape(message["text"])),
        author=message.get("user") or message.get("username", ""),
        at=datetime.fromtimestamp(float(message["ts"]), UTC),
        link=f"{archive}/p{message['ts'].replace('.', '')}{thread}",
    )
