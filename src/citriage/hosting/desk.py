"""Every write to a hosted repository: made once, only where its mode allows, and never in a dry run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from pydantic import SecretStr

from citriage.errors import CitriageError, ServiceError
from citriage.frozen import digest
from citriage.hosting.host import Host, Refused
from citriage.hosting.model import OWN_BRANCHES, Issue, LineComment, Post, Ref, Run, Topic
from citriage.logs.redact import redact
from citriage.operator import Mode, Settings
from citriage.state.effects import Effects, Gone, Unclear, Write
from citriage.text import counted, printable
from citriage.workspace.repository import Repository

MAX_BODY = 60_000
MAX_TITLE = 200
LOOK_BACK = timedelta(days=90)
NOT_MADE = Ref(id=0, link="")


class NotAllowed(CitriageError):
    """The operator's mode or cap forbids this write."""


class Desk:
    """Bodies are markdown, with their untrusted parts already escaped. Titles are plain text."""

    def __init__(self, host: Host, settings: Settings, effects: Effects) -> None:
        self._host, self._settings, self._effects = host, settings, effects

    def issue(self, topic: Topic, title: str, body: str, *, reopen: bool = False) -> Ref:
        """Opens it, or brings it up to date. `reopen` spares one that was closed as not planned."""
        title, body = _title(title), marked(topic, body)

        def revise(issue: Ref) -> None:
            with _noticing_deletion():
                wanted = reopen and self._host.issue(issue.id).state_reason != "not_planned"
                self._host.edit_issue(
                    issue.id, title=title, body=body, **({"state": "open"} if wanted else {})
                )

        write = self._write("comment", f"file the issue “{title}”", body)
        made = self._effects.once(
            self._key("issue", topic), write, Ref, revise=revise,
            find=lambda: self._find_issue(topic), make=lambda: _ref(self._host.open_issue(title, body)),
        )  # fmt: skip
        return made or NOT_MADE

    def comment(self, topic: Topic, on: int | str, body: str) -> Ref:
        """On an issue or pull request, where it is kept up to date; or on a commit."""
        body = marked(topic, body)

        def revise(comment: Ref) -> None:
            with _noticing_deletion():
                self._host.edit_comment(comment.id, body)

        write = self._write("comment", f"comment on {f'#{on}' if isinstance(on, int) else on[:10]}", body)
        made = self._effects.once(
            self._key("comment", topic, on), write, Ref, revise=revise if isinstance(on, int) else None,
            find=lambda: self._find(topic, self._host.comments(on) if on else ()),
            make=lambda: _ref(self._host.comment(on, body)),
        )  # fmt: skip
        return made or NOT_MADE

    def review(
        self, topic: Topic, number: int, commit: str, body: str, comments: Sequence[LineComment]
    ) -> Ref:
        """Its body is kept up to date, and must be complete without the comments."""
        body, comments = marked(topic, body), [each.but(body=redact(each.body)) for each in comments]

        def make() -> Ref:
            try:
                return _ref(self._host.review(number, commit, body, comments))
            except Refused as refusal:
                if refusal.status != 422 or not comments:
                    raise
            return _ref(self._host.review(number, commit, body, ()))  # GitHub's diff differs from git's

        write = self._write("comment", f"review #{number}, with {counted(len(comments), 'comment')},", body)
        made = self._effects.once(
            self._key("review", topic), write, Ref, make=make,
            find=lambda: self._find(topic, self._host.reviews(number)),
            revise=lambda review: self._host.edit_review(number, review.id, body),
        )  # fmt: skip
        return made or NOT_MADE

    def close_issue(self, topic: Topic, reason: str) -> None:
        if issue := self.known_issue(topic):
            self.comment(topic.about("closed"), issue.id, reason)
            write = self._write("comment", f"close #{issue.id}")
            self._repeatable(write, lambda: self._host.edit_issue(issue.id, state="closed"), topic)

    def known_issue(self, topic: Topic) -> Ref | None:
        return self._effects.recall(self._key("issue", topic), Ref)

    def push(self, repository: Repository, branch: str, commit: str) -> None:
        """Only ever makes a branch of our own, and moves none."""
        if not branch.startswith(OWN_BRANCHES):
            raise NotAllowed(f"citriage pushes only to branches under {OWN_BRANCHES}")
        write = self._write("fix", f"push {commit[:10]} as {branch}")
        self._effects.once(
            self._key("push", branch, commit), write, bool,
            find=lambda: self._host.tip(branch) == commit or None, make=lambda: _pushed(repository, branch, commit),
        )  # fmt: skip

    def find_draft(self, topic: Topic) -> Ref | None:
        """Ask before the work of preparing a branch."""
        return self._effects.recall(self._key("draft", topic), Ref) or self._find_issue(topic)

    def draft(self, topic: Topic, branch: str, base: str, title: str, body: str) -> Ref:
        """Raises `Refused` where GitHub will have no draft; it is never opened as ready instead."""
        title, body = _title(title), marked(topic, body)

        def find() -> Ref | None:
            return self._find(topic, self._host.pulls_from(self._host.name.partition("/")[0], branch))

        def make() -> Ref:
            try:
                return _ref(self._host.open_draft(branch, base, title, body))
            except Refused as refusal:
                if refusal.status == 422 and (existing := find()):
                    return existing
                raise

        write = self._write("fix", f"open the draft pull request “{title}” from {branch} into {base}", body)
        return self._effects.once(self._key("draft", topic), write, Ref, find=find, make=make) or NOT_MADE

    def reword_pull(self, topic: Topic, number: int, title: str, body: str) -> None:
        title, body = _title(title), marked(topic, body)
        write = self._write("fix", f"reword #{number} as “{title}”", body)
        self._repeatable(write, lambda: self._host.edit_pull(number, title=title, body=body))

    def close_pull(self, topic: Topic, number: int, reason: str) -> None:
        write = self._write("fix", f"close #{number}")
        self.comment(topic.about("closed"), number, reason)
        self._repeatable(write, lambda: self._host.edit_pull(number, state="closed"))

    def rerun(self, run: Run) -> None:
        def make() -> bool:
            self._host.rerun_failed_jobs(run)
            return True

        write = self._write("fix", f"re-run the failed jobs of run {run.id}")
        self._effects.once(
            self._key("rerun", run.order), write, bool,
            find=lambda: self._host.run(run.id).attempt > run.attempt or None, make=make,
        )  # fmt: skip

    def add_secret(self, approval: str, name: str, value: Callable[[], SecretStr]) -> None:
        """Never overwrites one."""

        def make() -> bool:
            self._host.set_secret(name, value().get_secret_value())
            return True

        self._effects.once(
            self._key("secret", approval), self._write("fix", f"add the secret {name}"), bool,
            find=lambda: name.upper() in (self._host.setting_names() or ()) or None, make=make,
        )  # fmt: skip

    def _write(self, needs: Mode, action: str, content: str = "") -> Write:
        if not self._settings.allows(needs):
            raise NotAllowed(f"{self._host.name} is in the mode {self._settings.mode}")
        return Write(action=f"{action} in {self._host.name}", content=content)

    def _repeatable(self, write: Write, make: Callable[[], object], topic: Topic | None = None) -> None:
        self._effects.repeatable(self._key(write, topic), write, make)

    def _key(self, *parts: object) -> tuple[object, ...]:
        return self._host.address, self._host.name, *parts

    def _find_issue(self, topic: Topic) -> Ref | None:
        """In the plain listing, because search lags behind writes."""
        return self._find(topic, self._host.issues(datetime.now(UTC) - LOOK_BACK, ours=True))

    def _find(self, topic: Topic, posts: Iterable[Post]) -> Ref | None:
        """Anyone can copy a marker, so the author counts too."""
        fitting = (
            post for post in posts if post.body.startswith(_marker(topic)) and _is_current(post, topic)
        )
        return next((_ref(post) for post in fitting if self._host.is_us(post.author)), None)


def marked(topic: Topic, body: str) -> str:
    text = f"{_marker(topic)}\n{redact(body)}"
    return text if len(text) <= MAX_BODY else f"{text[:MAX_BODY]}\n\n[cut here: it is too long for GitHub]"


@contextmanager
def _noticing_deletion() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        if refusal.status in (404, 410):
            raise Gone(str(refusal)) from refusal
        raise


def _marker(topic: Topic) -> str:
    return f"<!-- citriage {digest(topic.name)} -->"


def _is_current(post: Post, topic: Topic) -> bool:
    return topic.since is None or post.created >= topic.since or not isinstance(post, Issue) or post.is_open


def _title(text: str) -> str:
    line = " ".join(printable(redact(text)).split())
    return line if len(line) <= MAX_TITLE else f"{line[: MAX_TITLE - 1]}…"


def _ref(post: Post) -> Ref:
    return Ref(id=post.number if isinstance(post, Issue) else post.id, link=post.link)


def _pushed(repository: Repository, branch: str, commit: str) -> bool:
    try:
        repository.publish(branch, commit)
    except ServiceError as error:
        if "remote rejected" in str(error) or "error: 403" in str(error):
            raise Refused(str(error), 403) from error
        raise Unclear(str(error)) from error
    return True
