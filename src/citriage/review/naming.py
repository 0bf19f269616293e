"""The ways to name a change: a range, a commit, files, a diff, a pull request, or nothing at all."""

import codecs
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from citriage.errors import InputError
from citriage.frozen import digest
from citriage.gate.policy import load_policy
from citriage.hosting.targets import NAME, Target, hosted_target
from citriage.recipe.finding import NotReproducible, find_recipe
from citriage.review.diff import MAX_DIFF_BYTES, empty_commit, refuse_too_many, within_limit
from citriage.review.model import Subject
from citriage.review.uncommitted import working_commit
from citriage.state.store import Store
from citriage.workspace.repository import PatchError, Repository

PULL_URL = re.compile(
    rf"https?://(?:www\.)?(?P<host>[\w.-]+)(?::\d+)?/{NAME}/pull/(?P<number>\d{{1,9}})(?:[/?#]\S*)?",
    re.ASCII | re.IGNORECASE,
)
_SHORT_PULL = re.compile(rf"(?:{NAME})?#(?P<number>\d{{1,9}})", re.ASCII)
_RANGE = re.compile(r"(?P<base>\S*?)\.{2,3}(?P<head>[^./\s]\S*)?")
_DIFF_START = re.compile(rb"\s*(diff -|--- \S|Index: |(From|commit) [0-9a-f]{40})")


class Span(NamedTuple):
    title: str
    base: str
    head: str
    whole: tuple[str, ...] = ()


def named_pull(names: Sequence[str]) -> tuple[Target | None, int] | None:
    """From a URL, `OWNER/REPO#12`, or `#12`, which names no repository."""
    name = names[0].strip() if len(names) == 1 else ""
    if not (found := PULL_URL.fullmatch(name) or _SHORT_PULL.fullmatch(name)):
        if any("://" in name for name in names):
            raise InputError("a URL must be that of one pull request: https://HOST/OWNER/REPO/pull/NUMBER")
        return None
    host = found.groupdict().get("host")
    target = Target(found["repository"].lower(), host=host and host.lower()) if found["repository"] else None
    return target, int(found["number"])


def where_to_look(repository: str, names: Sequence[str]) -> tuple[Target | None, int | None]:
    """The repository on GitHub, if it is there, and the pull request's number, if one is named."""
    own, (named, number) = hosted_target(repository), named_pull(names) or (None, None)
    if own and named and own.repository != named.repository:
        raise InputError(f"the pull request belongs to {named.repository}, not to {own.repository}")
    if number is not None and not (named or own):
        raise InputError("name the pull request by its URL, or as OWNER/REPO#NUMBER")
    if own and len(names) > 1:
        raise InputError("on GitHub, the change is one pull request, range or commit")
    return named or own, number


def local_span(repository: Repository, names: Sequence[str], folder: Path) -> Span:
    """Paths count from `folder`. A file that exists comes before a ref of the same name."""
    paths = [folder / name for name in names]
    if not names:
        head = working_commit(repository)
        changed = head != repository.head
        return Span("the uncommitted change", repository.head, head) if changed else span_of(repository, head)
    if len(names) == 1 and (patch := _read_patch(names[0], paths[0])) is not None:
        return _patch_span(repository, patch, names[0])
    if len(names) == 1 and not os.path.lexists(paths[0]):
        if not _RANGE.fullmatch(names[0]):
            try:
                repository.resolve(names[0])
            except InputError as error:
                raise InputError(f"{error}, and there is no such file") from None
        return span_of(repository, names[0])
    return _files_span(repository, paths)


def span_of(repository: Repository, name: str) -> Span:
    """An id or `HEAD` is that commit alone; any other name is what lies between it and `HEAD`."""
    if found := _RANGE.fullmatch(name):
        ends = (repository.resolve(found[end] or "HEAD") for end in ("base", "head"))
        return between(repository, name, *ends)
    commit, head = repository.resolve(name), repository.head
    if commit == head or commit.startswith(name.lower()):
        return Span(f"commit {commit[:10]}", _parent(repository, commit), commit)
    shared = repository.plumbing.ask("merge-base", commit, head)
    if shared not in (commit, head):
        raise InputError(f"{name} and HEAD have diverged: say {name}..HEAD or HEAD..{name}")
    return Span(f"{name}..HEAD", commit, head) if shared == commit else Span(f"HEAD..{name}", head, commit)


