"""The two sizes of input, and the work that any tool would have to do on them."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from bench import build, overhead, review
from support.repos import IDENTITY, Repo

CHECK = "python -m pytest --quiet --disable-plugin-autoload"
QUESTION = "Where is add defined?"
# What a person would type for each task: a work tree, the command, a commit, the check and a merge.
BY_HAND = (
    "git worktree add -q ../{id} && (cd ../{id} && {run} && git add -A && git {me} commit -qm {id} && {check})"
    " && git {me} merge -q --no-edit {id} && git worktree remove ../{id}"
)

Job = Callable[[], object]


class Trial(NamedTuple):
    input: str
    ours: Job
    floor: dict[str, Job]
    """Its parts. Those of the same name are the same work, and are timed once a round."""


@dataclass(frozen=True)
class Size:
    modules: int
    """Each has a file of ten tests."""
    changed_files: int
    tasks: int
    megabytes: int
    runs: int
    repositories: int


SIZES = {
    "small": Size(modules=10, changed_files=2, tasks=3, megabytes=0, runs=10, repositories=1),
    "large": Size(modules=500, changed_files=100, tasks=90, megabytes=10, runs=1_000, repositories=20),
}


def shell(script: str, folder: Path) -> None:
    subprocess.run(["bash", "-ec", script], cwd=folder, check=True, capture_output=True)


def python(code: str = "pass") -> None:
    subprocess.run([sys.executable, "-c", code], check=True)


@dataclass(frozen=True)
class Inputs:
    """Each input is new, so that no run finds the work of an earlier one."""

    root: Path
    size: Size

    def folder(self) -> Path:
        return Path(mkdtemp(dir=self.root))

    def project(self, *, red: bool = False) -> Repo:
        repo = overhead.project(self.folder(), self.size.modules, setup="", check=CHECK)
        if red:
            repo.commit("Break it", {"src/part1.py": "def add(x):\n    return x - 1\n"})
        return repo

    @property
    def project_size(self) -> str:
        return f"{2 * self.size.modules:,} files, {10 * self.size.modules:,} tests"

    def checks(self, repo: Repo, commit: str = "HEAD") -> Job:
        """In a new clone, as CI runs them. They may be red."""
        place = self.folder()
        clone = f"git clone -q {repo.path} new; cd new; git checkout -q {commit}"
        return partial(
            shell, f"rm -rf new; {clone}; {Path(sys.executable).parent}/{CHECK} || test $? = 1", place
        )

    def change(self) -> tuple[str, Repo, dict[str, Job]]:
        repo = review.changed(self.folder(), self.size.changed_files)
        return (
            f"{self.size.changed_files} changed files",
            repo,
            {"git diff": partial(repo.git, "diff", "HEAD~")},
        )

    def question(self) -> tuple[str, Repo, dict[str, Job]]:
        repo = self.project()
        return self.project_size, repo, {"git grep": partial(repo.git, "grep", "-i", "add", "HEAD")}

    def plan(self) -> tuple[str, Path, dict[str, Job]]:
        """The folder holds `plan.toml` and `repo`."""
        plan = build.layered(self.size.tasks)
        place, other = (build.place_for(self.folder(), plan) for _ in range(2))
        me = " ".join(f"'{word}'" for word in IDENTITY)
        lines = (BY_HAND.format(id=each.id, run=each.run, check=each.checks[0], me=me) for each in plan.tasks)
        script = "\n".join(f"{line} || exit 1" for line in lines)
        return f"{self.size.tasks} tasks", place, {"git by hand": partial(shell, script, other / "repo")}
