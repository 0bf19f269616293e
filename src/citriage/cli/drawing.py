"""Untrusted text for the terminal: never markup, never an escape sequence."""

from rich.text import Text

from citriage.text import printable

DIFF_COLOURS = {"+++": "bold", "---": "bold", "+": "green", "-": "red", "@@": "cyan"}


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def coloured_diff(diff: str) -> Text:
    def style(line: str) -> str:
        return next((colour for start, colour in DIFF_COLOURS.items() if line.startswith(start)), "")

    return Text("\n").join(plain(line, style(line)) for line in diff.split("\n"))
