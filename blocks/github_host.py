"""One repository on GitHub, as `citriage.hosting.host.Host` describes it."""

import base64
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Any, TypeVar
from urllib.parse import quote

from github.PublicKey import encrypt
from pydantic import ValidationError

from citriage.errors import InputError
from citriage.hosting.host import NoLog, Refused
from citriage.hosting.model import Facts, Issue, Job, LineComment, Post, Pull, Reply, Review, Run
from citriage.state.effects import Unclear

from .github_api import Api, download_log
from .github_auth import Identity

R = TypeVar("R", bound=Reply)
T = TypeVar("T")

MAX_ISSUES = 1000
NOT_FOR_US = (403, 404)
SETTINGS = {
    "secrets": "secrets",
    "organization-secrets": "secrets",
    "variables": "variables",
    "organization-variables": "variables",
}
# A read that needs the permission. GitHub has no harmless way to try a write.
PROBES = {
    "actions": "/actions/runs",
    "actions_variables": "/actions/variables",
    "checks": "/commits/HEAD/check-runs",
    "contents": "/commits",
    "issues": "/issues",
    "pull_requests": "/pulls",
    "secrets": "/actions/secrets",
    "workflows": None,
}


class GitHubHost:
    def __init__(self, address: str, name: str, identity: Identity, before_write: Callable[[], None]) -> None:
        self.address, self.name = address, name.lower()
        self.api = Api(address, identity, before_write)
        self.root = f"/repos/{self.name}"
        self._identity = identity

    def facts(self) -> Facts:
        if (reply := _unless((404,), lambda: self.api.get(self.root))) is None:
            raise InputError(
                f"{self.name} is neither a folder nor a repository that these credentials can see"
            )
        facts = parsed(Facts, reply)
        if facts.name.lower() != self.name:  # reads would follow the redirect, and writes would be lost
            raise InputError(f"{self.name} has moved: call it {facts.name}")
        return facts

    def git_token(self) -> str:
        return self._identity.token

    def is_us(self, login: str) -> bool:
        own = self._identity.login
        return login.lower() == own.lower() if own else login.endswith("[bot]")

    def can_write(self, login: str) -> bool:
        reply = _unless((404,), lambda: self.api.get(f"{self.root}/collaborators/{quote(login)}/permission"))
        return bool(reply and reply.get("permission") in ("admin", "write"))

    def permissions(self) -> dict[str, bool | None]:
        headers, reply = self.api.exchange("GET", self.root)
        granted = self._identity.granted
        if granted is None and "x-oauth-scopes" in headers:
            granted = _granted_by_scopes(headers["x-oauth-scopes"].split(", "), reply)
        held: dict[str, bool | None] = {}
        for name, probe in PROBES.items():
            reads = name in granted if granted is not None else self._may_read(probe)
            held[f"{name}: read"] = reads
            held[f"{name}: write"] = granted.get(name) == "write" if granted is not None else reads and None
        return held

    def _may_read(self, path: str | None) -> bool | None:
        return (
            _unless(NOT_FOR_US, lambda: self.api.get(self.root + path, per_page=1)) is not None
            if path
            else None
        )

    def tip(self, branch: str) -> str | None:
        reply = _unless((404,), lambda: self.api.get(f"{self.root}/git/ref/heads/{quote(branch)}"))
        return str(reply["object"]["sha"]) if reply else None

    def file(self, path: str, commit: str) -> str | None:
        reply = _unless(NOT_FOR_US, lambda: self.api.get(f"{self.root}/contents/{quote(path)}", ref=commit))
        content = reply.get("content") if isinstance(reply, dict) else None
        return None if content is None else base64.b64decode(content).decode("utf-8-sig", errors="replace")

    def run(self, run_id: int, attempt: int | None = None) -> Run:
        path = f"{self.root}/actions/runs/{run_id}" + (f"/attempts/{attempt}" if attempt else "")
        if (reply := _unless((404,), lambda: self.api.get(path))) is None:
            raise InputError(
                f"{self.name} has no run {run_id} that these credentials can see; it may have expired"
            )
        return parsed(Run, reply)

    def runs(self, *, workflow_id: int | None = None, branch: str = "", status: str = "") -> Iterator[Run]:
        path = f"{self.root}/actions{f'/workflows/{workflow_id}' if workflow_id else ''}/runs"
        return _each(Run, self.api.pages(path, "workflow_runs", branch=branch, status=status))

    def jobs(self, run: Run) -> list[Job]:
        path = f"{self.root}/actions/runs/{run.id}/attempts/{run.attempt}/jobs"
        return list(_each(Job, self.api.pages(path, "jobs")))

    def log(self, job: Job) -> str:
        def link() -> str:
            reply = _unless(
                (404, 410), lambda: self.api.exchange("GET", f"{self.root}/actions/jobs/{job.id}/logs")
            )
            if not (reply and reply[0].get("location")):
                raise NoLog("has expired")
            return str(reply[0]["location"])

        return download_log(link)

    def annotations(self, job: Job) -> list[str]:
        path = f"{self.root}/check-runs/{quote(job.check_run_url.rpartition('/')[2])}/annotations"
        listed = _unless(NOT_FOR_US, lambda: list(self.api.pages(path))) or []
        return [
            item["message"] for item in listed if item["annotation_level"] == "failure" and item["message"]
        ]

    def rerun_failed_jobs(self, run: Run) -> None:
        self.api.write("POST", f"{self.root}/actions/runs/{run.id}/rerun-failed-jobs")

    def setting_names(self) -> set[str] | None:
        def names(path: str) -> list[str] | None:
            listing = self.api.pages(f"{self.root}/actions/{path}", SETTINGS[path], per_page=30)
            # A repository that no organisation owns answers 422 for the organisation's.
            return _unless((*NOT_FOR_US, 422), lambda: [item["name"] for item in listing])

        found = {path: names(path) for path in SETTINGS}
        if found["secrets"] is None or found["variables"] is None:
            return None
        return {name for listed in found.values() for name in listed or ()}

    def set_secret(self, name: str, value: str) -> None:
        key = self.api.get(f"{self.root}/actions/secrets/public-key")
        path = f"{self.root}/actions/secrets/{quote(name, safe='')}"
        self.api.write("PUT", path, key_id=key["key_id"], encrypted_value=encrypt(key["key"], value))

    def pull(self, number: int) -> Pull:
        return parsed(Pull, self.api.get(f"{self.root}/pulls/{number}"))

    def pulls_from(self, owner: str, branch: str) -> list[Pull]:
        return list(_each(Pull, self.api.pages(f"{self.root}/pulls", head=f"{owner}:{branch}", state="all")))

    def open_draft(self, branch: str, base: str, title: str, body: str) -> Pull:
        fields = {"head": branch, "base": base, "title": title, "body": body, "draft": True}
        return parsed(Pull, self.api.write("POST", f"{self.root}/pulls", **fields))

    def edit_pull(self, number: int, **fields: str) -> None:
        self.api.write("PATCH", f"{self.root}/pulls/{number}", **fields)

    def reviews(self, number: int) -> Iterator[Review]:
        listed = self.api.pages(f"{self.root}/pulls/{number}/reviews")
        return _each(Review, (review for review in listed if review.get("state") != "PENDING"))

    def review(self, number: int, commit: str, body: str, comments: Sequence[LineComment]) -> Review:
        inline = [comment.model_dump() for comment in comments]
        fields = {"commit_id": commit, "body": body, "event": "COMMENT", "comments": inline}
        return parsed(Review, self.api.write("POST", f"{self.root}/pulls/{number}/reviews", **fields))

    def edit_review(self, number: int, review_id: int, body: str) -> None:
        self.api.write("PUT", f"{self.root}/pulls/{number}/reviews/{review_id}", body=body)

    def issue(self, number: int) -> Issue:
        return parsed(Issue, self.api.get(f"{self.root}/issues/{number}"))

    def issues(self, since: datetime, *, ours: bool = False) -> Iterator[Issue]:
        query = {"state": "all", "sort": "updated", "since": f"{since.astimezone(UTC):%FT%TZ}"}
        creator = self._identity.login if ours else None
        listed = _each(Issue, self.api.pages(f"{self.root}/issues", None, creator=creator, **query))
        return (issue for issue in islice(listed, MAX_ISSUES) if not ours or self.is_us(issue.author))

    def open_issue(self, title: str, body: str) -> Issue:
        return parsed(Issue, self.api.write("POST", f"{self.root}/issues", title=title, body=body))

    def edit_issue(self, number: int, **fields: str) -> None:
        self.api.write("PATCH", f"{self.root}/issues/{number}", **fields)

    def comments(self, on: int | str) -> Iterator[Post]:
        return _each(Post, self.api.pages(self._comments_path(on)))

    def comment(self, on: int | str, body: str) -> Post:
        return parsed(Post, self.api.write("POST", self._comments_path(on), body=body))

    def edit_comment(self, comment_id: int, body: str) -> None:
        self.api.write("PATCH", f"{self.root}/issues/comments/{comment_id}", body=body)

    def _comments_path(self, on: int | str) -> str:
        return f"{self.root}/{'issues' if isinstance(on, int) else 'commits'}/{on}/comments"


def parsed(kind: type[R], reply: Any) -> R:
    try:
        return kind.model_validate(reply)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"])) or "its top level"
        raise Unclear(f"GitHub's reply is no {kind.__name__.lower()} that can be read: see {where}") from None


def _each(kind: type[R], replies: Iterable[Any]) -> Iterator[R]:
    return (parsed(kind, reply) for reply in replies)


def _unless(statuses: tuple[int, ...], request: Callable[[], T]) -> T | None:
    try:
        return request()
    except Refused as refusal:
        if refusal.status in statuses:
            return None
        raise


def _granted_by_scopes(scopes: list[str], repository: dict[str, Any]) -> dict[str, str]:
    """A classic token can do what both its scopes and its owner's role allow."""
    reaches = "repo" in scopes or ("public_repo" in scopes and not repository["private"])
    level = "write" if reaches and repository.get("permissions", {}).get("push") else "read"
    lacking = (
        {"secrets", "workflows"} if level == "read" else set() if "workflow" in scopes else {"workflows"}
    )
    return {name: level for name in PROBES if name not in lacking}
