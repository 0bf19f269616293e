"""Where a mirror's commits come from, and where its branches go."""

import base64
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

from citriage.errors import CitriageError, InputError, ServiceError
from citriage.workspace.git import Git, GitError, complaint

FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
BRANCHES_AND_TAGS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")


class BranchExists(CitriageError):
    """The branch is there already, and points at another commit."""

    def __init__(self, branch: str) -> None:
        super().__init__(f"the branch {branch} exists already, and points at another commit")
        self.branch = branch


class Origin(Protocol):
    @property
    def address(self) -> str: ...

    def find(self, ref: str, mirror: Path) -> str | None:
        """The commit that the origin knows by this name, brought into the mirror."""

    def find_submodule(self, path: str, commit: str, mirror: Path) -> bool:
        """Whether the submodule's commit could be brought into the mirror with no network."""

    def publish(self, branch: str, commit: str, mirror: Path) -> None: ...


def _in(mirror: Path) -> Git:
    return Git(mirror, {"GIT_DIR": "."}, as_user=True)


def commit_named(git: Git, ref: str) -> str | None:
    if "\0" in ref:
        return None
    found = git.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    return found if found and found.isalnum() else None  # `^main` verifies too, as `^ID`


@dataclass(frozen=True)
class LocalOrigin:
    root: Path

    @classmethod
    def around(cls, path: Path) -> "LocalOrigin":
        """The repository that holds this folder."""
        if not path.is_dir():
            raise InputError(f"{path} is not a folder")
        git = Git(path.resolve(), as_user=True)
        top = git.ask("rev-parse", "--show-toplevel")
        if top:
            return cls(Path(top))
        bare = git.attempt("rev-parse", "--absolute-git-dir")
        if bare.returncode == 0:
            return cls(Path(bare.stdout.decode().removesuffix("\n")))
        if "not a git repository" in complaint(bare):
            raise InputError(f"{path} is not in a git repository")
        raise InputError(f"git cannot read {path}: {complaint(bare)}")

    @property
    def address(self) -> str:
        return str(self.root)

    @property
    def git(self) -> Git:
        return Git(self.root, as_user=True)

    def copy_to(self, mirror: Path, head: str) -> None:
        """A first copy links the object files, which is quick however long the history is."""
        if mirror.exists():
            self._update(mirror, head)
            return
        draft = mirror.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        self.git(
            "clone",
            "--quiet",
            "--bare",
            "--template=",
            "--no-reject-shallow",
            "--dissociate",
            self.root,
            draft,
        )
        draft.rename(mirror)

    def _update(self, mirror: Path, head: str) -> None:
        deepen = ["--unshallow"] if (mirror / "shallow").exists() else []
        try:
            _in(mirror)(*FETCH, "--prune", "--update-shallow", *deepen, self.root, *BRANCHES_AND_TAGS, head)
        except GitError:  # a partial clone cannot send what it lacks
            self._copy_objects(mirror)

    def _copy_objects(self, mirror: Path) -> None:
        objects, draft = self.root / self.git.line("rev-parse", "--git-path", "objects"), mirror / "draft"
        for file in [*objects.glob("??/*"), *objects.glob("pack/*.pack"), *objects.glob("pack/*.idx")]:
            copy = mirror / "objects" / file.relative_to(objects)
            if not copy.exists():
                copy.parent.mkdir(exist_ok=True)
                shutil.copyfile(file, draft).rename(copy)

    def find(self, ref: str, mirror: Path) -> str | None:
        commit = commit_named(self.git, ref)
        git = _in(mirror)
        if commit and not commit_named(git, commit):
            git(*FETCH, "--update-shallow", self.root, commit)
        return commit

    def find_submodule(self, path: str, commit: str, mirror: Path) -> bool:
        is_checked_out = (self.root / path / ".git").exists()
        git = _in(mirror)
        if is_checked_out and not commit_named(git, commit):
            git.attempt(*FETCH, "--update-shallow", self.root / path, commit)
        return commit_named(git, commit) is not None

    def publish(self, branch: str, commit: str, mirror: Path) -> None:
        ref = f"refs/heads/{branch}"
        self.git(*FETCH, mirror, commit)
        created = self.git.attempt("update-ref", "--no-deref", "-m", "citriage", ref, commit, "")
        present = commit_named(self.git, ref)
        if present is None:
            raise GitError(f"cannot create the branch {branch}: {complaint(created)}")
        if present != commit:
            raise BranchExists(branch)


@dataclass(frozen=True)
class RemoteOrigin:
    address: str
    token: str | None = field(repr=False)

    def __post_init__(self) -> None:
        if urlsplit(self.address).password or self.address.startswith("-"):
            raise InputError("a repository's URL must be a plain address, with no password in it")

    def copy_to(self, mirror: Path, refs: Sequence[str]) -> None:
        Git(mirror.parent)("init", "--quiet", "--bare", "--template=", mirror)
        wanted = [f"+{ref}:{self.kept_as(ref)}" for ref in refs]
        # Tags are wanted too: tools such as setuptools-scm take the version from them.
        fetched = self._git(mirror).attempt(*FETCH, "--", self.address, *wanted, BRANCHES_AND_TAGS[1])
        if fetched.returncode:
            raise ServiceError(f"cannot fetch from {self.address}: {complaint(fetched)}")

    @staticmethod
    def kept_as(ref: str) -> str:
        """Flat, so that a deleted branch `a` never stands in the way of a new `a/b`."""
        return "refs/fetched/" + ref.removeprefix("refs/heads/").replace("%", "%25").replace("/", "%2F")

    def find(self, ref: str, mirror: Path) -> str | None:
        git = _in(mirror)
        if known := commit_named(git, self.kept_as(ref)) or commit_named(git, ref):
            return known
        self._git(mirror).attempt(*FETCH, "--", self.address, f"+{ref}:{self.kept_as(ref)}")
        return commit_named(git, self.kept_as(ref))

    def find_submodule(self, path: str, commit: str, mirror: Path) -> bool:
        """Its URL is the repository's to choose, so it is fetched from inside the sandbox."""
        return False

    def publish(self, branch: str, commit: str, mirror: Path) -> None:
        ref = f"refs/heads/{branch}"
        only_if_absent = f"--force-with-lease={ref}:"
        push = ("push", "--porcelain", "--no-follow-tags", "--no-signed", only_if_absent)
        pushed = self._git(mirror).attempt(*push, "--", self.address, f"{commit}:{ref}")
        if b"(stale info)" in pushed.stdout:
            raise BranchExists(branch)
        if pushed.returncode:
            refusals = [line for line in pushed.stdout.decode().splitlines() if line.startswith("!")]
            reason = "; ".join([*(line.rpartition("\t")[2] for line in refusals), complaint(pushed)])
            raise ServiceError(f"cannot push {branch} to {self.address}: {reason}")

    def _git(self, mirror: Path) -> Git:
        settings = {"credential.helper": "", "http.lowSpeedLimit": "1", "http.lowSpeedTime": "120"}
        if self.token:
            secret = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
            settings[f"http.{self.address}.extraHeader"] = f"Authorization: Basic {secret}"
            settings["http.followRedirects"] = "false"  # git would carry the header to the new host
        return replace(_in(mirror), settings=settings)
