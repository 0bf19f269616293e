"""`citriage review`."""

import argparse
import json
from contextlib import suppress
from pathlib import Path
from textwrap import indent
from typing import Any

from rich.console import Console

from citriage.cli.consent import sandbox_for
from citriage.cli.drawing import plain
from citriage.cli.launch import connect
from citriage.cli.live import live_progress
from citriage.cli.options import add_flow_options, flow_options
from citriage.cli.storage import open_store
from citriage.errors import InputError
from citriage.hosting.targets import Target, hosted_target, refuse_local_options
from citriage.operator import MODES, Mode, has_operator_file, operator_for, pin_operator_file
from citriage.review.diff import read_diff
from citriage.review.model import FIRST_FIXES, Finding, ReviewReport
from citriage.review.naming import keep_subject, local_span, subject_of, where_to_look
from citriage.review.sarif import as_sarif
from citriage.review.wording import coverage, first_heading, headline, label
from citriage.sandbox import NoSandbox
from citriage.workspace.repository import Repository

COLOURS = {"critical": "bold red", "major": "red", "ship": "green", "rewrite": "red"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("change", nargs="*", help="a range, a commit, files, a diff file or -, or a pull request's URL; "
        "with none, the uncommitted change, or else the last commit")  # fmt: skip
    add("--repository", default=".", metavar="TARGET", help="a local repository, or OWNER/REPO (%(default)s)")
    add("--sarif", metavar="FILE", help="also write SARIF 2.1.0 there; with -, print it alone")
    add("--dry-run", action="store_true", help="show the review of a pull request, and post nothing")
    add(
        "--mode",
        choices=MODES,
        help="on GitHub, how far to go (the operator's file's; with no file, comment)",
    )
    add_flow_options(parser, approvals=False)


def main(options: argparse.Namespace) -> int:
    # Wrong input is found here, before the seconds that Prefect takes to start.
    sarif_file = _sarif_file(options)
    target, _ = where_to_look(options.repository, options.change)
    parameters = _on_github(target, options) if target else _local(options)
    from citriage.flows import review

    with live_progress():
        report = review.review(**parameters | flow_options(options) | {"dry_run": options.dry_run})
    _show(report, options, sarif_file)
    return int(report.verdict != "ship")


def _sarif_file(options: argparse.Namespace) -> Path | None:
    if options.sarif == "-" and options.json:
        raise InputError("--json and `--sarif -` cannot both have standard output: give --sarif a file")
    file = None if options.sarif in (None, "-") else Path(options.sarif).resolve()
    if file and (file.is_dir() or not file.parent.is_dir()):
        raise InputError(f"--sarif {options.sarif} must name a file in a folder that exists")
    return file


def _local(options: argparse.Namespace) -> dict[str, Any]:
    if options.mode:
        raise InputError("--mode is for a repository on GitHub, and this one is a folder")
    repository = Repository.open(Path(options.repository))
    folder = Path.cwd() if all(map(Path.exists, map(Path, options.change))) else Path(options.repository)
    subject = subject_of(repository, local_span(repository, options.change, folder))
    read_diff(repository, subject)  # refuses a change that is too large
    if subject.recipe:
        with suppress(NoSandbox):  # the flow then runs no code, and says so
            sandbox_for(subject.recipe, options)
    connect()
    return {"target": repository.origin, "stored": keep_subject(open_store(), subject)}


def _on_github(target: Target, options: argparse.Namespace) -> dict[str, Any]:
    refuse_local_options(vars(options))
    mode: Mode | None = options.mode or (None if has_operator_file() else "comment")
    operator_for(target.repository, mode)
    named = options.repository if hosted_target(options.repository) else target.repository
    pin_operator_file()
    connect()
    return {"target": named, "change": options.change, "mode": mode}


def _show(report: ReviewReport, options: argparse.Namespace, sarif_file: Path | None) -> None:
    if options.json:
        print(report.model_dump_json())
    elif options.sarif == "-":
        print(json.dumps(as_sarif(report)))
    else:
        draw(Console(highlight=False, soft_wrap=True), report)
    if sarif_file:
        try:
            sarif_file.write_text(json.dumps(as_sarif(report), indent=2) + "\n")
        except OSError as error:
            raise InputError(f"{options.sarif} cannot be written: {error.strerror}") from error


def draw(console: Console, report: ReviewReport) -> None:
    for number, finding in enumerate(report.findings):
        if number in (0, FIRST_FIXES):
            console.print(plain("The rest" if number else first_heading(report), "bold underline"))
        _draw_finding(console, finding)
    for write in report.writes:
        console.print(plain(f"Would {write.action}", "bold"), plain(write.content, "dim"), sep="\n")
    for line in coverage(report):
        console.print(plain(line, "red" if line.startswith("Failed") else "dim"))
    if report.cost.tokens:
        console.print(plain(f"Cost: {report.cost.tokens:,} tokens, ${report.cost.usd:.4f}.", "dim"))
    console.print(plain(headline(report), f"bold {COLOURS.get(report.verdict, 'yellow')}"))
    if report.link:
        console.print(plain(report.link))


def _draw_finding(console: Console, finding: Finding) -> None:
    severity = plain(label(finding), COLOURS.get(finding.severity, "yellow"))
    console.print(plain(finding.place, "bold"), severity, plain(", ".join(finding.reviewers), "dim"))
    shown_test = finding.test.content if finding.test and finding.proven else ""
    parts = [(finding.quote, "cyan"), *((text, "") for text in (finding.description, *finding.also))]
    for text, style in [*parts, (finding.proof, "dim"), (shown_test, "dim")]:
        if text:
            console.print(plain(indent(text.strip(), "  "), style))
    console.print()
