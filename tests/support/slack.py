"""A stand-in for Slack's Web API and Socket Mode on loopback, with its limits and faults.

with FakeSlack() as slack:
    slack.say("#team", "We moved to uv in May.")
    slack.fail("chat.postMessage", HANG_UP, after=True)
    citriage(..., env=slack.env)
"""

import json
import re
import threading
import time
from contextlib import contextmanager
from itertools import count
from queue import SimpleQueue
from urllib.parse import parse_qsl, urlencode

from slack_sdk.signature import SignatureVerifier
from websockets.sync.server import serve

from support.loopback import Loopback, Response

TOKEN = "xoxb-" + "0stand1in" * 4
APP_TOKEN = "xapp-" + "0stand1in" * 4
SIGNING_SECRET = "0stand1in" * 3
GARBAGE = Response(200, b"<html>")
PAGE = 15
LONGEST = {"section": 3000, "header": 150, "button": 75, "input": 2000}


class Refusal(Exception):
    pass


def error(code, **more):
    return Response(200, {"ok": False, "error": code, **more})


def rate_limit(seconds):
    return Response(429, {"ok": False, "error": "ratelimited"}, {"Retry-After": seconds})


def shown(message):
    """All the text of a message's blocks."""
    return "\n".join(text["text"] for _, text in _texts(message["blocks"]))


def click(message, action, member, note=None):
    """The payload that Slack sends when this member presses this button."""
    (buttons,) = (block["elements"] for block in message["blocks"] if block["type"] == "actions")
    fields = {
        block["block_id"]: {block["element"]["action_id"]: {"type": "plain_text_input", "value": note}}
        for block in message["blocks"]
        if block["type"] == "input"
    }
    return {
        "type": "block_actions",
        "user": {"id": member, "username": f"name-of-{member}"},
        "channel": {"id": message["channel"]},
        "message": message,
        "state": {"values": fields},
        "actions": [
            button | {"action_ts": f"{time.time():.6f}"}
            for button in buttons
            if button["action_id"] == action
        ],
    }


