"""The report as markdown: for the Prefect UI, and for pull requests and issues."""

from collections.abc import Iterator

from citriage.text import fenced, markdown
from citriage.triage.report import Failure, Report
from citriage.triage.wording import SHOWN_EVIDENCE, cost_line, evidence_lines, headline, short_diff


def report_page(report: Report) -> str:
    parts = [f"# {markdown(headline(report))}", *(f"> **{markdown(alert)}**" for alert in report.alerts)]
    parts += [f"Branch: {markdown(report.branch)}"] if report.branch else []
    parts += [links_line(report.links)] if report.links else []
    parts += map(failure_section, report.failures)
    for write in report.writes:
        parts += [f"## Would {markdown(write.action)}", *([fenced(write.content)] if write.content else [])]
    if report.not_run:
        parts += ["## Not run here", _bullets(f"{step.name}: {step.reason}" for step in report.not_run)]
    return "\n\n".join([*parts, "---", markdown(cost_line(report))]) + "\n"


def links_line(links: dict[str, str]) -> str:
    """The addresses must be the host's own, never a log's."""
    return " · ".join(f"[{markdown(label)}]({link})" for label, link in links.items())


def failure_section(failure: Failure) -> str:
    return "\n\n".join(_paragraphs(failure))


def _paragraphs(failure: Failure) -> Iterator[str]:
    yield f"## {failure.outcome.replace('_', ' ').capitalize()}: {markdown(failure.name)}"
    culprit = f" · culprit {markdown(failure.culprit)}" if failure.culprit else ""
    yield f"**{failure.category}** (confidence {failure.confidence:.2f}){culprit}"
    yield markdown(failure.summary)
    if failure.evidence:
        yield fenced("\n".join(evidence_lines(failure.evidence[:SHOWN_EVIDENCE])))
    if fix := failure.fix:
        yield f"**{markdown(fix.title)}.** {markdown(fix.explanation)}"
        yield fenced(short_diff(fix.diff), "diff")
        yield "**Proof**"
        yield _bullets(f"{check.name}: {check.detail}" for check in fix.proof)
        yield from (f"> Warning: {markdown(warning)}" for warning in fix.warnings)
    elif failure.hunks:
        yield from ("**The change that broke it**", fenced(short_diff(failure.hunks), "diff"))
    if failure.refusals:
        yield "**Refused by the gate**"
        yield _bullets(f"{refusal.title}: {refusal.first_line}" for refusal in failure.refusals)
    if failure.next_steps:
        yield from ("**Next**", _bullets(iter(failure.next_steps)))


def _bullets(items: Iterator[str]) -> str:
    return "\n".join(f"- {markdown(item)}" for item in items)
