"""What citriage needs of the service that hosts one repository."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Protocol

from citriage.errors import ServiceError
from citriage.hosting.model import Facts, Issue, Job, LineComment, Post, Pull, Review, Run


class Refused(ServiceError):
    """The host said no, and did nothing."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class NoLog(ServiceError):
    """The message says why, as the end of a sentence."""


class Host(Protocol):
    """Listings fetch a page only when it is reached. Each write is sent once: make it through `Desk`."""

    name: str
    """`owner/name`, in lower case."""
    address: str

    def facts(self) -> Facts: ...

    def git_token(self) -> str:
        """Good for some minutes at least."""

    def is_us(self, login: str) -> bool: ...

    def can_write(self, login: str) -> bool: ...

    def permissions(self) -> dict[str, bool | None]:
        """Whether we hold each of those that citriage uses; None where the host does not tell."""

    def tip(self, branch: str) -> str | None: ...

    def file(self, path: str, commit: str) -> str | None: ...

    def run(self, run_id: int, attempt: int | None = None) -> Run: ...

    def runs(self, *, workflow_id: int | None = None, branch: str = "", status: str = "") -> Iterator[Run]:
        """Newest first."""

    def jobs(self, run: Run) -> list[Job]: ...

    def log(self, job: Job) -> str:
        """Raises `NoLog`."""

    def annotations(self, job: Job) -> list[str]:
        """Those that tell of a failure; none where we may not read them."""

    def rerun_failed_jobs(self, run: Run) -> None: ...

    def setting_names(self) -> set[str] | None:
        """The secrets and variables that workflows can use. None where we may not list them."""

    def set_secret(self, name: str, value: str) -> None: ...

    def pull(self, number: int) -> Pull: ...

    def pulls_from(self, owner: str, branch: str) -> list[Pull]:
        """Open and closed, newest first."""

    def open_draft(self, branch: str, base: str, title: str, body: str) -> Pull: ...

    def edit_pull(self, number: int, **fields: str) -> None: ...

    def reviews(self, number: int) -> Iterator[Review]:
        """The submitted ones, oldest first."""

    def review(self, number: int, commit: str, body: str, comments: Sequence[LineComment]) -> Review:
        """It only comments: it neither approves nor blocks."""

    def edit_review(self, number: int, review_id: int, body: str) -> None: ...

    def issue(self, number: int) -> Issue: ...

    def issues(self, since: datetime, *, ours: bool = False) -> Iterator[Issue]:
        """With pull requests, open and closed, the last updated first; a thousand at most."""

    def open_issue(self, title: str, body: str) -> Issue: ...

    def edit_issue(self, number: int, **fields: str) -> None: ...

    def comments(self, on: int | str) -> Iterator[Post]:
        """On an issue or pull request by its number, or on a commit by its id. Oldest first."""

    def comment(self, on: int | str, body: str) -> Post: ...

    def edit_comment(self, comment_id: int, body: str) -> None: ...
