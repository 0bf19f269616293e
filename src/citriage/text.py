"""Keeps text from a log, repository, user or model as text, wherever it is shown."""

import re

CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Underscores inside a word, and the punctuation left out here, mean nothing in markdown.
MARKUP = re.compile(r"[\\`*\[\]<>|~&$!#]|(?<![^\W_])_|_(?![^\W_])")
ZERO_WIDTH = "\u200b"


def encodable(text: str) -> str:
    """A file's name or an argument that is not UTF-8 holds lone surrogates, which nothing can print or store."""
    return text.encode(errors="replace").decode()


def printable(text: str) -> str:
    """Without the characters that a terminal would obey."""
    return CONTROLS.sub("", encodable(text))


def markdown(text: str) -> str:
    """One line of markdown that shows exactly this text, and makes no link or mention."""
    line = MARKUP.sub(lambda found: f"\\{found[0]}", " ".join(printable(text).split()))
    line = re.sub(r"@|:(?=//)|(?<=www)\.|#(?=\d)", lambda found: found[0] + ZERO_WIDTH, line)
    return re.sub(r"^(\d*)([-+=.)])(?=[\s=-]|$)", r"\1\\\2", line)


def fenced(text: str, language: str = "text") -> str:
    """A markdown code block that the text cannot close."""
    text = printable(text)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def sentences(*parts: str) -> str:
    """One after another, each closed, though some end in a line quoted from a log."""
    given = filter(None, map(str.strip, parts))
    return " ".join(part if part.endswith((".", "!", "?")) else f"{part}." for part in given)
