"""`citriage status`."""

import argparse
import json
import sys
from itertools import islice
from typing import Any

from rich.console import Console
from rich.table import Table

from citriage.cli.drawing import plain
from citriage.cli.live import show_request
from citriage.cli.options import add_json_option, between
from citriage.cli.reports import COLOURS
from citriage.cli.storage import open_store
from citriage.logs.redact import redact
from citriage.state.approvals import Approvals, Request
from citriage.triage.runs import RunRecord, recent_runs


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--limit", type=between(int, 1), default=10, metavar="N", help="how many runs (%(default)s)"
    )
    add_json_option(parser)


def main(options: argparse.Namespace) -> int:
    store = open_store()
    runs = [_summary(run) for run in islice(recent_runs(store), options.limit)]
    waiting = [approval.request for approval in Approvals(store).unclosed() if not approval.outcome]
    if options.json:
        print(json.dumps({"runs": runs, "approvals": [_described(request) for request in waiting]}))
    else:
        # In a pipe nothing is folded, so that a branch's name can be searched for.
        _draw(Console(highlight=False, width=None if sys.stdout.isatty() else 1000), runs, waiting)
    return 0


def _summary(record: RunRecord) -> dict[str, Any]:
    report = record.report
    return {
        "run": record.run,
        "started": f"{record.started:%F %R}",
        "repository": record.repository,
        "commit": record.commit,
        "status": record.status,
        "branch": report and report.branch,
        "spend_usd": report and report.spend_usd,
    }


def _described(request: Request) -> dict[str, str]:
    facts = {name.lower(): value for name, value in request.facts().items()}
    return {
        "id": request.id,
        **facts,
        "expires": request.expires.isoformat(),
        "change": redact(request.change),
    }


def _draw(console: Console, runs: list[dict[str, Any]], waiting: list[Request]) -> None:
    table = Table(
        "started (UTC)", "repository", "commit", "status", "branch", "spend", box=None, pad_edge=False
    )
    for column in table.columns:
        column.overflow = "fold"
    for run in runs:
        status = plain(run["status"], COLOURS.get(run["status"], "yellow"))
        spend = f"${run['spend_usd']:.2f}" if run["spend_usd"] is not None else ""
        table.add_row(
            run["started"], plain(run["repository"]), run["commit"][:7], status, run["branch"], spend
        )
    console.print(table if runs else "No runs yet. Try `citriage demo`, or `citriage run` in a repository.")
    for request in waiting:
        show_request(console, request)
        console.print(f"Answer with `citriage approve {request.id}` or `citriage reject {request.id}`.")
