"""The nodes of a review."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prefect import task

from citriage.progress import say
from citriage.review import linting, merging, proving, pulls, reviewers, scans
from citriage.review.hearing import Hearing
from citriage.review.model import Finding, Opinion, ReviewReport, Subject
from citriage.review.naming import kept_subject, local_span, subject_of, where_to_look
from citriage.review.wording import headline, review_page
from citriage.sandbox import NoSandbox, choose_sandbox
from citriage.state.store import Store
from citriage.text import counted
from citriage.workspace.lab import Lab
from citriage.workspace.repository import Repository

from .kit import NODE, publish_artifact

if TYPE_CHECKING:
    from citriage.hosting.hosted import Hosted


def take_change(store: Store, given: dict[str, Any]) -> tuple[Repository, Subject, "Hosted | None"]:
    """`given` are the review flow's parameters."""
    names = list(filter(None, [given["change"]] if isinstance(given["change"], str) else given["change"]))
    target, number = where_to_look(given["target"], names)
    if not target:
        return *_local(store, Path(given["target"]), names, given["stored"]), None
    from .github import open_hosted  # PyGithub takes half a second to load

    hosted = open_hosted(
        store, target.repository, mode=given["mode"], dry_run=given["dry_run"], named_host=target.host
    )
    if number is not None:
        return *pulls.pull_subject(hosted, number), hosted
    return *pulls.hosted_subject(hosted, names[0] if names else "HEAD"), hosted


def _local(store: Store, folder: Path, names: list[str], stored: str | None) -> tuple[Repository, Subject]:
    repository = Repository.open(folder)
    if stored:
        return repository, kept_subject(store, stored)
    return repository, subject_of(repository, local_span(repository, names, folder))


@contextmanager
def open_lab(
    repository: Repository, subject: Subject, no_sandbox: bool
) -> Iterator[tuple[Subject, Lab | None]]:
    """With no sandbox the review goes on, and runs no code."""
    lab = None
    try:
        if subject.recipe:
            lab = Lab(repository, subject.recipe, choose_sandbox(allow_host=no_sandbox))
    except NoSandbox as error:
        subject = subject.but(recipe=None, no_recipe=str(error))
    with lab or nullcontext():
        yield subject, lab


@task(task_run_name="{path}", **NODE)
def consult(hearing: Hearing, name: str, part: str, path: str) -> list[Opinion]:
    """One model reviewer reads one part of the change."""
    say(path, "reading")
    return _told(path, [reviewers.consult(hearing, name, part)])


@task(**NODE)
def lint(hearing: Hearing) -> list[Opinion]:
    """The repository's own linters and type checker."""
    say(linting.NAME, "running")
    return _told(linting.NAME, linting.lint(hearing))


@task(**NODE)
def scan(hearing: Hearing) -> list[Opinion]:
    """Secrets and weakened tests."""
    return _told("scans", [scans.scan_secrets(hearing), scans.scan_tests(hearing)])


def _told(path: str, opinions: list[Opinion]) -> list[Opinion]:
    found = counted(sum(len(opinion.findings) for opinion in opinions), "finding")
    states = [opinion.reviewer.state for opinion in opinions if opinion.reviewer.state != "ran"]
    say(path, states[0] if states else found, done=True)
    return opinions


@task(**NODE)
def prove(hearing: Hearing, finding: Finding) -> Finding:
    """Runs the test that came with a finding."""
    say(finding.place, "trying its test")
    finding = proving.tried(hearing, finding)
    say(finding.place, finding.proof, done=True)
    return finding


@task(**NODE)
def decide(
    hearing: Hearing, opinions: Sequence[Opinion], findings: Sequence[Finding], dropped: int
) -> ReviewReport:
    """The totals, the ranking and the verdict."""
    return merging.conclude(hearing, opinions, findings, dropped)


@task(**NODE)
def publish(hearing: Hearing, hosted: "Hosted | None", report: ReviewReport) -> ReviewReport:
    """An artifact, and for a pull request, one review."""
    if hosted and hearing.subject.pull:
        report = pulls.post(hosted, hearing, report)
    publish_artifact("review-report", report.verdict, review_page(report))
    say("review", headline(report), done=True)
    return report
