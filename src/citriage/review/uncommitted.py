"""Makes a commit, in the mirror, of what the user has not committed. Their checkout is only read."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from citriage.review.diff import refuse_too_many
from citriage.workspace.git import Git, fields
from citriage.workspace.origins import LocalOrigin
from citriage.workspace.repository import Repository

# What tools leave behind where nothing ignores it; and, ending in a slash, a repository inside this one.
_LITTER = re.compile(
    r"(^|/)(__pycache__|node_modules|\.?venv|\.(tox|nox|\w+_cache)|[^/]+\.egg-info)/|\.DS_Store$|/$"
)
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")


def working_commit(repository: Repository) -> str:
    """Staged, unstaged and new files, as `git add --all` would take them; `HEAD` where there are none."""
    if not isinstance(repository.source, LocalOrigin):
        return repository.head
    users = replace(repository.source.git, settings={"core.splitIndex": "false"})
    if not (paths := list(dict.fromkeys(_changed_paths(users)))):
        return repository.head
    refuse_too_many(len(paths))
    with repository.index_of(repository.head) as ours:
        # Their git reads the files, since its settings decide about line ends and modes.
        reader = users.with_env(
            GIT_INDEX_FILE=ours.env["GIT_INDEX_FILE"], GIT_OBJECT_DIRECTORY=str(repository.mirror / "objects")
        )
        listed = os.fsencode("".join(f"{path}\0" for path in paths))
        reader("update-index", "--add", "--remove", "--replace", "-z", "--stdin", input=listed)
        tree = ours.line("write-tree")
    if tree == repository.plumbing.line("rev-parse", f"{repository.head}^{{tree}}"):
        return repository.head
    return repository.commit_tree(tree, repository.head, "The uncommitted change")


def _changed_paths(git: Git) -> Iterator[str]:
    if git.line("rev-parse", "--is-inside-work-tree") == "true":
        for entry in fields(git(*_STATUS)):
            if not (entry.startswith("??") and _LITTER.search(entry[3:])):
                yield entry[3:]
