"""Explains CI logs. Pydantic, Rich and the model's SDK load only where they are used."""

import argparse
import json
import os
import sys
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from citriage import defaults
from citriage.errors import CitriageError, InputError
from citriage.logs import Diagnosis, LogCause
from citriage.logs.diagnosing import diagnose_against, read_passing
from citriage.logs.redact import redact
from citriage.text import counted, printable

if TYPE_CHECKING:
    from rich.console import RenderableType

    from citriage.agents.loop import Agents

SHOWN_TESTS = 10
STYLES = {"bug": "red", "env": "yellow", "dependency": "magenta", "flake": "cyan", "infra": "blue"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("logs", nargs="+", metavar="LOG", help="a plain, .gz or .zip file, or - for standard input")
    add("--passing", metavar="LOG", help="a green log of the same job; what it also printed is discounted")
    add("--offline", action="store_true", help="never ask a model (the default with no ANTHROPIC_API_KEY)")
    add("--excerpt", action="store_true", help="in a terminal, show the excerpt too")
    add("--json", action="store_true", help="print one JSON object a line, one for each log")


def main(options: argparse.Namespace) -> int:
    if [*options.logs, options.passing].count("-") > 1:
        raise InputError("standard input can be read only once")
    green, status = read_passing(options.passing), 0
    for path in options.logs:
        try:
            _report(path, _asked(diagnose_against(path, green), options), options)
        except InputError as error:
            status = error.exit_status
            print(printable(f"citriage: {error}"), file=sys.stderr)
    return status


def _asked(diagnosis: Diagnosis, options: argparse.Namespace) -> Diagnosis:
    """Where the rules are unsure and there is a key, the cheap model reads the excerpt."""
    sure = not diagnosis.failed or diagnosis.confidence >= defaults.MIN_CONFIDENCE
    if sure or options.offline or not os.environ.get("ANTHROPIC_API_KEY") or not (agents := _agents()):
        return diagnosis
    from citriage.agents.classifier import classify

    try:
        answer = classify(agents, diagnosis.causes[0].excerpt)
    except CitriageError as error:
        print(
            printable(f"citriage: the rules' answer stands, since the model gave none: {error}"),
            file=sys.stderr,
        )
        return diagnosis
    if answer.confidence <= diagnosis.confidence:
        return diagnosis
    said = answer.model_dump()
    said["reasoning"] = redact(" ".join(answer.reasoning.split()))
    leading = replace(diagnosis.causes[0], signature="model", **said)
    return replace(diagnosis, causes=(leading, *diagnosis.causes[1:]), **said)


@cache
def _agents() -> "Agents | None":
    """One for the whole call, so that one cap covers all its logs."""
    from citriage.agents.standalone import standalone_agents

    return standalone_agents()


def _report(path: str, diagnosis: Diagnosis, options: argparse.Namespace) -> None:
    if options.json:
        causes = [_fields(cause) for cause in diagnosis.causes]
        print(json.dumps({"file": path, **_fields(diagnosis), "causes": causes}), flush=True)
    else:
        _draw(path, diagnosis, options.excerpt)


def _fields(explanation: Diagnosis | LogCause) -> dict[str, object]:
    return vars(explanation) | {"evidence": [evidence._asdict() for evidence in explanation.evidence]}


def _draw(path: str, diagnosis: Diagnosis, with_excerpt: bool) -> None:
    from rich.console import Console
    from rich.padding import Padding
    from rich.text import Text

    console = Console(highlight=False)
    place = " > ".join(filter(None, [path, diagnosis.job, diagnosis.step]))
    console.print(Text(printable(place), "bold"))
    if not diagnosis.failed:
        console.print(Text(f"  {diagnosis.reasoning}", "green"))
    for cause in diagnosis.causes:
        console.print(Padding(_picture(cause), (0, 0, 1, 2), expand=False))
    if with_excerpt:
        console.print(Text(printable(diagnosis.excerpt)), soft_wrap=True)


def _picture(cause: LogCause) -> "RenderableType":
    from rich.console import Group
    from rich.table import Column, Table
    from rich.text import Text

    style = f"bold {STYLES.get(cause.category, '')}"
    heading = Text.assemble(
        (f"{cause.category} ({cause.confidence:.0%})", style), "  ", printable(cause.reasoning)
    )
    lines = Table.grid(Column(justify="right", style="dim"), Column(overflow="fold"), padding=(0, 2))
    for line, text in sorted(cause.evidence):
        lines.add_row(str(line), Text(printable(text), style if line == cause.evidence[0].line else ""))
    for name in cause.failed_tests[:SHOWN_TESTS]:
        lines.add_row("failed", Text(printable(name)))
    if (more := len(cause.failed_tests) - SHOWN_TESTS) > 0:
        lines.add_row("", f"and {counted(more, 'more test')}")
    return Group(heading, lines)
