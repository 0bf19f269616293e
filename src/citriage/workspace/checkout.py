"""The tracked files of one work tree. git is run on them with our own index and settings, never theirs."""

import os
import shutil
import stat
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from citriage.workspace import files
from citriage.workspace.git import Git, GitError, complaint, fields
from citriage.workspace.repository import Entry, Repository

Edits = Mapping[str, Entry | None]

# Inside, files have another owner and may have other inodes, which must not make them look changed.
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
[remote "origin"]
url = "{origin}"
"""


class Checkout:
    def __init__(self, repository: Repository, work: Path, index: Path) -> None:
        self.repository, self.work, self.index = repository, work, index
        location = {"GIT_DIR": repository.mirror, "GIT_WORK_TREE": work, "GIT_INDEX_FILE": index}
        self.git = Git(work, {name: str(path) for name, path in location.items()})
        self.commit = ""

    def switch(self, commit: str) -> None:
        """Rewrites the files that differ from the commit, whoever changed them, and no others."""
        switched = self.git.attempt("read-tree", "--reset", "-u", commit)
        if switched.returncode:
            hint = " (is the repository a partial clone?)" if b"unable to read" in switched.stderr else ""
            raise GitError(f"cannot check out {commit[:12]}{hint}: {complaint(switched)}")
        self.commit = commit

    def remove_tracked(self) -> None:
        self.git("read-tree", "--reset", "-u", self.git.line("mktree"))

    def set_times(self, modified: Mapping[str, int]) -> None:
        """In nanoseconds. Only for a checkout that no command has run in."""
        for path, time in modified.items():
            os.utime(self.work / path, ns=(time, time), follow_symlinks=False)
        if modified:
            self.git.attempt("update-index", "-q", "--ignore-submodules", "--refresh")

    def offer_git(self) -> None:
        """A `.git` for the commands inside. It borrows the mirror's objects, and nothing outside reads it."""
        mirror, branch = self.repository.mirror, f"refs/heads/{self.repository.branch or 'main'}"
        origin = self.repository.origin.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        contents: dict[str, str | bytes] = {
            "HEAD": f"ref: {branch}\n",
            branch: f"{self.commit}\n",
            "packed-refs": self.repository.packed_refs,
            "config": INNER_CONFIG.format(
                format="sha1" if len(self.commit) == 40 else "sha256", origin=origin
            ),
            "objects/info/alternates": f"{mirror}/objects\n",
            "info/exclude": "",
            "index": self.index.read_bytes(),
        }
        if (mirror / "shallow").exists():
            contents["shallow"] = (mirror / "shallow").read_bytes()
        for name, content in contents.items():
            files.write(self.work, f".git/{name}", os.fsencode(content))
        files.make_folder(self.work, ".git", "hooks")
        shutil.copystat(self.index, self.work / ".git/index")  # git distrusts entries as young as the index

    def add_submodules(self, prefix: str = "") -> list[str]:
        """Fills in those that the user has checked out, and returns the paths of the others."""
        missing = []
        for path, commit in self.repository.submodules(self.commit).items():
            if not self.repository.source.find_submodule(prefix + path, commit, self.repository.mirror):
                missing.append(path)
                continue
            inner = Checkout(
                self.repository, files.make_folder(self.work, *files.parts_of(path)), Path(f"{self.index}+")
            )
            inner.switch(commit)
            inner.offer_git()
            inner.add_submodules(f"{prefix}{path}/")
            inner.index.unlink()
        return missing

    def edits(self, new: Collection[str] = (), *, trust_times: bool = False) -> Edits:
        """The tracked files that differ from the commit, and the `new` ones, stored in the mirror."""
        git = self._with_draft_index()
        looking = replace(git, settings={"core.trustCtime": "false"}) if trust_times else git
        touched = fields(looking("diff-files", "--name-only", "--ignore-submodules", "-z"))
        present = {path for path in (*touched, *new) if self._is_storable(path)}
        if not touched and not present:
            return {}
        if gone := set(touched) - present:
            git("update-index", "--force-remove", "-z", "--stdin", input=_listed(gone))
        git("update-index", "--add", "--replace", "-z", "--stdin", input=_listed(present))
        listed = fields(git("diff-index", "--cached", "--ignore-submodules", "-z", self.commit))
        rows = zip((facts.split() for facts in listed[::2]), listed[1::2], strict=True)
        return {path: None if row[4] == "D" else Entry(row[1], row[3]) for row, path in rows}

    def make(self, edits: Edits) -> None:
        """Changes the files and not the index, as a command would."""
        for path in edits:
            files.write(self.work, path, None)
        if kept := {path: entry for path, entry in edits.items() if entry}:
            git = self._with_draft_index()
            rows = (f"{entry.mode} {entry.id}\t{path}" for path, entry in kept.items())
            git("update-index", "-z", "--index-info", input=_listed(rows))
            git("checkout-index", "--force", "-z", "--stdin", input=_listed(kept))

    def _with_draft_index(self) -> Git:
        return self.git.with_env(GIT_INDEX_FILE=shutil.copy2(self.index, f"{self.index}.draft"))

    def _is_storable(self, path: str) -> bool:
        file = files.locate(self.work, path)
        return file is not None and files.kind_of(file) in (stat.S_IFREG, stat.S_IFLNK)


def _listed(items: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{item}\0" for item in items))
