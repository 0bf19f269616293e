"""Slack's blocks. Slack escapes nothing and checks lengths only on arrival, so all text passes through here."""

import html
import re
from collections.abc import Iterable, Mapping

from citriage.chat.model import Block, Message
from citriage.logs.redact import redact
from citriage.text import ZERO_WIDTH, printable

MOST_BLOCKS = 50
SECTION = 3000
HEADER = 150
LABEL = 75
FENCE = "```"
CUT = "…"


def message(title: str, *blocks: Block | None) -> Message:
    heading = {"type": "header", "text": _plain(" ".join(title.split()), HEADER)}
    return _message(title, [heading, *filter(None, blocks)])


def remark(text: str) -> Message:
    return _message(text, filter(None, [prose(text)]))


def prose(text: str) -> Block | None:
    """Slack refuses an empty section."""
    return {"type": "section", "text": _plain(text, SECTION)} if printable(text).strip() else None


def listing(title: str, items: Iterable[str]) -> Block | None:
    lines = [f"• {item}" for item in items]
    return prose("\n".join([title, *lines])) if lines else None


def code(text: str) -> Block | None:
    return _markup(f"{FENCE}\n{_cut(_unfenced(text), SECTION - 8)}\n{FENCE}") if text.strip() else None


def fits_as_code(text: str) -> bool:
    return len(_unfenced(text)) <= SECTION - 8


def links(by_label: Mapping[str, str]) -> Block | None:
    """The addresses must be the host's own, never a log's."""
    shown = [f"<{_escaped(link)}|{_cut(_escaped(label), HEADER)}>" for label, link in by_label.items()]
    while len("\n".join(shown)) > SECTION:
        shown.pop()
    return _markup("\n".join(shown)) if shown else None


def text_field(name: str, label: str) -> Block:
    element = {"type": "plain_text_input", "action_id": name}
    return {
        "type": "input",
        "block_id": name,
        "optional": True,
        "label": _plain(label, HEADER),
        "element": element,
    }


def buttons(value: str, styles: Mapping[str, str | None]) -> Block:
    """Each is labelled with its action."""
    elements = [
        {"type": "button", "action_id": action, "value": value, "text": _plain(action.capitalize(), LABEL)}
        | ({"style": style} if style else {})
        for action, style in styles.items()
    ]
    return {"type": "actions", "elements": elements}


def _message(text: str, blocks: Iterable[Block]) -> Message:
    return Message(text=_cut(_escaped(text), SECTION), blocks=tuple(blocks)[:MOST_BLOCKS])


def _plain(text: str, most: int) -> Block:
    return {"type": "plain_text", "text": _cut(_escaped(text), most), "emoji": False}


def _markup(text: str) -> Block:
    # Without `verbatim`, a bare @channel would ping.
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}}


def _escaped(text: str) -> str:
    return html.escape(redact(printable(text)), quote=False)


def _unfenced(text: str) -> str:
    return re.sub("`(?=`)", f"`{ZERO_WIDTH}", _escaped(text.rstrip()))


def _cut(escaped: str, most: int) -> str:
    return escaped if len(escaped) <= most else re.sub("&[a-z]*$", "", escaped[: most - len(CUT)]) + CUT
