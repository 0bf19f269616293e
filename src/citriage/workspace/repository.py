"""A private mirror of the user's repository, in which every state of the code is a commit."""

import io
import os
import posixpath
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from citriage.errors import CitriageError, InputError
from citriage.frozen import Frozen, digest
from citriage.home import home
from citriage.workspace import patches
from citriage.workspace.git import Git, GitError, complaint, fields
from citriage.workspace.leases import Lease, exclusively
from citriage.workspace.origins import BranchExists, LocalOrigin, Origin, RemoteOrigin, commit_named
from citriage.workspace.patches import PatchError

__all__ = ["BranchExists", "Change", "Conflict", "Entry", "GitError", "PatchError", "Repository"]

PLAIN, EXECUTABLE, LINK, SUBMODULE = "100644", "100755", "120000", "160000"
COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class Conflict(CitriageError):
    def __init__(self, paths: Sequence[str]) -> None:
        super().__init__(f"the changes conflict in {', '.join(paths)}")
        self.paths = tuple(paths)


class Change(Frozen):
    path: str
    status: str
    """`A`dded, `M`odified, `D`eleted, or changed in `T`ype."""
    old_mode: str
    """As git writes it: `100644`, `100755`, `120000` (link), `160000` (submodule) or `000000` (absent)."""
    new_mode: str


class Entry(NamedTuple):
    mode: str
    id: str


