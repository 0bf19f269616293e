"""`citriage demo`."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from citriage.cli.launch import connect
from citriage.cli.options import add_json_option
from citriage.cli.run import run_flow
from citriage.demo.shop import build_shop
from citriage.home import home
from citriage.sandbox.toolbox import LENT_PYTHON

# The demo reaches no service, and no server but an embedded one.
AMBIENT = ("ANTHROPIC_", "GITHUB_", "SLACK_", "PREFECT_API_", "PREFECT_PROFILE", "CITRIAGE_STORAGE_")
NOWHERE = dict.fromkeys(("ANTHROPIC_BASE_URL", "GITHUB_API_URL", "SLACK_API_URL"), "http://127.0.0.1:9")


def configure(parser: argparse.ArgumentParser) -> None:
    add_json_option(parser)


def main(options: argparse.Namespace) -> int:
    for name in [name for name in os.environ if name.startswith(AMBIENT)]:
        del os.environ[name]
    os.environ.update(NOWHERE, PREFECT_HOME=str(home() / "demo-prefect"), **{LENT_PYTHON: sys.executable})
    shop = Path(tempfile.mkdtemp(prefix="citriage-demo-")) / "demo-shop"
    build_shop(shop)
    print(f"Built {shop}, with a regression, a lint error and a dependency that broke.", file=sys.stderr)
    connect()
    # It runs only its own code, so it need not ask where there is no sandbox.
    status = run_flow({"target": str(shop), "no_sandbox": True}, as_json=options.json)
    print(f"The repository stays in {shop}.", file=sys.stderr)
    return status
