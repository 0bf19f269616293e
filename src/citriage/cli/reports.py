"""Draws a triage's report in the terminal."""

from collections.abc import Iterator

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table

from citriage.cli.drawing import coloured_diff, plain
from citriage.triage.report import Failure, Report
from citriage.triage.wording import SHOWN_EVIDENCE, cost_line, evidence_lines, headline, short_diff

COLOURS = {"fixed": "green", "green": "green", "escalated": "red", "needs_human": "red"}


def show_report(report: Report, *, as_json: bool) -> int:
    """Returns the exit status."""
    if as_json:
        print(report.model_dump_json())
    else:
        _draw(Console(highlight=False), report)
    return int(report.needs_person)


def _draw(console: Console, report: Report) -> None:
    for failure in report.failures:
        outcome = plain(failure.outcome.replace("_", " "), f"bold {COLOURS.get(failure.outcome, 'yellow')}")
        facts = Table.grid(padding=(0, 2))
        facts.add_column(style="dim", no_wrap=True)
        facts.add_column(overflow="fold")
        for row in _rows(failure):
            facts.add_row(*row)
        console.print(outcome, plain(failure.name, "bold"))
        console.print(Padding(facts, (0, 0, 0, 2), expand=False))
        for step in failure.next_steps:
            console.print(plain(f"  → {step}"), soft_wrap=True)  # unwrapped, so that a command can be copied
        console.print()
    for gap in report.not_run:
        console.print(plain(f"Not run here: {gap.name}: {gap.reason}", "dim"))
    for write in report.writes:
        console.print(plain(f"Would {write.action}", "bold"), soft_wrap=True)
        console.print(Padding(plain(write.content, "dim"), (0, 0, 0, 2), expand=False), end="")
    for alert in report.alerts:
        console.print(plain(alert, "bold red"))
    console.print(plain(headline(report), f"bold {COLOURS.get(report.status, 'yellow')}"))
    for label, link in report.links.items():
        console.print(plain(f"{label}: {link}"), soft_wrap=True)
    if report.branch and not report.links:
        console.print(
            plain(f"Read the fixes: git log -p {report.commit[:10]}..{report.branch}"), soft_wrap=True
        )
    console.print(plain(cost_line(report), "dim"))


def _rows(failure: Failure) -> Iterator[tuple[str, RenderableType]]:
    yield "class", plain(f"{failure.category} ({failure.confidence:.2f})")
    yield "why", plain(failure.summary)
    if failure.evidence:
        yield "evidence", plain("\n".join(evidence_lines(failure.evidence[:SHOWN_EVIDENCE])))
    if failure.culprit:
        yield "culprit", plain(failure.culprit)
    if fix := failure.fix:
        yield "fix", plain(f"{fix.title}. {fix.explanation}")
        yield "", coloured_diff(short_diff(fix.diff))
        yield "proof", plain("\n".join(f"{check.name}: {check.detail}" for check in fix.proof))
        yield from (("warning", plain(warning, "yellow")) for warning in fix.warnings)
    elif failure.hunks:
        yield "broken by", coloured_diff(short_diff(failure.hunks))
    yield from (("refused", plain(f"{each.title}: {each.first_line}")) for each in failure.refusals)
