"""Keeps a verdict short, however much went wrong."""

from collections.abc import Sequence

SHOWN = 5


def listed(items: Sequence[object]) -> str:
    more = f"; and {len(items) - SHOWN} more" if len(items) > SHOWN else ""
    return "; ".join(map(str, items[:SHOWN])) + more
