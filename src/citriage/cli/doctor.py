"""`citriage doctor`."""

import argparse
import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Literal

from rich.console import Console

from citriage.cli.drawing import plain
from citriage.cli.launch import connect
from citriage.cli.options import add_json_option
from citriage.errors import CitriageError
from citriage.home import home
from citriage.operator import has_operator_file, load_operator, operator_file
from citriage.sandbox import choose_sandbox
from citriage.state.room import require_room

OLDEST_GIT = (2, 38)  # for `merge-tree --write-tree`
MARKS = {"ok": ("✓", "green"), "optional": ("-", "yellow"), "broken": ("✗", "red")}


@dataclass(frozen=True)
class Check:
    name: str
    state: Literal["ok", "optional", "broken"]
    detail: str


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", nargs="?", metavar="OWNER/REPO", help="rehearse this repository on GitHub")
    add_json_option(parser)


def main(options: argparse.Namespace) -> int:
    if options.target:
        from citriage.cli.rehearsal import rehearse

        return rehearse(options.target, options)
    needed = {
        "git": _git,
        "sandbox": _sandbox,
        "state": _state,
        "agents": _agents,
        "operator": _operator,
        "Prefect": _prefect,
    }
    checks = [_checked(name, probe) for name, probe in needed.items()]
    checks += _credentials(saved=checks[-1].state == "ok")
    if options.json:
        print(json.dumps({"checks": [asdict(check) for check in checks]}))
    else:
        console = Console(highlight=False)
        for check in checks:
            console.print(plain(*MARKS[check.state]), plain(f"{check.name:<9} {check.detail}"))
    return int(any(check.state == "broken" for check in checks))


def _checked(name: str, probe: Callable[[], str]) -> Check:
    try:
        return Check(name, "ok", probe())
    except CitriageError as error:
        return Check(name, "broken", str(error))


def _git() -> str:
    said = shutil.which("git") and subprocess.run(["git", "--version"], capture_output=True, text=True).stdout
    if not said or tuple(map(int, re.findall(r"\d+", said)[:2])) < OLDEST_GIT:
        raise CitriageError(
            f"{(said or 'not found').strip()}: install git {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or later"
        )
    return said.strip()


def _sandbox() -> str:
    choose_sandbox(allow_host=False)
    return "bubblewrap starts"


def _state() -> str:
    if not os.access(home(), os.W_OK):
        raise CitriageError(f"{home()} is not writable: set CITRIAGE_HOME to a folder that is")
    require_room()
    return f"{home()}, {shutil.disk_usage(home()).free / 2**30:.0f} GiB free"


def _agents() -> str:
    from citriage.agents.role import check_roles

    check_roles()
    return f"overrides are read from {home() / 'agents'}"


def _operator() -> str:
    if not has_operator_file():
        return "there is no operator's file; only `serve` needs one"
    return f"{operator_file()} lists {', '.join(load_operator().repositories) or 'no repository'}"


def _prefect() -> str:
    return f"{connect()} answers"


def _credentials(*, saved: bool) -> list[Check]:
    """Whether each is there; none is used."""
    from citriage.blocks import saved as blocks

    def check(name: str, variable: str, purpose: str) -> Check:
        if os.environ.get(variable):
            return Check(name, "ok", f"{variable} is set")
        if saved and blocks.is_saved(f"citriage-{name.lower()}-credentials"):
            return Check(name, "ok", "its Prefect block is saved")
        return Check(name, "optional", f"set {variable} {purpose}")

    return [
        check("Anthropic", "ANTHROPIC_API_KEY", "to let Claude write forward fixes"),
        check("GitHub", "GITHUB_TOKEN", "to triage workflow runs and open draft pull requests"),
        check("Slack", "SLACK_BOT_TOKEN", "to get escalations there"),
    ]
