"""`citriage run`."""

import argparse
from pathlib import Path
from typing import Any

from citriage import defaults
from citriage.cli.checkout import open_checkout
from citriage.cli.consent import sandbox_for
from citriage.cli.launch import connect
from citriage.cli.live import has_terminal, live_progress
from citriage.cli.options import add_flow_options, between, flow_options
from citriage.cli.reports import show_report
from citriage.cli.storage import open_store
from citriage.errors import InputError
from citriage.hosting.targets import Target, hosted_target, refuse_local_options
from citriage.operator import MODES, Mode, has_operator_file, operator_for, pin_operator_file
from citriage.sandbox.toolbox import survey_in_background
from citriage.triage.intake import keep_intake, local_intake


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", nargs="?", default=".", help="a local repository, OWNER/REPO, or the URL of a workflow run")
    add("--log", metavar="FILE", help="the failing log; without it, the checks are run to get one")
    add("--passing", metavar="LOG", help="a green log of the same job")
    add("--last-green", metavar="REF", help="a commit known to be green; without it, the history is searched")
    add("--max-retries", type=between(int, 0), default=defaults.MAX_RETRIES, metavar="N",
        help="the attempts after the first (%(default)s)")  # fmt: skip
    add("--min-confidence", type=between(float, 0, 1), default=defaults.MIN_CONFIDENCE, metavar="P",
        help="below this, a person decides (%(default)s)")  # fmt: skip
    add("--review", action="store_true", help="review each fix, and attach the findings to it as warnings")
    add("--dry-run", action="store_true", help="show every write, and make none")
    add(
        "--mode",
        choices=MODES,
        help="on GitHub, how far to go (the operator's file's mode; with no file, fix)",
    )
    add_flow_options(parser)


def main(options: argparse.Namespace) -> int:
    # Wrong input is found here, before the seconds that Prefect takes to start.
    target = hosted_target(options.target)
    parameters = _on_github(target, options) if target else _local(options)
    parameters |= {
        name: getattr(options, name) for name in ("max_retries", "min_confidence", "dry_run", "review")
    }
    return run_flow(parameters | flow_options(options), as_json=options.json)


def _local(options: argparse.Namespace) -> dict[str, Any]:
    if options.mode:
        raise InputError(f"--mode is for a repository on GitHub, and {options.target} is a folder")
    repository = open_checkout(Path(options.target))
    intake = local_intake(repository, options.log, options.passing, options.last_green)
    sandbox_for(intake.recipe, options)
    survey_in_background(intake.recipe)
    connect()
    return {"target": repository.origin, "stored": keep_intake(open_store(), intake)}


def _on_github(target: Target, options: argparse.Namespace) -> dict[str, Any]:
    """Whoever names a repository at the terminal, with no operator's file, is its operator."""
    refuse_local_options(vars(options))
    mode: Mode | None = options.mode or (None if has_operator_file() else "fix")
    operator_for(target.repository, mode)
    pin_operator_file()
    connect()
    return {"target": options.target, "mode": mode}


def run_flow(parameters: dict[str, Any], *, as_json: bool) -> int:
    """Also how `approve` carries a waiting run on."""
    from citriage.flows import triage

    parameters = parameters | {"wait_for_approval": has_terminal()}
    with live_progress():
        report = triage.triage(**parameters)
    return show_report(report, as_json=as_json)
