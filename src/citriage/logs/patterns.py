"""RE2 over bytes: time linear in the input, whatever a log holds."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import re2

Pattern = Any  # re2 ships no types


def _options() -> Any:
    chosen = re2.Options()
    # A byte is a character, so stray bytes match like any other.
    chosen.encoding = re2.Options.Encoding.LATIN1
    chosen.max_mem = 48 << 20
    chosen.log_errors = False
    return chosen


@cache
def linear(pattern: str) -> Pattern:
    return re2.compile(pattern.encode(), _options())


def matcher(patterns: Iterable[str]) -> Callable[[bytes], list[int] | None]:
    """Tells, in one pass over a text, which of the patterns occur in it."""
    group = re2.Set.SearchSet(_options())
    for pattern in patterns:
        group.Add(pattern.encode())
    group.Compile()
    return group.Match  # type: ignore[no-any-return]


def captures(pattern: str, line: bytes) -> dict[str, str]:
    match = linear(pattern).search(line) if "(?P<" in pattern else None
    found = match.groupdict() if match else {}
    return {name.decode(): as_text(value).strip() for name, value in found.items() if value}


def as_text(data: bytes) -> str:
    return data.decode(errors="replace")
