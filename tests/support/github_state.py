"""What the GitHub stand-in holds for one repository, and the things that people and CI do to it."""

import subprocess
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from zlib import crc32

from support import github_shapes

CHECKOUT = "Run actions/checkout@v5"


def now():
    return datetime.now(UTC)


@dataclass
class FakeJob:
    name: str = "test"
    log: str | None = ""
    """What its last step printed. None where the log has expired."""
    conclusion: str = "failure"
    steps: tuple = (CHECKOUT, "Run pytest")
    annotations: tuple = ()
    start: float = 0
    """Seconds after the run's start."""
    seconds: float = 60
    id: int = 0
    started: datetime = None
    ended: datetime = None


@dataclass
class FakeRun:
    id: int
    link: str
    commit: str
    jobs: list
    conclusion: str | None = "failure"
    """None while it runs."""
    attempt: int = 1
    branch: str = "main"
    event: str = "push"
    workflow: str = "CI"
    path: str = ".github/workflows/ci.yml"
    actor: str = "author"
    source: str | None = None
    """The fork that the code came from."""
    checkout: str = ""
    """What the checkout step printed."""
    created: datetime = field(default_factory=now)
    updated: datetime = field(default_factory=now)

    @property
    def workflow_id(self):
        return crc32(self.path.encode())


@dataclass
class FakeComment:
    id: int
    on: int | str
    author: str
    body: str
    created: datetime = field(default_factory=now)
    updated: datetime = field(default_factory=now)


@dataclass
class FakeReview(FakeComment):
    commit: str = ""
    comments: list = field(default_factory=list)
    """As they were sent."""


@dataclass
class FakeIssue:
    """With a branch, a pull request."""

    number: int
    link: str
    title: str
    author: str
    body: str = ""
    state: str = "open"
    state_reason: str | None = None
    comments: list = field(default_factory=list)
    reviews: list = field(default_factory=list)
    branch: str | None = None
    base: str = "main"
    source: str | None = None
    draft: bool = False
    merged: bool = False
    created: datetime = field(default_factory=now)
    updated: datetime = field(default_factory=now)


class FakeRepository:
    """Serves a `support.repos.Repo` as it stands, so a commit made there is on GitHub at once."""

    def __init__(self, github, name, repo):
        self.github, self.name, self.repo = github, name, repo
        self.api, self.link = f"{github.api}/repos/{name}", f"{github.url}/{name}"
        self.attempts = []
        """Every attempt of every run, oldest first."""
        self.numbered = {}
        self.commit_comments = []
        self.reruns = []
        self.secrets, self.variables = {}, {}
        self.writers = {"maintainer"}
        self.has_issues = self.has_drafts = True

    @property
    def pulls(self):
        return [issue for issue in self.numbered.values() if issue.branch]

    @property
    def issues(self):
        return [issue for issue in self.numbered.values() if not issue.branch]

    @property
    def branches(self):
        return self.repo.git("branch", "--format=%(refname:short)").split()

    def tip(self, branch):
        try:
            return self.repo.git("rev-parse", "--verify", f"refs/heads/{branch}").strip()
        except subprocess.CalledProcessError:
            return None

    def latest(self):
        """The latest attempt of each run, by id."""
        return {run.id: run for run in self.attempts}

    def add_run(self, log="", *, jobs=None, conclusion="failure", branch="main", commit=None, **facts):
        """By default one job, `test`, that printed `log` at the branch's tip."""
        number, commit = next(self.github.ids), commit or self.tip(branch)
        facts.setdefault("checkout", f"[command]/usr/bin/git log -1 --format=%H\n{commit}")
        link = f"{self.link}/actions/runs/{number}"
        run = FakeRun(number, link, commit, [], conclusion, branch=branch, **facts)
        self.attempts.append(run)
        return self.finish(run, conclusion, log, jobs)

    def add_green_run(self, **facts):
        return self.add_run("1 passed in 0.01s", conclusion="success", **facts)

    def finish(self, run, conclusion, log="", jobs=None):
        """Ends the latest attempt of this run."""
        run = self.latest()[run.id]
        run.conclusion, run.updated, run.jobs = conclusion, now(), []
        for job in [FakeJob(log=log, conclusion=conclusion)] if jobs is None and conclusion else jobs or ():
            started = run.created + timedelta(seconds=job.start)
            ended = started + timedelta(seconds=job.seconds)
            run.jobs.append(replace(job, id=next(self.github.ids), started=started, ended=ended))
        return run

    def start_again(self, run):
        run = self.latest()[run.id]
        self.attempts.append(replace(run, attempt=run.attempt + 1, conclusion=None, jobs=[], updated=now()))

    def add_pull_run(self, pull, log="", **facts):
        """A run on the merge commit that GitHub makes, which no branch holds."""
        head, base = self.tip(pull.branch), self.tip(pull.base)
        tree = self.repo.git("merge-tree", "--write-tree", base, head).strip()
        subject = f"Merge {head} into {base}"
        merge = self.repo.git("commit-tree", tree, "-p", base, "-p", head, "-m", subject).strip()
        self.repo.git("update-ref", f"refs/pull/{pull.number}/merge", merge)
        checkout = f"HEAD is now at {merge[:7]} {subject}\n[command]/usr/bin/git log -1 --format=%H\n{merge}"
        facts = {
            "event": "pull_request",
            "actor": pull.author,
            "source": pull.source,
            "checkout": checkout,
        } | facts
        return self.add_run(log, branch=pull.branch, **facts)

    def add_issue(self, title, author="author", **facts):
        number = len(self.numbered) + 1
        link = f"{self.link}/{'pull' if facts.get('branch') else 'issues'}/{number}"
        self.numbered[number] = FakeIssue(number, link, title, author, **facts)
        return self.numbered[number]

    def add_pull(self, branch, files, *, title="A change", **facts):
        """Commits the files on a new branch, and opens a pull request for it."""
        self.repo.git("switch", "--quiet", "--create", branch, facts.get("base", "main"))
        self.repo.commit(title, files)
        self.repo.git("switch", "--quiet", "main")
        return self.add_issue(title, branch=branch, **facts)

    def add_comment(self, issue, body, author="maintainer"):
        issue.comments.append(FakeComment(next(self.github.ids), issue.number, author, body))
        issue.updated = now()
        return issue.comments[-1]

    def close(self, issue, *, merged=False, reason=None):
        issue.state, issue.merged, issue.state_reason, issue.updated = "closed", merged, reason, now()

    def webhook(self, run):
        """The body of a `workflow_run` delivery."""
        shape, sender = github_shapes.run(self, run), github_shapes.user(self.github.api, run.actor)
        return {
            "action": "completed",
            "workflow_run": shape,
            "repository": shape["repository"],
            "sender": sender,
        }

    def log_of(self, run, job):
        """As GitHub stores it: a byte-order mark, and the time on each line."""
        checkout = [f"##[group]{CHECKOUT}", "##[endgroup]", run.checkout] if CHECKOUT in job.steps else []
        end = ["##[error]Process completed with exit code 1."] if job.conclusion == "failure" else []
        command = f"\x1b[36;1m{job.steps[-1].removeprefix('Run ')}\x1b[0m"
        text = "\n".join(
            [*checkout, f"##[group]{job.steps[-1]}", command, "##[endgroup]", job.log.rstrip(), *end]
        )
        return "\ufeff" + "".join(f"{job.started:%FT%T.%f}0Z {line}\n" for line in text.split("\n"))