class Repository:
    """Safe to share between threads and processes."""

    head: str
    branch: str | None
    is_own_code: bool = True
    """False where `head` is on none of the branches fetched, as with a pull request from a fork."""

    def __init__(self, source: Origin) -> None:
        self.source = source
        self.origin = source.address
        self.name = Path(self.origin).name.removesuffix(".git")
        self.key = digest(os.fsencode(self.origin))
        self._lease = Lease(home() / "mirrors" / self.key)
        self._known: set[str] = set()
        self._dates: dict[str, int] = {}
        self._only_parents: dict[str, str] = {}
        self.mirror = self._lease.folder / "git"
        self.plumbing = Git(self.mirror, {"GIT_DIR": str(self.mirror)})

    @classmethod
    def open(cls, path: Path) -> "Repository":
        origin = LocalOrigin.around(path)
        head = commit_named(origin.git, "HEAD")
        if head is None:
            raise InputError(f"{origin.root} has no commits yet")
        repository = cls(origin)
        repository.head = head
        repository.branch = origin.git.ask("branch", "--show-current") or None
        with repository._updating():
            origin.copy_to(repository.mirror, head)
            repository.plumbing("update-ref", "--no-deref", "HEAD", head)
        return repository

    @classmethod
    def fetch(cls, url: str, refs: Sequence[str], token: str | None) -> "Repository":
        """`head` is the first of `refs`, which are branches, full ref names or commit ids."""
        origin, refs = RemoteOrigin(url, token), refs or ["HEAD"]
        repository = cls(origin)
        with repository._updating():
            origin.copy_to(repository.mirror, refs)
            repository.head = repository.plumbing.line("rev-parse", f"{origin.kept_as(refs[0])}^{{commit}}")
        repository.branch = _branch_in(refs[0])
        ancestry = ("merge-base", "--is-ancestor", repository.head)
        tips = [origin.kept_as(ref) for ref in refs if ref == "HEAD" or _branch_in(ref)]
        repository.is_own_code = any(repository.plumbing.ask(*ancestry, tip) is not None for tip in tips)
        return repository

    @property
    def is_local(self) -> bool:
        return isinstance(self.source, LocalOrigin)

    @cached_property
    def packed_refs(self) -> bytes:
        """The tags, and the branches as `origin/NAME`, as a checkout in CI has them."""
        listed = self.plumbing("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags", "refs/heads")
        return listed.replace(b" refs/heads/", b" refs/remotes/origin/")

    def resolve(self, ref: str) -> str:
        """The commit that the user means by a branch, a tag, an id or the like of `HEAD~2`."""
        if ref in self._known:
            return ref
        pinned = re.sub(r"^HEAD(?=$|[~^])", self.head, ref)
        ours = commit_named(self.plumbing, pinned) if COMMIT_ID.match(pinned) else None
        if commit := ours or self._find_in_origin(pinned):
            self._known.add(commit)
            return commit
        hint = " (it is a shallow clone)" if (self.mirror / "shallow").exists() else ""
        raise InputError(f"{self.name} has no commit called {ref!r}{hint}")

    def entries(self, commit: str) -> Mapping[str, Entry]:
        """Every file, link and submodule of the commit, by path."""
        return _entries(self.mirror, commit if COMMIT_ID.fullmatch(commit) else self.resolve(commit))

    def files(self, commit: str) -> list[str]:
        return [path for path, entry in self.entries(commit).items() if entry.mode != SUBMODULE]

    def submodules(self, commit: str) -> dict[str, str]:
        """The commit of each, by path."""
        return {path: entry.id for path, entry in self.entries(commit).items() if entry.mode == SUBMODULE}

    def read(self, commit: str, path: str) -> bytes | None:
        return self.read_many(commit, [path]).get(path)

    def read_many(self, commit: str, paths: Iterable[str]) -> dict[str, bytes]:
        """In one call of git. Paths that are no file of the commit are left out."""
        entries = self.entries(commit)
        found = {path: entries.get(posixpath.normpath(path)) for path in paths}
        ids = {path: entry.id for path, entry in found.items() if entry and entry.mode != SUBMODULE}
        if not ids:
            return {}
        stream = io.BytesIO(self.plumbing("cat-file", "--batch", input="\n".join(ids.values()).encode()))
        return {path: _next_object(stream) for path in ids}

    def text(self, commit: str, path: str) -> str | None:
        content = self.read(commit, path)
        return None if content is None else content.decode("utf-8-sig", errors="replace")

    def changes(self, base: str, commit: str) -> list[Change]:
        is_fixed = COMMIT_ID.fullmatch(base) and COMMIT_ID.fullmatch(commit)
        return list((_changes if is_fixed else _changes.__wrapped__)(self.mirror, base, commit))

    def same_files(self, one: str, other: str) -> bool:
        """False too where this mirror lacks one of the commits."""
        return (
            self.plumbing.ask("diff-tree", "--quiet", "--ignore-submodules=none", one, other, "--")
            is not None
        )

    def diff(self, base: str, commit: str, paths: Sequence[str] = (), context: int = 3) -> str:
        """A patch that applies byte for byte. A file that is not UTF-8 goes as a binary patch."""
        call = ("diff-tree", "-r", "--binary", f"--unified={context}", base, commit, "--", *paths)
        git = self.plumbing.with_env(GIT_LITERAL_PATHSPECS="1")
        patch = git(*call)
        if patches.is_utf8(patch):
            return patch.decode()
        with tempfile.NamedTemporaryFile("w", buffering=1) as attributes:
            attributes.write("* -diff\n")
            binary = replace(git, settings={"core.attributesFile": attributes.name})(*call)
        return patches.as_text(patch, binary)

    def apply(
        self, base: str, patch: str | bytes, message: str = "Apply a patch", *, reverse: bool = False
    ) -> str:
        complaints = []
        with self.index_of(base) as git:
            for reading in patches.readings(os.fsencode(patch)):
                options = patches.options_for(reading, self.entries(base)) + ["--reverse"] * reverse
                applied = git.attempt("apply", "--cached", *options, input=reading)
                if applied.returncode == 0:
                    return self.commit_tree(git.line("write-tree"), base, message)
                complaints.append(complaint(applied).removesuffix(' (allow with "--allow-empty")'))
        raise PatchError(f"the patch does not apply: {complaints[0]}")

    def commit_files(self, base: str, files: Mapping[str, bytes | None], message: str) -> str:
        """None deletes a file. A file that was executable stays so."""
        before = self.entries(base)
        executable = {path for path in files if path in before and before[path].mode == EXECUTABLE}
        entries = {
            path: None
            if content is None
            else self.store(content, EXECUTABLE if path in executable else PLAIN)
            for path, content in files.items()
        }
        return self.commit_entries(base, entries, message)

    def store(self, content: bytes, mode: str) -> Entry:
        return Entry(mode, self.plumbing.line("hash-object", "-w", "--stdin", input=content))

    def commit_entries(self, base: str, entries: Mapping[str, Entry | None], message: str) -> str:
        gone = Entry("0", "0" * len(self.head))
        rows = "".join(f"{' '.join(entry or gone)}\t{path}\0" for path, entry in entries.items())
        with self.index_of(base) as git:
            updated = git.attempt("update-index", "-z", "--index-info", input=os.fsencode(rows))
            if updated.returncode or updated.stderr:  # git only warns of a path that it will not store
                raise PatchError(f"not a path inside the repository: {complaint(updated)}")
            return self.commit_tree(git.line("write-tree"), base, message)

    def merge(self, base: str, ours: str, theirs: str, message: str) -> str:
        """Makes the change from `base` to `theirs` on top of `ours`."""
        # Before 2.40 git cannot be told the merge base, so both sides are grafted onto it.
        sides = [
            side
            if self._only_parents.get(side) == base
            else self.commit_tree(f"{side}^{{tree}}", base, "Side")
            for side in (ours, theirs)
        ]
        return self.commit_tree(self._merged_tree(*sides), ours, message)

    def join(self, ours: str, theirs: str) -> str:
        """A merge commit of the two. Raises `Conflict`."""
        return self.commit_tree(self._merged_tree(ours, theirs), ours, "Merge", also=theirs)

    def _merged_tree(self, *sides: str) -> str:
        merged = self.plumbing.attempt(
            "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", *sides
        )
        if not merged.stdout:
            raise GitError(f"git merge-tree, which needs git 2.38 or later: {complaint(merged)}")
        tree, *conflicts = fields(merged.stdout)
        if merged.returncode:
            raise Conflict(conflicts)
        return tree

    def publish(self, branch: str, commit: str) -> None:
        """Creates the branch in the origin. Doing so again is harmless; moving a branch is refused."""
        if self.plumbing.ask("check-ref-format", f"refs/heads/{branch}") is None:
            raise InputError(f"{branch!r} is not a valid name for a branch")
        self.source.publish(branch, self.resolve(commit), self.mirror)

    def git(self, *arguments: str, input: str | bytes | None = None) -> str:
        """Standard output, unstripped. Raises `GitError`."""
        output = self.plumbing(*arguments, input=None if input is None else os.fsencode(input))
        return output.decode(errors="replace")

    def commit_tree(self, tree: str, parent: str, message: str, also: str = "") -> str:
        """Dated a second after its parent, so that the same input gives the same commit."""
        date = self._date_of(parent) + 1
        git = self.plumbing.with_env(GIT_AUTHOR_DATE=f"@{date} +0000", GIT_COMMITTER_DATE=f"@{date} +0000")
        text = message.replace("\0", "").rstrip() + "\n"
        parents = ["-p", parent, *(["-p", also] if also else [])]
        commit = git.line("commit-tree", tree, *parents, input=text.encode(errors="replace"))
        self._dates[commit] = date
        self._known.add(commit)
        if not also:
            self._only_parents[commit] = parent
        return commit

    def _date_of(self, commit: str) -> int:
        if commit not in self._dates:
            commit, date = self.plumbing.line("log", "-1", "--format=%H %ct", commit, "--").split()
            self._dates[commit] = int(date)
        return self._dates[commit]

    def _find_in_origin(self, ref: str) -> str | None:
        with self._updating():
            return self.source.find(ref, self.mirror)

    @contextmanager
    def _updating(self) -> Iterator[None]:
        """One at a time, so any lock of git's that lies about was left by a process that was killed."""
        with exclusively(self._lease.folder / "update"):
            for stale in [*self.mirror.glob("*.lock"), *self.mirror.glob("refs/**/*.lock")]:
                stale.unlink(missing_ok=True)
            yield

    @contextmanager
    def index_of(self, commit: str) -> Iterator[Git]:
        with tempfile.TemporaryDirectory(dir=self._lease.folder) as folder:
            git = self.plumbing.with_env(GIT_INDEX_FILE=f"{folder}/index")
            git("read-tree", commit)
            yield git


