"""The plain sentences that every rendering of a review shares, and its markdown."""

from collections.abc import Iterator

from citriage.review.model import FIRST_FIXES, Finding, ReviewReport
from citriage.text import counted, fenced, markdown

MOST_LISTED = 30
LONGEST_TEST = 10_000


def headline(report: ReviewReport) -> str:
    totals = ", ".join(f"{number} {severity}" for severity, number in report.totals.items() if number)
    found = f"{counted(len(report.findings), 'finding')} ({totals})" if totals else "no finding"
    unfinished = (
        f", but {counted(len(report.failures), 'reviewer')} did not finish" if report.failures else ""
    )
    return f"{report.verdict}: {found} in {report.change}, {counted(report.files, 'file')}{unfinished}"


def first_heading(report: ReviewReport) -> str:
    return "Worth a look" if report.verdict == "ship" else "Fix first"


def coverage(report: ReviewReport) -> Iterator[str]:
    """Who looked and who did not, so that `ship` is never read as more than it is."""
    names: dict[tuple[str, str], list[str]] = {}
    for each in report.reviewers:
        names.setdefault((each.state, each.detail), []).append(each.name)
    for state in ("ran", "not run", "failed"):
        for (own, detail), listed in names.items():
            if own == state:
                yield f"{state.capitalize()}: {', '.join(listed)}{f' ({detail})' if detail else ''}."
    if report.dropped:
        yield f"Dropped: {counted(report.dropped, 'claim')} whose quoted code was not at the place given."
    yield from report.notes


def label(finding: Finding) -> str:
    return f"{finding.severity}, proven" if finding.proven else finding.severity


def sentence(finding: Finding) -> str:
    return f"{finding.place} [{label(finding)}] {finding.description} ({', '.join(finding.reviewers)})"


def review_page(report: ReviewReport) -> str:
    """Complete without the inline comments. It leaves out the cost, so equal reviews give equal pages."""
    lines = [markdown(sentence(finding)) for finding in report.findings[:MOST_LISTED]]
    first = [f"{number}. {line}" for number, line in enumerate(lines[:FIRST_FIXES], 1)]
    more = len(report.findings) - MOST_LISTED
    rest = [*(f"- {line}" for line in lines[FIRST_FIXES:]), *([f"- and {more:,} more"] if more > 0 else [])]
    parts = [
        f"## {markdown(headline(report))}",
        *([f"**{first_heading(report)}**", "\n".join(first)] if first else []),
        *(["**The rest**", "\n".join(rest)] if rest else []),
        "---",
        *map(markdown, coverage(report)),
    ]
    return "\n\n".join(parts)


def inline_comment(finding: Finding) -> str:
    parts = [f"**{label(finding)}** ({markdown(', '.join(finding.reviewers))})"]
    parts += map(markdown, filter(None, [finding.description, *finding.also, finding.proof]))
    if finding.proven and finding.test and len(finding.test.content) <= LONGEST_TEST:
        parts += [markdown(f"{finding.test.path}:"), fenced(finding.test.content)]
    return "\n\n".join(parts)
