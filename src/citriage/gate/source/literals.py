"""The values of names, numbers and strings, as each language spells them."""

import re
import unicodedata
from contextlib import suppress

from citriage.gate.source.tree import Node

_NUMBER = re.compile(r"0[xob][\da-f]+|\d*\.?\d*(e[-+]?\d+)?")
_QUOTES = re.compile(r"""[a-zA-Z]*#*(\"\"\"|'''|["'`/])(.*)\1#*[a-z]*""", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:x(\w\w)|u\{(\w{1,5})\}|u(\w{4})|([0-7]{3})|(.))", re.DOTALL)


def read_leaf(node: Node) -> Node:
    text = node.text
    if node.kind == "number":
        node.kind, node.value = "literal", number(text)
    elif node.kind == "word":
        node.kind, node.value = "literal", {"true": True, "false": False}.get(text.lower())
    elif node.kind != "comment":
        node.value = unicodedata.normalize("NFKC", text)  # as Python reads a name
    return node


def number(text: str) -> float:
    """Without its separators and its suffix, as in `1_000L`."""
    found = _NUMBER.match(text.lower().replace("_", ""))
    digits = found[0] if found else ""
    with suppress(ValueError, OverflowError):
        return float(int(digits, 0) if digits[1:2] in ("x", "o", "b") else digits)
    return float("inf")


def read_string(node: Node) -> Node:
    """A literal; or, where it holds expressions, a template of literals and those."""
    pieces = [part for part in node.parts if part.kind not in ("string_start", "string_end")]
    written = [part for part in pieces if re.search("string_|escape_|regex_", part.kind)]
    if len(written) == len(pieces):
        quoted = _QUOTES.fullmatch(node.text)
        node.kind, node.value, node.parts = "literal", _unescaped(quoted[2] if quoted else node.text), []
        return node
    for part in written:
        part.kind, part.value, part.parts = "literal", _unescaped(part.text), []
    node.kind, node.parts = "template", pieces
    return node


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        with suppress(ValueError):
            if code := escape[1] or escape[2] or escape[3] or escape[4]:
                return chr(int(code, 8 if escape[4] else 16))
        return {"n": "\n", "t": "\t", "r": "\r"}.get(escape[5], escape[5] or escape[0])

    return _ESCAPE.sub(character, text)