@lru_cache(maxsize=32)
def _entries(mirror: Path, commit: str) -> Mapping[str, Entry]:
    rows = (row.partition("\t") for row in fields(Git(mirror, {"GIT_DIR": "."})("ls-tree", "-rz", commit)))
    return {path: Entry(facts[:6], facts.rpartition(" ")[2]) for facts, _, path in rows}


@lru_cache(maxsize=32)
def _changes(mirror: Path, base: str, commit: str) -> Sequence[Change]:
    git = Git(mirror, {"GIT_DIR": "."})
    listed = fields(git("diff-tree", "-r", "-z", "--ignore-submodules=none", base, commit))
    rows = ((facts[1:].split(), path) for facts, path in zip(listed[::2], listed[1::2], strict=True))
    return [Change(path=path, status=row[4], old_mode=row[0], new_mode=row[1]) for row, path in rows]


def _branch_in(ref: str) -> str | None:
    name = ref.removeprefix("refs/heads/")
    return None if name == "HEAD" or name.startswith("refs/") or COMMIT_ID.fullmatch(name) else name


def _next_object(stream: io.BytesIO) -> bytes:
    name, *_, size = stream.readline().decode().split()
    if size == "missing":
        raise GitError(f"the object {name} is missing: is the repository a partial clone?")
    return stream.read(int(size) + 1)[:-1]
