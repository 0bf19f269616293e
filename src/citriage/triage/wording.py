"""The plain sentences that every rendering of a report shares."""

from collections.abc import Sequence

from citriage.text import counted
from citriage.triage.cause import EvidenceLine
from citriage.triage.report import Report

SHOWN_EVIDENCE = 4
SHOWN_DIFF_LINES = 40
LINE_WIDTH = 300


def headline(report: Report) -> str:
    fixed = sum(failure.outcome == "fixed" for failure in report.failures)
    causes = counted(sum(failure.outcome != "flaky" for failure in report.failures), "cause")
    news = {
        "green": "is green, but for flaky tests" if report.failures else "is green",
        "fixed": f"is fixed: {causes}, proven red before and green after",
        "partly_fixed": f"is partly fixed: {fixed} of {causes}",
        "needs_human": f"needs a person: {causes}",
    }
    return f"{report.repository} at {report.commit[:10]} {news[report.status]}"


def cost_line(report: Report) -> str:
    nodes = [f"{node} {cost.tokens:,} tokens, ${cost.usd:.4f}" for node, cost in report.costs.items()]
    spend = (
        f"{report.tokens:,} tokens, ${report.spend_usd:.4f} ({'; '.join(nodes)})" if nodes else "no tokens"
    )
    return f"Checks from {report.checks}. Cost: {spend}."


def evidence_lines(evidence: Sequence[EvidenceLine]) -> list[str]:
    return [
        f"{line.line:>5} | {line.text[:LINE_WIDTH]}" for line in sorted(evidence, key=lambda line: line.line)
    ]


def short_diff(diff: str) -> str:
    lines = [
        line[:LINE_WIDTH]
        for line in diff.rstrip().split("\n")
        if not line.startswith(("diff --git", "index "))
    ]
    more = len(lines) - SHOWN_DIFF_LINES
    return "\n".join([*lines[:SHOWN_DIFF_LINES], *([f"[{counted(more, 'more line')}]"] if more > 0 else [])])
