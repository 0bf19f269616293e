"""The tracked files of one work tree. git is run on them with our own index and settings, never theirs."""

import os
import shutil
import stat
from collections.abc import Collection, Mapping
from pathlib import Path

from citriage.workspace import files
from citriage.workspace.git import Git, fields
from citriage.workspace.repository import SUBMODULE, Entry, Repository

INNER_CONFIG = """\
[core]
repositoryformatversion = 1
checkStat = minimal
trustCtime = false
[extensions]
objectFormat = {format}
[gc]
auto = 0
[user]
name = citriage
email = citriage@citriage.invalid
"""


class Checkout:
    def __init__(self, repository: Repository, work: Path, index: Path) -> None:
        self.repository, self.work, self.index = repository, work, index
        location = {"GIT_DIR": repository.mirror, "GIT_WORK_TREE": work, "GIT_INDEX_FILE": index}
        self.git = Git(
            work, {name: str(path) for name, path in location.items()} | {"GIT_LITERAL_PATHSPECS": "1"}
        )
        self.commit = ""

    def switch(self, commit: str) -> None:
        """Rewrites the files that differ from the commit, whoever changed them, and no others."""
        self.git("read-tree", "--reset", "-u", commit)
        self.commit = commit

    def set_times(self, paths: Collection[str], modified: float) -> None:
        for path in paths:
            if file := files.locate(self.work, path):
                os.utime(file, (modified, modified), follow_symlinks=False)
        if paths:
            self.git.attempt("update-index", "-q", "--ignore-submodules", "--refresh")

    def offer_git(self) -> None:
        """A `.git` for the commands inside. It borrows the mirror's objects, and nothing outside reads it."""
        files.remove(self.work / ".git")
        folder = self.work / ".git"
        for name in ("refs/heads", "objects/info", "hooks", "info"):
            (folder / name).mkdir(parents=True)
        branch = f"refs/heads/{self.repository.branch or 'main'}"
        (folder / "HEAD").write_bytes(os.fsencode(f"ref: {branch}\n"))
        files.write(folder, branch, f"{self.commit}\n".encode())
        (folder / "packed-refs").write_bytes(self.repository.packed_refs)
        (folder / "config").write_text(
            INNER_CONFIG.format(format="sha1" if len(self.commit) == 40 else "sha256")
        )
        (folder / "objects/info/alternates").write_bytes(bytes(self.repository.mirror / "objects") + b"\n")
        shutil.copy2(self.index, folder / "index")
        if (self.repository.mirror / "shallow").exists():
            shutil.copy(self.repository.mirror / "shallow", folder)

    def edits(self, new: Collection[str] = ()) -> Mapping[str, Entry | None]:
        """The tracked files that differ from the commit, and the `new` ones, stored in the mirror."""
        draft = shutil.copy2(self.index, f"{self.index}.draft")
        git = self.git.with_env(GIT_INDEX_FILE=draft)
        touched = fields(git("diff-files", "--name-only", "--ignore-submodules", "-z"))
        present = {path for path in (*touched, *new) if self._is_storable(path)}
        for option, paths in (("--force-remove", set(touched) - present), ("--add", present)):
            if paths:
                listed = os.fsencode("".join(f"{path}\0" for path in paths))
                git("update-index", option, "--replace", "-z", "--stdin", input=listed)
        listed_rows = fields(git("diff-index", "--cached", "--ignore-submodules", "-z", self.commit))
        rows = zip((facts.split() for facts in listed_rows[::2]), listed_rows[1::2], strict=True)
        return {path: None if row[4] == "D" else Entry(row[1], row[3]) for row, path in rows}

    def tracked(self) -> list[str]:
        return [
            path for path, entry in self.repository.entries(self.commit).items() if entry.mode != SUBMODULE
        ]

    def _is_storable(self, path: str) -> bool:
        file = files.locate(self.work, path)
        return file is not None and files.kind_of(file) in (stat.S_IFREG, stat.S_IFLNK)
