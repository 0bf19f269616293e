"""What `approve` and `reject` share: store the answer, and see that a run acts on it."""

import argparse
import getpass
import importlib
import json
import sys

from citriage.cli.launch import connect
from citriage.cli.options import add_json_option
from citriage.cli.storage import open_store
from citriage.errors import InputError
from citriage.state.approvals import Answer, Approvals

# The command whose `run_flow` runs each flow that can wait, and shows its result.
COMMANDS = {"triage": "run"}


def configure_answer(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", help="as `citriage status` lists it")
    add_json_option(parser)


def answer(options: argparse.Namespace, given: Answer, note: str) -> int:
    approvals = Approvals(open_store())
    asked = approvals.get(options.id)
    attended = approvals.is_attended(asked.request.id)
    if given == "amend" and not (attended or asked.outcome):
        _require_key()
    approval = approvals.decide(options.id, given, getpass.getuser(), note)
    if attended or approval not in approvals.unclosed():
        news = "the waiting run carries on" if attended else "it was acted on before"
        print(f"Approval {options.id}: {given}; {news}.", file=sys.stderr)
        if options.json:
            print(json.dumps({"id": options.id, "answer": given}))
        return 0
    connect()
    continuation = approval.request.continuation
    command = importlib.import_module(f"citriage.cli.{COMMANDS.get(continuation.flow, continuation.flow)}")
    return int(command.run_flow(continuation.parameters, as_json=options.json))


def _require_key() -> None:
    """Before the answer is stored, since the first one stands."""
    connect()
    from citriage.blocks import anthropic

    if anthropic.find_credentials() is None:
        raise InputError("an amendment needs ANTHROPIC_API_KEY; the request still waits")