def signed(payload, secret=SIGNING_SECRET, age=0):
    """The body and headers of its delivery over HTTP."""
    body, stamp = urlencode({"payload": json.dumps(payload)}).encode(), str(int(time.time() - age))
    signature = SignatureVerifier(secret).generate_signature(timestamp=stamp, body=body)
    return body, {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": signature}


class FakeSlack(Loopback):
    def __init__(self, channels=("dev-alerts", "ci-health", "team")):
        self.channels = {name: f"C{number:09}" for number, name in enumerate(channels)}
        self.messages, self.whispers, self.pings = [], [], []
        self._faults, self._lock, self._serial = [], threading.RLock(), count()

    @property
    def env(self):
        return {"SLACK_BOT_TOKEN": TOKEN, "SLACK_API_URL": f"{self.url}/api/"}

    def posts(self, channel):
        """Oldest first, without replies."""
        return [
            m for m in self.messages if m["channel"] == self.channels[channel[1:]] and "thread_ts" not in m
        ]

    def replies(self, first):
        return [message for message in self.messages if message.get("thread_ts") == first["ts"]]

    def say(self, channel, text, user="U0PERSON", thread=None):
        place = {"channel": self.channels[channel[1:]]} | ({"thread_ts": thread["ts"]} if thread else {})
        return self._add(place | {"text": text, "user": user})

    def fail(self, method, response, *, after=False, times=1):
        """With `after`, the request first takes effect."""
        self._faults += [(method, response, after)] * times

    @contextmanager
    def socket_mode(self):
        """Yields a function that delivers a payload to the connected app, and returns its acknowledgement."""
        connections, over = SimpleQueue(), threading.Event()

        def deliver(payload):
            connection = connections.get(timeout=60)
            connection.send(json.dumps({"type": "interactive", "envelope_id": "e1", "payload": payload}))
            return json.loads(connection.recv(timeout=60))

        with serve(lambda connection: (connections.put(connection), over.wait()), "127.0.0.1", 0) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            self._socket_url = f"ws://127.0.0.1:{server.socket.getsockname()[1]}/link?ticket=1"
            try:
                yield deliver
            finally:
                over.set()

    def answer(self, call):
        method = call.path.removeprefix("/api/").partition("?")[0]
        with self._lock:
            if fault := next((fault for fault in self._faults if fault[0] == method), None):
                self._faults.remove(fault)
            response = self._served(method, call) if not fault or fault[2] else None
        return fault[1] if fault else response

    def _served(self, method, call):
        token = APP_TOKEN if method == "apps.connections.open" else TOKEN
        if call.headers.get("authorization") != f"Bearer {token}":
            return error("invalid_auth")
        is_json = "json" in call.headers.get("content-type", "")
        given = json.loads(call.body) if is_json else dict(parse_qsl(call.body.decode()))
        try:
            if given.get("channel", "") not in ("", *self.channels.values()):
                raise Refusal("channel_not_found")
            return Response(200, {"ok": True} | getattr(self, "_" + method.replace(".", "_"))(given))
        except Refusal as refusal:
            return error(str(refusal))

    def _auth_test(self, _):
        return {"url": "https://acme.slack.example/", "user_id": "U0BOT"}

    def _apps_connections_open(self, _):
        return {"url": self._socket_url}

    def _users_conversations(self, given):
        return _page("channels", [{"id": id_, "name": name} for name, id_ in self.channels.items()], given)

    def _chat_postMessage(self, given):
        self._check(given)
        if "." in given.get("metadata", {}).get("event_type", ""):
            del given["metadata"]
        return {"channel": given["channel"], "ts": self._add(given | {"user": "U0BOT"})["ts"]}

    def _chat_update(self, given):
        self._check(given)
        self._message(given).update(text=given["text"], blocks=given["blocks"])
        return {"channel": given["channel"], "ts": given["ts"]}

    def _chat_postEphemeral(self, given):
        self._check(given)
        self.whispers.append(given)
        return {}

    def _conversations_history(self, given):
        firsts = [m for m in self.messages if m["channel"] == given["channel"] and "thread_ts" not in m]
        return self._listed(reversed(firsts), given)

    def _conversations_replies(self, given):
        first = self._message(given)
        return self._listed([first, *self.replies(first)], given)

    def _listed(self, messages, given):
        hidden = () if given.get("include_all_metadata") in ("1", "true") else ("metadata",)
        listed = [
            {name: value for name, value in message.items() if name not in hidden}
            | (
                {"reply_count": len(replies), "thread_ts": message["ts"]}
                if (replies := self.replies(message))
                else {}
            )
            for message in messages
        ]
        return _page("messages", listed, given)

    def _message(self, given):
        for message in self.messages:
            if (message["channel"], message["ts"]) == (given["channel"], given["ts"]):
                return message
        raise Refusal("message_not_found")

    def _add(self, message):
        self.messages.append(message | {"ts": f"{int(time.time())}.{next(self._serial):06}"})
        return self.messages[-1]

    def _check(self, given):
        """Refuses what is past a limit, and notes whom the message would ping."""
        texts = list(_texts(given["blocks"]))
        if len(given["blocks"]) > 50 or any(
            not 0 < len(text["text"]) <= LONGEST[kind] for kind, text in texts
        ):
            raise Refusal("invalid_blocks")
        for text in [
            {"text": given["text"], "verbatim": True},
            *(t for _, t in texts if t["type"] == "mrkdwn"),
        ]:
            self.pings += re.findall("<[!@][^>]*>" + ("" if text.get("verbatim") else r"|@\w+"), text["text"])


def _texts(blocks):
    for block in blocks:
        yield from ((block["type"], block[name]) for name in ("text", "label") if name in block)
        yield from _texts(block.get("elements", ()))


def _page(field, items, given):
    start = int(given.get("cursor", 0))
    more = str(start + PAGE) if start + PAGE < len(items) else ""
    return {field: items[start : start + PAGE], "response_metadata": {"next_cursor": more}}
