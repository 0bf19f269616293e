"""Picks the command, loads only its module, and turns errors into exit statuses."""

import argparse
import atexit
import errno
import gc
import importlib
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from citriage.errors import CitriageError, InputError, ServerAway
from citriage.state.room import DiskFull, require_room

# Each is a module in this folder with `configure(parser)` and `main(options) -> int`.
COMMANDS = {
    "run": "triage a red repository or workflow run",
    "diagnose": "explain CI logs",
    "gate": "judge a patch",
    "status": "show recent triages and waiting approvals",
    "approve": "approve or amend a waiting change",
    "reject": "reject a waiting change",
    "audit": "spot-check recently passed fixes",
    "review": "review a change",
    "ask": "answer a question, with sources",
    "build": "carry out larger work as a task graph",
    "serve": "run the server, the deployments and the webhook receiver",
    "doctor": "check that this machine is ready",
    "demo": "repair a small broken repository, with no key",
}
INTERRUPTED = 128 + signal.SIGINT
COLLECT_EVERY = 100_000


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def main(arguments: Sequence[str] | None = None) -> int:
    # Loading makes only objects that stay, and looking them over again and again takes a tenth of a run.
    gc.set_threshold(COLLECT_EVERY)
    atexit.register(gc.freeze)
    try:
        return _dispatch(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt:
        print("citriage: interrupted", file=sys.stderr)
        return INTERRUPTED
    except Exception as fault:
        if (error := _explained(fault)) is None:
            raise
        print(f"citriage: {error}", file=sys.stderr)
        return error.exit_status


def _explained(fault: BaseException | None) -> CitriageError | None:
    """None for a fault of our own, whose traceback is wanted."""
    if isinstance(fault, InputError):
        return fault
    try:
        with suppress(InputError):  # a home that cannot be made is not what went wrong
            require_room()  # git and the sandbox each have words of their own for a full disk
    except DiskFull as cause:
        return cause
    if isinstance(fault, CitriageError):
        return fault
    from httpx import HTTPError  # only Prefect's client lets these through

    while fault:
        if isinstance(fault, OSError) and fault.errno in (errno.ENOSPC, errno.EDQUOT):
            return DiskFull("a disk", fault)
        if isinstance(fault, HTTPError):
            return ServerAway(fault)
        fault = fault.__cause__
    return None


def _dispatch(arguments: Sequence[str]) -> int:
    parser = Parser(prog="citriage", description="A red CI run in; a proven fix or a clear hand-over out.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        if name in arguments[:1]:
            module = importlib.import_module(f"citriage.cli.{name}")
            module.configure(command)
            command.set_defaults(main=module.main, refuse=command.error)
    options, unknown = parser.parse_known_args(arguments)
    if unknown:  # so that the advice names the command's own help
        vars(options).get("refuse", parser.error)(f"unrecognized arguments: {' '.join(unknown)}")
    return int(options.main(options))
