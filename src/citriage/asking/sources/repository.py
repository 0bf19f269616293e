"""The files at the repository's head, by blob, and the messages of the commits that led there."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from citriage.asking.index import Document, Index
from citriage.asking.kinds import kind_of, markup_of
from citriage.gate.paths import is_manifest
from citriage.workspace.repository import EXECUTABLE, PLAIN, Repository

LARGEST_FILE = 2**20
FILES_AT_ONCE = 250
MOST_COMMITS = 10_000
MOST_MANIFESTS = 200
MOST_CHANGED_LINES = 12
SHORT_ID = 12
# Redaction knows a secret by its form; in these files anything may be one.
SECRET_FILE = re.compile(
    r"(^|/)(\.env(\.(?!example|sample|template)[^/]+)?|\.netrc|\.pgpass|\.htpasswd|id_(rsa|dsa|ecdsa|ed25519))$"
    r"|\.(pem|key|tfstate)$",
    re.IGNORECASE,
)
COMMIT_LINE = re.compile(r"^([0-9a-f]{40,64})$", re.MULTILINE)
CHANGED_LINE = re.compile(r"^[-+](?![-+]{2} ).*\S", re.MULTILINE)


class RepositorySource:
    shelves: Sequence[str] = ("files", "commits")

    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def refresh(self, index: Index) -> int:
        head, indexed = self._repository.head, 0
        for shelf, listing, load in (
            ("files", self._blobs, self._files),
            ("commits", self._commit_ids, self._commits),
        ):
            if index.stamp(shelf) != head:
                known, wanted = index.versions(shelf), listing()
                changed = {name: version for name, version in wanted.items() if known.get(name) != version}
                indexed += index.update(shelf, load(changed), known.keys() - wanted.keys(), head)
        return indexed

    def _blobs(self) -> dict[str, str]:
        return {
            _as_text(path): entry.id
            for path, entry in self._repository.entries(self._repository.head).items()
            if entry.mode in (PLAIN, EXECUTABLE) and not SECRET_FILE.search(path)
        }

    def _files(self, blobs: Mapping[str, str]) -> Iterator[Document]:
        """One that is too large or not text is kept empty, so that it is not looked at again."""
        sizes = self._repository.git("cat-file", "--batch-check=%(objectsize)", input=_lines(*blobs.values()))
        small = {
            path
            for path, size in zip(blobs, sizes.splitlines(), strict=True)
            if size.isdecimal() and int(size) <= LARGEST_FILE
        }
        head, names = self._repository.head, list(blobs)
        paths = {_as_text(path): path for path in self._repository.entries(head)}
        for start in range(0, len(names), FILES_AT_ONCE):
            batch = names[start : start + FILES_AT_ONCE]
            contents = self._repository.read_many(head, [paths[name] for name in batch if name in small])
            for name in batch:
                content = contents.get(paths[name], b"")
                text = "" if b"\0" in content else content.decode("utf-8-sig", errors="replace")
                yield Document(name, blobs[name], kind_of(name), text, markup_of(name), is_file=True)

    def _commit_ids(self) -> dict[str, str]:
        listed = self._repository.git("rev-list", f"--max-count={MOST_COMMITS}", self._repository.head, "--")
        return {_name(commit): commit for commit in listed.split()}

    def _commits(self, commits: Mapping[str, str]) -> Iterator[Document]:
        if not commits:
            return
        ids, form = _lines(*commits.values()), "--format=%H%n# %s%n%n%b%n%an, %as"
        changes = self._manifest_changes(ids)
        for entry in self._repository.git("log", "-z", "--no-walk", "--stdin", form, input=ids).split("\0")[
            :-1
        ]:
            commit, _, message = entry.partition("\n")
            yield Document(_name(commit), commit, "commit", f"{message}\n{changes.get(commit, '')}")

    def _manifest_changes(self, ids: str) -> dict[str, str]:
        """The message that explains a pin often does not name the package; the changed line does."""
        manifests = list(filter(is_manifest, self._repository.files(self._repository.head)))[:MOST_MANIFESTS]
        if not manifests:
            return {}
        git = self._repository.plumbing.with_env(GIT_LITERAL_PATHSPECS="1")
        # A partial clone lacks old blobs, and then gives what it has.
        done = git.attempt("diff-tree", "--stdin", "-r", "--unified=0", "--", *manifests, input=ids.encode())
        parts = COMMIT_LINE.split(done.stdout.decode(errors="replace"))
        return {
            commit: "\n".join(CHANGED_LINE.findall(patch)[:MOST_CHANGED_LINES])
            for commit, patch in zip(parts[1::2], parts[2::2], strict=True)
        }


def _as_text(path: str) -> str:
    """A path need not be UTF-8, and all in the index must."""
    return os.fsencode(path).decode(errors="replace")


def _name(commit: str) -> str:
    return f"commit {commit[:SHORT_ID]}"


def _lines(*lines: str) -> str:
    return "".join(f"{line}\n" for line in lines)
