"""`citriage ask`."""

import argparse
import os
from pathlib import Path
from typing import Any

from citriage.asking.library import Library, local_sources
from citriage.asking.model import AskReport, clean_question
from citriage.asking.reach import reach_of
from citriage.asking.reporting import gist, listing, quoted
from citriage.cli.options import add_flow_options, flow_options
from citriage.cli.storage import open_store
from citriage.hosting.targets import hosted_target
from citriage.operator import SOURCES, SourceName, has_operator_file, operator_for, pin_operator_file
from citriage.workspace.repository import Repository

REMOTE_SOURCES = {"github", "slack"}
WIDEST_LINE = 400


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("question", help="what you want to know, in quotes")
    add("--deep", action="store_true", help="research several angles, and cross-check each claim")
    add("--repository", default=".", metavar="TARGET", help="a local repository, or OWNER/REPO (%(default)s)")
    add("--source", action="append", choices=SOURCES, dest="sources",
        help="search only this; may be repeated (all that are configured)")  # fmt: skip
    add_flow_options(parser, sandbox=False)


def main(options: argparse.Namespace) -> int:
    question, target = clean_question(options.question), options.repository
    mode = None if has_operator_file() else "observe"
    pin_operator_file()
    if hosted := hosted_target(target):
        operator_for(hosted.repository, "observe")
    else:
        repository = Repository.open(Path(target))
        names, target = reach_of(repository, None, options.sources).sources, repository.origin
        is_remote = REMOTE_SOURCES.intersection(options.sources or ()) or REMOTE_SOURCES.issuperset(names)
        if not (is_remote or os.environ.get("ANTHROPIC_API_KEY")):
            return _show(_list_locally(repository, names, question), as_json=options.json)
    from citriage.cli.launch import connect

    connect()
    parameters = {"target": target, "question": question, "deep": options.deep, "sources": options.sources}
    return run_flow(parameters | {"mode": mode} | flow_options(options), as_json=options.json)


def _list_locally(repository: Repository, names: list[SourceName], question: str) -> AskReport:
    """Without Prefect, which takes many times as long to start as the search takes."""
    sources = {
        name: source for name, source in local_sources(open_store(), repository).items() if name in names
    }
    library = Library(repository, sources)
    library.notes += [f"Add `--source {name}` to search that." for name in names if name not in sources]
    return listing(library, question)


def run_flow(parameters: dict[str, Any], *, as_json: bool) -> int:
    """Also how `approve` carries a waiting question on."""
    from citriage.cli.live import has_terminal, live_progress
    from citriage.flows import ask

    parameters = parameters | {"wait_for_approval": has_terminal()}
    with live_progress():
        report = ask.ask(**parameters)
    return _show(report, as_json=as_json)


def _show(report: AskReport, *, as_json: bool) -> int:
    if as_json:
        print(report.model_dump_json())
    else:
        _draw(report)
    return int(report.status not in ("answered", "listed"))


def _draw(report: AskReport) -> None:
    from rich.console import Console

    from citriage.cli.drawing import plain

    lines = []
    for number, claim in enumerate(report.claims, 1):
        lines.append(plain(f"{number}. {claim.statement}{' (disputed)' if claim.against else ''}", "bold"))
        lines += [plain(f"   {quote}", "dim") for quote in quoted(claim)]
    for passage in () if report.claims else report.passages:
        place, text = gist(passage, report.question)
        lines.append(plain(place, "bold cyan") + plain(f"  {passage.heading}", "dim"))
        lines += [plain(f"    {line[:WIDEST_LINE]}") for line in text]
    lines += [plain(note, "yellow") for note in report.notes]
    if report.approval:
        lines.append(plain(f'→ Steer a further try: citriage approve {report.approval} --amend "NOTE"'))
    if report.tokens:
        lines.append(plain(f"{report.tokens:,} tokens, ${report.spend_usd:.4f}", "dim"))
    Console(highlight=False).print(*lines, sep="\n", soft_wrap=True)
