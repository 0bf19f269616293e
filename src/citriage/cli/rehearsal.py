"""`citriage doctor OWNER/REPO`."""

import argparse
import json

from rich.console import Console

from citriage.cli.doctor import MARKS
from citriage.cli.drawing import plain
from citriage.cli.launch import connect
from citriage.errors import InputError
from citriage.hosting import rehearsing
from citriage.hosting.targets import parse_target
from citriage.operator import has_operator_file, operator_for, pin_operator_file


def rehearse(target: str, options: argparse.Namespace) -> int:
    if not (named := parse_target(target)):
        raise InputError(f"{target!r} is not OWNER/REPO")
    operator = operator_for(named.repository, None if has_operator_file() else "fix")
    pin_operator_file()
    connect()  # the credentials may be in a block
    from citriage.blocks import results
    from citriage.tasks import github

    store, console, seen = results.open_store(), Console(highlight=False, stderr=options.json), []
    hosted = github.open_hosted(
        store, named.repository, operator=operator, dry_run=True, named_host=named.host
    )
    for each in rehearsing.rehearse(hosted):
        console.print(plain(*MARKS[each.state]), plain(f"{each.name:<24} {each.detail}"), soft_wrap=True)
        seen.append(each)
    if options.json:
        print(json.dumps({"checks": [each._asdict() for each in seen]}))
    return int(any(each.state == "broken" for each in seen))
