"""Chooses the sandbox, and asks once where there is none."""

import argparse
import sys

from citriage.recipe.model import Recipe
from citriage.sandbox import NoSandbox, Sandbox, choose_sandbox


def add_sandbox_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-sandbox",
        action="store_true",
        help="where bubblewrap is missing, run a local repository's commands on this machine without asking",
    )


def sandbox_for(recipe: Recipe, options: argparse.Namespace) -> Sandbox:
    try:
        return choose_sandbox(allow_host=options.no_sandbox)
    except NoSandbox:
        if not (sys.stdin.isatty() and _agrees(recipe)):
            raise
    options.no_sandbox = True
    return choose_sandbox(allow_host=True)


def _agrees(recipe: Recipe) -> bool:
    print(
        "There is no sandbox here. These would run on this machine, with an empty home folder:",
        file=sys.stderr,
    )
    for step in (*recipe.setup, *recipe.checks):
        print(f"  {step.command!r}", file=sys.stderr)
    print("Run them? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
