"""Changes that live on GitHub: fetches them, and posts one review for each head of a pull request."""

from citriage.errors import InputError, ServiceError
from citriage.frozen import digest
from citriage.hosting.desk import NotAllowed
from citriage.hosting.host import Refused
from citriage.hosting.hosted import Hosted
from citriage.hosting.model import LineComment, Topic
from citriage.review.hearing import Hearing
from citriage.review.model import Finding, ReviewReport, Subject
from citriage.review.naming import between, span_of, subject_of
from citriage.review.wording import inline_comment, review_page
from citriage.workspace.repository import Repository

MOST_COMMENTS = 30


def pull_subject(hosted: Hosted, number: int) -> tuple[Repository, Subject]:
    try:
        pull = hosted.host.pull(number)
    except Refused as refusal:
        if refusal.status != 404:
            raise
        raise InputError(
            f"{hosted.name} has no pull request {number} that these credentials can see"
        ) from refusal
    base = f"refs/heads/{pull.base_branch}"
    repository = hosted.fetch(pull.commit, base)
    span = between(repository, f"pull request {number}", repository.resolve(base), pull.commit)
    return repository, subject_of(repository, span, is_fork=pull.is_fork).but(pull=number)


def hosted_subject(hosted: Hosted, name: str) -> tuple[Repository, Subject]:
    """GitHub serves a fork's commits too, so only one on the default branch or the named one is our own."""
    repository = hosted.fetch(f"refs/heads/{hosted.facts().default_branch}")
    span = span_of(repository, name)
    is_merged = repository.plumbing.ask("merge-base", "--is-ancestor", span.head, repository.head) is not None
    is_own = is_merged or hosted.host.tip(name.rpartition("..")[2]) == span.head
    return repository, subject_of(repository, span, is_fork=not is_own)


def post(hosted: Hosted, hearing: Hearing, report: ReviewReport) -> ReviewReport:
    """A review that cannot be posted is still a review."""
    number = hearing.subject.pull
    assert number
    key = f"reviews/{digest(hosted.host.address, hosted.name, number)}"
    said_at = hosted.store.read(key, dict[str, str]) or {}
    fresh = [each for each in report.findings if said_at.get(each.fingerprint, report.head) == report.head]
    inline = [each for each in fresh if _is_in_diff(hearing, each)][:MOST_COMMENTS]
    topic = Topic(name=f"review of {number} at {report.head}")
    try:
        posted = hosted.desk.review(topic, number, report.head, review_page(report), [*map(_comment, inline)])
    except (NotAllowed, ServiceError) as error:
        return report.but(notes=(*report.notes, hearing.safe(f"Not posted: {error}.")))
    said = {each.fingerprint: report.head for each in inline}
    hosted.store.update(key, dict[str, str], lambda earlier: said | (earlier or {}))
    return report.but(link=posted.link or None, writes=tuple(hosted.effects.writes) * hosted.effects.dry_run)


def _is_in_diff(hearing: Hearing, finding: Finding) -> bool:
    """GitHub refuses the whole review for one comment on a line that its diff does not show."""
    file = hearing.diff.get(finding.file)
    return bool(file and finding.line in (file.removed if finding.removed else file.shown))


def _comment(finding: Finding) -> LineComment:
    body = inline_comment(finding)
    return LineComment(
        path=finding.file, line=finding.line, side="LEFT" if finding.removed else "RIGHT", body=body
    )
