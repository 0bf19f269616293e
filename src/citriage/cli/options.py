"""Options that several commands share."""

import argparse
import re
from collections.abc import Callable
from typing import Any, TypeVar

from citriage import defaults

Number = TypeVar("Number", int, float)

HOURS = {"s": 1 / 3600, "m": 1 / 60, "h": 1, "": 1, "d": 24}


def between(kind: Callable[[str], Number], least: float, most: float = 1e15) -> Callable[[str], Number]:
    def number(text: str) -> Number:
        if not least <= (value := kind(text)) <= most:
            limit = f"from {least:g} to {most:g}" if most < 1e15 else f"{least:g} or more"
            raise argparse.ArgumentTypeError(f"must be {limit}, not {text}")
        return value

    return number


def hours(text: str) -> float:
    if not (found := re.fullmatch(r"(\d{1,4}(?:\.\d+)?) ?([smhd]?)", text.lower())):
        raise argparse.ArgumentTypeError(f"must be hours, or a time such as 90s, 30m or 3d, not {text}")
    return float(found[1]) * HOURS[found[2]]


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--json", action="store_true", help="print JSON alone; progress goes to standard error"
    )


def add_flow_options(
    parser: argparse.ArgumentParser, *, sandbox: bool = True, approvals: bool = True
) -> None:
    """The parameters that every flow has."""
    add_json_option(parser)
    if sandbox:
        from citriage.cli.consent import add_sandbox_option  # it loads the sandbox

        add_sandbox_option(parser)
    add = parser.add_argument
    add("--max-spend-usd", type=between(float, 0), default=defaults.MAX_SPEND_USD, metavar="USD",
        help="a hard cap on what the models cost (%(default)s)")  # fmt: skip
    add("--max-tokens", type=between(int, 0), default=defaults.MAX_TOKENS, metavar="N",
        help="a hard cap on the models' tokens (%(default)s)")  # fmt: skip
    if approvals:
        add("--approval-timeout", type=hours, default=defaults.APPROVAL_HOURS, metavar="HOURS",
            help="after this long, a request for approval is a no (%(default)s)")  # fmt: skip


def flow_options(options: argparse.Namespace) -> dict[str, Any]:
    return {
        name: getattr(options, name)
        for name in ("max_spend_usd", "max_tokens", "approval_timeout", "no_sandbox")
        if name in options
    }