def between(repository: Repository, title: str, base: str, head: str) -> Span:
    """From where the two parted, as a pull request shows it."""
    if (shared := repository.plumbing.ask("merge-base", base, head)) is None:
        raise InputError(f"the two ends of {title} share no history; a shallow clone may lack it")
    if shared == head != base:
        raise InputError(f"{title} holds nothing that its base lacks: it is merged, or the wrong way round")
    return Span(title, shared, head)


def subject_of(repository: Repository, span: Span, *, is_fork: bool = False) -> Subject:
    """The policy and the checks are the base's, so a change cannot choose how it is judged."""
    subject = Subject(origin=repository.origin, **span._asdict())
    policy = load_policy(repository, span.base)
    changed = span.whole or [change.path for change in repository.changes(span.base, span.head)]
    if protected := list(filter(policy.protects, changed)):
        subject = subject.but(notes=(f"It touches protected paths, such as {protected[0]!a}.",))
    if is_fork:
        return subject.but(no_recipe="a fork's code is never run")
    try:
        return subject.but(recipe=find_recipe(repository, span.base))
    except (InputError, NotReproducible) as error:
        return subject.but(no_recipe=str(error))


def keep_subject(store: Store, subject: Subject) -> str:
    """Its key, with which the flow takes up a change that the command has already read."""
    key = digest(subject)
    store.write(f"changes/{key}", subject)
    return key


def kept_subject(store: Store, key: str) -> Subject:
    if key.isalnum() and (subject := store.read(f"changes/{key}", Subject)):
        return subject
    raise InputError(f"no stored change has the key {key!r}")


def _parent(repository: Repository, commit: str) -> str:
    if parent := repository.plumbing.ask("rev-parse", "--verify", "--quiet", f"{commit}^"):
        return parent
    if "\nparent " in repository.git("cat-file", "commit", commit).partition("\n\n")[0]:
        raise InputError(f"the parent of {commit[:10]} is missing: deepen this shallow clone")
    return empty_commit(repository)


def _read_patch(name: str, path: Path) -> bytes | None:
    """None where the name is no diff's."""
    if name == "-":
        return within_limit(sys.stdin.buffer.read(MAX_DIFF_BYTES + 1))
    if not (os.path.lexists(path) and (path.is_file() or path.is_fifo())):
        return None
    try:
        with path.open("rb") as file:
            content = file.read(MAX_DIFF_BYTES + 1)
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}") from error
    is_named_so = path.suffix.lower() in (".diff", ".patch") or path.is_fifo()
    is_diff = is_named_so or _DIFF_START.match(content.removeprefix(codecs.BOM_UTF8))
    return within_limit(content) if is_diff else None


def _patch_span(repository: Repository, patch: bytes, name: str) -> Span:
    """It may be yet to be applied to `HEAD`, or be there already."""
    title, head = "the diff" if name == "-" else Path(name).name, repository.head
    try:
        return Span(title, head, repository.apply(head, patch))
    except PatchError as misfit:
        try:
            return Span(title, repository.apply(head, patch, reverse=True), head)
        except PatchError:
            raise misfit from None


def _files_span(repository: Repository, paths: Sequence[Path]) -> Span:
    head = working_commit(repository)
    whole = dict.fromkeys(file for path in paths for file in _files_at(repository, head, path))
    refuse_too_many(len(whole))
    return Span(", ".join(path.resolve().name for path in paths), repository.head, head, tuple(whole))


def _files_at(repository: Repository, commit: str, path: Path) -> list[str]:
    inside = os.path.relpath(path.resolve(), repository.origin)
    files = repository.files(commit)
    if found := [file for file in files if inside in (".", file) or file.startswith(f"{inside}/")]:
        return found
    raise InputError(f"{path} is no file of {repository.name}, or git ignores it")
