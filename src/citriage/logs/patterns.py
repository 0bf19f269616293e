"""RE2 over bytes: time linear in the input, whatever a log holds."""

from typing import Any

import re2

Pattern = Any  # re2 ships no types


def options() -> Any:
    chosen = re2.Options()
    chosen.encoding = re2.Options.Encoding.LATIN1  # a byte is a character, so stray bytes match like any other
    chosen.max_mem = 48 << 20
    chosen.log_errors = False
    return chosen


def linear(pattern: str) -> Pattern:
    return re2.compile(pattern.encode(), options())
