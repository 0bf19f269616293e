"""Splits a commit into hunks, and reverses any of them on a later commit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby

from citriage.experiments.lineage import parents_of
from citriage.gate.paths import is_ci, is_lock, is_manifest, is_source, is_test
from citriage.repairs.splicing import (
    SURROUNDINGS,
    Pieces,
    Splice,
    find_moved,
    is_cosmetic,
    lines,
    overwrite,
    splices,
    transplant,
)
from citriage.workspace.repository import EXECUTABLE, PLAIN, Repository

MAX_FILE_BYTES = 2**20
"""A larger file is reversed whole."""

Cut = Callable[[Splice, Pieces], list[Splice]]


@dataclass(frozen=True)
class Hunk:
    commit: str
    path: str
    """As the commit left it; for a deleted file, as it was."""
    reversal: Splice | None = None
    """On the file's lines at `commit`. None for the adding, deleting, renaming or replacing of a whole file."""
    old_path: str | None = None
    """For a whole file, where it was before, if anywhere."""
    moved_to: str | None = None
    """Another file, to which its lines were later moved or copied, and in which it is to be reversed."""
    mode: str | None = None
    """For a change of the file's mode alone, the mode that it had."""
    is_cosmetic: bool = False
    """It changes only layout and quotes, as a formatter does."""

    @property
    def only_adds(self) -> bool:
        return not self.reversal.new if self.reversal else not (self.old_path or self.mode)


def hunks_of(repository: Repository, commit: str, cut: Cut) -> list[Hunk]:
    """All but those of tests, CI and dependencies, which no revert may touch."""
    parent = parents_of(repository, commit)[0]
    moves = [move for move in _moves(repository, parent, commit) if not any(map(_is_off_limits, move))]
    old = repository.read_many(parent, [old_path for old_path, _ in moves])
    new = repository.read_many(commit, [path for _, path in moves])
    edits = [
        hunk
        for old_path, path in moves
        for hunk in _split(Hunk(commit, path, None, old_path), old.get(old_path), new.get(path), cut)
    ]
    was, now = repository.entries(parent), repository.entries(commit)
    modes = (
        (path, was[old_path].mode, now[path].mode)
        for old_path, path in moves
        if old_path in was and path in now
    )
    return edits + [
        Hunk(commit, path, mode=before)
        for path, before, after in modes
        if {before, after} == {PLAIN, EXECUTABLE}
    ]


def with_copies(repository: Repository, hunks: Sequence[Hunk], commit: str, onto: str) -> list[Hunk]:
    """The hunks of `commit`, each followed by its twins in the files that have gained its lines since."""
    later = {old: new for old, new in _moves(repository, commit, onto) if is_source(new) and not is_test(new)}
    then = _texts(repository, commit, {*later, *(hunk.path for hunk in hunks)})
    now = _texts(repository, onto, later.values())
    gained = {old: _stripped(now.get(new, [])) - _stripped(then.get(old, [])) for old, new in later.items()}

    def copies(hunk: Hunk, reversal: Splice) -> Iterator[Hunk]:
        nearby = _stripped(
            then[hunk.path][max(reversal.start - SURROUNDINGS, 0) : reversal.end + SURROUNDINGS]
        )
        for old, new in later.items():
            if old != hunk.path and nearby & gained[old] and find_moved(reversal, then[hunk.path], now[new]):
                yield replace(hunk, moved_to=new)

    return [
        each for hunk in hunks for each in (hunk, *(copies(hunk, hunk.reversal) if hunk.reversal else ()))
    ]


def reverse(repository: Repository, hunks: Sequence[Hunk], onto: str) -> str:
    """A commit on top of `onto`. The hunks of later commits must come first. One with no place is left out."""
    files: dict[str, bytes | None] = {}
    modes: dict[str, str] = {}
    for commit, own in groupby(hunks, key=lambda hunk: hunk.commit):
        reverser = _Reverser(repository, commit, onto, files, modes)
        for hunk in sorted(own, key=lambda hunk: hunk.reversal or (-1,), reverse=True):
            reverser.reverse(hunk)
    edited = repository.commit_files(onto, files, "Reverse some hunks") if files else onto
    entries = repository.entries(edited) if modes else {}
    remade = {path: entries[path]._replace(mode=mode) for path, mode in modes.items() if path in entries}
    return repository.commit_entries(edited, remade, "Restore modes") if remade else edited


def _texts(repository: Repository, commit: str, paths: Iterable[str]) -> dict[str, list[bytes]]:
    return {path: lines(content) for path, content in repository.read_many(commit, paths).items()}


def _stripped(text: Pieces) -> set[bytes]:
    return set(map(bytes.strip, text))


def _is_off_limits(path: str) -> bool:
    return is_test(path) or is_ci(path) or is_manifest(path) or is_lock(path)


def _moves(repository: Repository, base: str, commit: str) -> Iterator[tuple[str, str]]:
    """The old and the new path of each changed file."""
    fields = iter(
        repository.git("diff-tree", "-r", "-z", "-M", "--name-status", base, commit).split("\0")[:-1]
    )
    for status in fields:
        path = next(fields)
        yield path, next(fields) if status.startswith("R") else path


def _split(whole: Hunk, old: bytes | None, new: bytes | None, cut: Cut) -> list[Hunk]:
    if old is None:
        return [Hunk(whole.commit, whole.path)] if new is not None else []
    if new is None or b"\0" in old + new or len(old + new) > MAX_FILE_BYTES:
        return [whole]
    then = lines(new)
    edits = [
        Hunk(whole.commit, whole.path, part, is_cosmetic=is_cosmetic(part, then))
        for splice in splices(then, lines(old))
        for part in cut(splice, then)
    ]
    return edits if whole.old_path == whole.path else [*edits, whole]


@dataclass
class _Reverser:
    repository: Repository
    commit: str
    onto: str
    files: dict[str, bytes | None]
    modes: dict[str, str]

    @cached_property
    def _later(self) -> dict[str, str]:
        return dict(_moves(self.repository, self.commit, self.onto))

    def reverse(self, hunk: Hunk) -> None:
        path = self._later.get(hunk.path, hunk.path)
        if hunk.reversal:
            then = lines(self.repository.read(self.commit, hunk.path) or b"")
            ways = [find_moved] if hunk.moved_to else [transplant, find_moved, overwrite]
            self._splice(hunk.moved_to or path, [partial(way, hunk.reversal, then) for way in ways])
        elif hunk.mode:
            self.modes[path] = hunk.mode
        elif hunk.old_path is None:
            self.files[path] = None
        else:
            self._restore(hunk, hunk.old_path, path)

    def _restore(self, hunk: Hunk, old_path: str, path: str) -> None:
        """A file that was deleted, replaced or renamed, and that is now at `path`."""
        parent = parents_of(self.repository, self.commit)[0]
        if old_path == hunk.path:
            self.files[path] = self.repository.read(parent, old_path)
        else:
            self.files.update({old_path: self._content(path), path: None})
        self.modes[old_path] = self.repository.entries(parent)[old_path].mode

    def _splice(self, path: str, ways: Sequence[Callable[[Pieces], Splice | None]]) -> None:
        if (content := self._content(path)) is not None:
            now = lines(content)
            if splice := next(filter(None, (way(now) for way in ways)), None):
                self.files[path] = b"".join(splice.on(now))

    def _content(self, path: str) -> bytes | None:
        return self.files[path] if path in self.files else self.repository.read(self.onto, path)
