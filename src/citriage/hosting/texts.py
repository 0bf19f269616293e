"""What pull requests, comments and issues say."""

from collections.abc import Iterable, Iterator, Sequence

from citriage.experiments.model import FlakyTest
from citriage.hosting.alerts import Alert
from citriage.hosting.docket import Incident
from citriage.hosting.model import Run
from citriage.text import fenced, markdown
from citriage.triage.page import failure_section, links_line
from citriage.triage.report import Report
from citriage.triage.wording import cost_line

LONGEST_PATCH = 30_000


def fix_title(incident: Incident, report: Report) -> str:
    sent = [failure for failure in report.failures if failure.outcome != "awaiting_approval"]
    titles = list(dict.fromkeys(failure.fix.title for failure in sent if failure.fix))
    what = titles[0] if len(titles) == 1 else f"{len(titles)} fixes for {incident.run.workflow}"
    return f"#{incident.place.pull}, adapted: {what}" if incident.place.pull else what


def pull_body(incident: Incident, report: Report) -> str:
    run, pull = incident.run, incident.place.pull
    lead = f"{_run_link(run)} failed on {report.commit}. {_standing(report)}"
    holds = (
        f"This holds the update of #{pull} and what the code needs for it, and can be merged in its place."
    )
    closing = "citriage never merges. Close this to reject it: the same patch will not be proposed again."
    return _joined([lead, *([holds] if pull else []), *_account(report), closing])


def withdrawn_body(incident: Incident, report: Report, red: Run) -> str:
    warning = f"> [!CAUTION]\n> **This is not a proven fix.** It passed the gate, but {_run_link(red)} failed on it."
    return _joined([warning, f"It was made for {_run_link(incident.run)}.", *_account(report)])


def patch_body(incident: Incident, report: Report, reason: str) -> str:
    lead = f"{_run_link(incident.run)} failed on {report.commit}. {_standing(report)}"
    return _joined(
        [lead, f"There is no pull request: {markdown(reason)}.", *_patch(report), *_account(report)]
    )


def pull_comment(open_: Sequence[tuple[Incident, Report]]) -> str:
    """The one comment on a person's pull request, with all that is still open there."""
    if not open_:
        return "The failures that citriage reported here are gone from the latest runs."
    return _joined(part for incident, report in open_ for part in _comment_parts(incident, report))


def _comment_parts(incident: Incident, report: Report) -> Iterator[str]:
    yield f"# {_run_link(incident.run)} failed on {incident.run.commit[:10]}"
    if incident.fix:
        yield f"#{incident.fix.ref.id} holds this update, with the code adapted to it."
    else:
        yield from _patch(report)
    yield from _account(report)


def flake_body(test: str, measured: FlakyTest | None, runs: Sequence[Run]) -> str:
    parts = ["This test has both failed and passed on one commit.", fenced(test)]
    if measured:
        rate = f"In citriage's sandbox it failed {measured.failures} of {measured.runs} runs."
        parts += [f"{rate} {markdown(measured.cause)}", "To see it fail:", fenced(measured.command, "sh")]
    seen = "\n".join(f"- {run.updated:%F}: {_run_link(run)} on {run.commit}" for run in reversed(runs))
    return _joined([*parts, "**Where it has failed lately**", seen])


def alert_for(incident: Incident, aspect: str, title: str, **details: object) -> Alert:
    run = incident.run
    links = {f"{run.workflow}, run {run.id}": run.link} | (
        {"The fix": incident.fix.ref.link} if incident.fix else {}
    )
    alert = Alert(
        topic=incident.topic.about(aspect),
        repository=run.repository_name,
        commit=run.commit,
        title=title,
        links=links,
    )
    return alert.but(**details)


def _standing(report: Report) -> str:
    outcomes = {failure.outcome for failure in report.failures} - {"flaky"}
    if outcomes == {"fixed"}:
        return "**This fixes it:** what was red without this change is green with it, on a clean checkout."
    if outcomes <= {"fixed", "unverified"}:
        return "**Only a green CI run can prove this change.**"
    return "**This mends only a part of it,** so CI will stay red until the rest is mended too."


def _account(report: Report) -> Iterator[str]:
    yield from (f"> **{markdown(alert)}**" for alert in report.alerts)
    yield from map(failure_section, report.failures)
    if report.not_run:
        yield "## Not run by the gate"
        yield "\n".join(f"- {markdown(f'{gap.name}: {gap.reason}')}" for gap in report.not_run)
    yield "---"
    yield markdown(cost_line(report))


def _patch(report: Report) -> Iterator[str]:
    patch = "".join(dict.fromkeys(failure.fix.diff for failure in report.failures if failure.fix))
    if len(patch) > LONGEST_PATCH:
        yield "The suggested patch is too long to show here."
    elif patch:
        yield "<details><summary><b>The suggested patch</b>, for <code>git apply</code></summary>"
        yield from (fenced(patch, "diff"), "</details>")


def _run_link(run: Run) -> str:
    return links_line({f"{run.workflow}, run {run.id}": run.link})


def _joined(parts: Iterable[str]) -> str:
    return "\n\n".join(parts)
