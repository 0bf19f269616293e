"""`citriage build`."""

import argparse
import os
from pathlib import Path
from typing import Any, get_args

from rich.console import Console

from citriage import defaults
from citriage.cli.checkout import open_checkout
from citriage.cli.consent import sandbox_for
from citriage.cli.drawing import plain
from citriage.cli.launch import connect
from citriage.cli.live import has_terminal, live_progress
from citriage.cli.options import add_flow_options, between, flow_options
from citriage.cli.storage import open_store
from citriage.errors import InputError
from citriage.hosting.targets import hosted_target
from citriage.logs.redact import redact
from citriage.operator import has_operator_file, pin_operator_file
from citriage.plans.board import BuildReport
from citriage.plans.order import Delivery, Order, keep_order, order_for
from citriage.plans.plan import Plan, read_plan, read_users_file
from citriage.recipe.model import Step
from citriage.sandbox.toolbox import survey_in_background

COLOURS = {
    "proven": "green",
    "ready": "blue",
    "failed": "bold red",
    "superseded": "strike dim",
    "blocked": "dim",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("request", nargs="?", default="", help="what to build, in a sentence")
    add("--requirements", metavar="FILE", type=Path, help="what to build, in a file")
    add("--issues", nargs="+", metavar="ISSUE", help="what to build, as GitHub issues: 12, or OWNER/REPO#12")
    add(
        "--plan", metavar="FILE", type=Path, help="a plan written by hand; one of plain commands needs no key"
    )
    add("--repository", default=".", metavar="TARGET", help="a local repository, or OWNER/REPO (%(default)s)")
    add("--yes", action="store_true", help="confirm the plan without asking; it approves no merge")
    add("--parallel", type=between(int, 1, defaults.MOST_PARALLEL_TASKS), default=defaults.PARALLEL_TASKS,
        metavar="N", help="how many tasks run at once (%(default)s)")  # fmt: skip
    add("--deliver", choices=get_args(Delivery), default="branch",
        help="all but `branch` wait for a person to approve the diff (%(default)s)")  # fmt: skip
    add_flow_options(parser)


def main(options: argparse.Namespace) -> int:
    # Wrong input is found here, before the seconds that Prefect takes to start.
    requirements = read_users_file(options.requirements) if options.requirements else ""
    request = f"{options.request}\n\n{requirements}".strip()
    plan = read_plan(options.plan) if options.plan else None
    if not (plan or request or options.issues):
        raise InputError("say what to build: a sentence, --requirements, --issues or --plan")
    order = None if hosted_target(options.repository) else _local_order(options, request, plan)
    parameters = {name: getattr(options, name) for name in ("issues", "yes", "parallel", "deliver")}
    parameters |= {
        "target": order.origin if order else options.repository,
        "request": order.request if order else redact(request),
        "plan": plan and os.path.realpath(options.plan),
        "mode": None if has_operator_file() else "fix",
    }
    pin_operator_file()
    connect()
    if order and not options.issues:  # the flow reads those, and adds them to the request
        parameters["stored"] = keep_order(open_store(), order)
    return run_flow(parameters | flow_options(options), as_json=options.json)


def _local_order(options: argparse.Namespace, request: str, plan: Plan | None) -> Order:
    order = order_for(open_checkout(Path(options.repository)), request, plan)
    steps = [
        Step(name="plan", command=line) for task in (plan.tasks if plan else ()) for line in task.commands
    ]
    sandbox_for(order.recipe.but(checks=(*order.recipe.checks, *steps)), options)
    survey_in_background(order.recipe)
    return order


def run_flow(parameters: dict[str, Any], *, as_json: bool) -> int:
    from citriage.flows import build

    parameters["wait_for_approval"] = has_terminal()
    with live_progress():
        report = build.build(**parameters)
    if as_json:
        print(report.model_dump_json())
    else:
        _draw(Console(highlight=False), report)
    return int(report.status != "built")


def _draw(console: Console, report: BuildReport) -> None:
    for wave in dict.fromkeys(task.wave for task in report.tasks):
        tasks = (
            plain(f"{task.id} ({task.state})", COLOURS[task.state])
            for task in report.tasks
            if task.wave == wave
        )
        console.print(plain(f"Wave {wave}:", "dim"), *tasks)
    for event in report.history:
        console.print(plain(f"{event.who}: {event.what}. {event.why}", "yellow"))
    for task in (task for task in report.tasks if task.state == "failed"):
        console.print(plain(f"\n{task.id} failed.", "bold red"), plain(task.summary))
        console.print(*(plain(str(evidence)) for evidence in task.evidence if not evidence.passed))
    branch = f", on the branch {report.branch}" if report.branch else ""
    console.print(plain(f"\n{report.repository}: {report.status.replace('_', ' ')}{branch}", "bold"))
    for line in (*report.links, *(f"→ {step}" for step in report.next_steps)):
        console.print(plain(line), soft_wrap=True)
    spend = f"{report.tokens:,} tokens, ${report.spend_usd:.4f}"
    console.print(plain(f"{spend}. The graph: {report.folder}/graph.html", "dim"), soft_wrap=True)
