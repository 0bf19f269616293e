"""Reads TOML from outside."""

import re
import tomllib
from typing import Any

MOST_KEY_PARTS = 100

_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_LONG_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_PART}\.){{{MOST_KEY_PARTS}}}", re.MULTILINE)


def parse_toml(text: str) -> dict[str, Any]:
    """As `tomllib.loads`, whose time and memory grow with the square of a dotted key's length."""
    if _LONG_KEY.search(text):
        raise tomllib.TOMLDecodeError(f"a key has more than {MOST_KEY_PARTS} parts")
    return tomllib.loads(text)
