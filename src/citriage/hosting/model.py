"""What GitHub tells us. Each type reads GitHub's own JSON, from the API or a webhook, and our stored form."""

import re
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, AliasPath, AwareDatetime, BeforeValidator, ConfigDict, Field

from citriage.frozen import Frozen

OWN_BRANCHES = "citriage/"
UPDATE_BOTS = re.compile(r"(dependabot|(\S+-)?renovate(-\S+)?)\[bot\]|renovate-bot")
QUEUE_BRANCH = re.compile(r"gh-readonly-queue/(?P<base>.+)/pr-(?P<pull>\d+)-\w+")
RED = ("failure", "timed_out", "startup_failure")

Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]


def at(*paths: str, **options: Any) -> Any:
    """A field that GitHub keeps under another name."""
    return Field(validation_alias=AliasChoices(*(AliasPath(*path.split(".")) for path in paths)), **options)


class Reply(Frozen):
    model_config = ConfigDict(extra="ignore", validate_by_name=True)


class Facts(Reply):
    """Of the repository itself."""

    name: str = at("full_name")
    default_branch: str
    clone_url: str


class Run(Reply):
    """One attempt of a workflow run."""

    repository_name: str = at("repository.full_name")
    source: Text = at("head_repository.full_name", default="")
    """The repository that the code came from; empty for a fork that has been deleted."""
    id: int
    attempt: int = at("run_attempt", default=1)
    workflow: Text = at("name", default="")
    workflow_id: int
    path: Annotated[str, BeforeValidator(lambda path: str(path).partition("@")[0])]
    event: str
    branch: Text = at("head_branch")
    commit: str = at("head_sha", pattern=r"^[0-9a-f]{40,64}$")
    status: Text
    conclusion: Text
    link: str = at("html_url")
    created: AwareDatetime = at("created_at")
    updated: AwareDatetime = at("updated_at")
    started_by: Text = at("actor.login", default="")

    @property
    def is_over(self) -> bool:
        return self.status == "completed"

    @property
    def is_green(self) -> bool:
        return self.is_over and self.conclusion == "success"

    @property
    def may_be_red(self) -> bool:
        """A job that runs out of time is reported as cancelled."""
        return self.is_over and self.conclusion in (*RED, "cancelled")

    @property
    def is_fork(self) -> bool:
        return self.source.lower() != self.repository_name.lower()

    @property
    def is_ours(self) -> bool:
        return self.branch.startswith(OWN_BRANCHES) and not self.is_fork

    @property
    def queue(self) -> re.Match[str] | None:
        """For a merge queue's run, its `base` and `pull`."""
        return QUEUE_BRANCH.fullmatch(self.branch) if self.event == "merge_group" else None

    @property
    def is_for_pull(self) -> bool:
        return self.event.startswith("pull_request") or self.is_fork or bool(self.queue)

    @property
    def lane(self) -> str:
        """Runs of one lane take each other's place: the latest says whether it is red."""
        branch = f"queue {self.queue['pull']}" if self.queue else f"{self.source.lower()}:{self.branch}"
        # A nightly run often has jobs that a push skips.
        trigger = "pull" if self.is_for_pull else "schedule" if self.event == "schedule" else "push"
        return f"{self.workflow_id} {trigger} {branch}"

    @property
    def order(self) -> tuple[int, int]:
        return self.id, self.attempt

    @property
    def target(self) -> str:
        """Names this very attempt, for the triage flow."""
        return f"{self.link.partition('/attempts/')[0]}/attempts/{self.attempt}"


class JobStep(Reply):
    name: str
    conclusion: Text = ""
    started: AwareDatetime | None = at("started_at", default=None)
    ended: AwareDatetime | None = at("completed_at", default=None)


class Job(Reply):
    id: int
    name: str
    conclusion: Text
    link: Text = at("html_url")
    started: AwareDatetime = at("started_at")
    ended: AwareDatetime | None = at("completed_at")
    check_run_url: str
    steps: tuple[JobStep, ...] = ()

    @property
    def failed_step(self) -> JobStep | None:
        return next((step for step in self.steps if step.conclusion in (*RED, "cancelled")), None)


class Post(Reply):
    """A comment, or anything else that has an author and a text."""

    id: int
    link: str = at("html_url")
    author: Text = at("user.login", default="")
    body: Text = ""
    created: AwareDatetime = at("created_at")
    updated: AwareDatetime = at("updated_at")


class Issue(Post):
    """GitHub lists pull requests among the issues."""

    number: int
    title: str
    state: str
    state_reason: Text = ""
    comments: int = 0
    merged: AwareDatetime | None = at("merged_at", "pull_request.merged_at", default=None)

    @property
    def is_open(self) -> bool:
        return self.state == "open"


class Pull(Issue):
    branch: str = at("head.ref")
    commit: str = at("head.sha")
    source: Text = at("head.repo.full_name", default="")
    target: str = at("base.repo.full_name")
    base_branch: str = at("base.ref")

    @property
    def is_fork(self) -> bool:
        return self.source.lower() != self.target.lower()

    @property
    def is_update(self) -> bool:
        """Whether Dependabot or Renovate opened it."""
        return bool(UPDATE_BOTS.fullmatch(self.author))


class Review(Post):
    """Of a pull request, once it is submitted."""

    created: AwareDatetime = at("submitted_at")
    updated: AwareDatetime = at("submitted_at")


class LineComment(Frozen):
    """Part of a review, on a line that the pull request's diff shows."""

    path: str
    line: int
    side: Literal["LEFT", "RIGHT"]
    """`LEFT` for a removed line."""
    body: str


class Ref(Frozen):
    """Something that we posted."""

    id: int
    """The number of an issue or pull request, or the id of a comment."""
    link: str


class Topic(Frozen):
    """What a post is about. There is one post of each kind for a topic."""

    name: str
    """Made by code, and the same when it is made again from lost state."""
    since: AwareDatetime | None = None
    """For what can end and come back: a closed post from before this time tells of an earlier spell."""

    def about(self, aspect: str) -> "Topic":
        return self.but(name=f"{self.name} {aspect}")
