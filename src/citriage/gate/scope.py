"""Whether a change stays where its kind of fix may go, judged on what git says changed."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from citriage.gate import paths
from citriage.gate.model import GateCheck, Kind, Verdict
from citriage.gate.policy import Policy, fold
from citriage.gate.wording import listed
from citriage.workspace.repository import LINK, SUBMODULE, Change, Repository

# What another file system, a shell or a reader's eye would take for a different name.
_ODD_NAME = re.compile(r"[\\:]|[. ](/|$)|(^|/)[- ]|~\d")
_MODULE = re.compile(r"(.+?)(?:((?:/__init__)?\.pyi?)|(?:/index)?\.[jt]sx?)")
_ADVICE: dict[Kind, str] = {
    "bug": "Leave that as it is, and mend the source code that the failing check exercises.",
    "dependency": "Change only the dependency entries of manifests, and lock files.",
    "format": "Hand in only what the repository's own fixer produces.",
}


def judge_scope(repository: Repository, policy: Policy, base: str, candidate: str, kind: Kind) -> Verdict:
    changes = repository.changes(base, candidate)
    if not changes:
        return Verdict.refuse("scope", "the patch changes nothing", "Hand in a patch that changes a file.")
    if reasons := [*_refusals(repository, policy, base, changes, kind)]:
        return Verdict.refuse("scope", listed(reasons), f"{reasons[0]}. {_ADVICE[kind]}")
    inside = Verdict.accept("scope", f"a {kind} fix of {listed([change.path for change in changes])}")
    if ci := [change.path for change in changes if paths.is_ci(change.path)]:
        detail = f"{listed(ci)}: a person must approve this, and only a CI run can prove it"
        check = GateCheck(name="CI configuration", passed=False, detail=detail)
        return inside.then(Verdict(verdict="needs_approval", checks=(check,)))
    return inside


def _refusals(
    repository: Repository, policy: Policy, base: str, changes: Sequence[Change], kind: Kind
) -> Iterator[str]:
    for change in changes:
        awaits_approval = paths.is_ci(change.path) and not policy.protects(change.path)
        if reason := _odd_entry(change, kind) or (not awaits_approval and policy.refusal(change.path, kind)):
            yield reason
    yield from _twins(repository, base, changes)
    yield from _stand_ins(repository, base, changes)
    yield from _linked_to(repository, policy, base, changes, kind)
    count = sum(not paths.is_ci(change.path) for change in changes)
    if kind == "bug" and count > policy.max_files:
        yield f"the patch touches {count} files, and a bug fix may touch {policy.max_files}"


def _odd_entry(change: Change, kind: Kind) -> str | None:
    modes = {change.old_mode, change.new_mode}
    if LINK in modes:
        return f"{change.path} is a symbolic link, which could lead anywhere"
    if SUBMODULE in modes:
        return f"{change.path} is a submodule, whose contents cannot be judged"
    if change.status == "A" and (not change.path.isprintable() or _ODD_NAME.search(change.path)):
        return f"{change.path!a} is a name that other systems would read differently"
    if kind == "format" and len(modes) > 1:
        return f"{change.path} is added, removed or given another mode, which no formatter does"
    return None


def _twins(repository: Repository, base: str, changes: Sequence[Change]) -> Iterator[str]:
    """A new `src/Calc.py` would overwrite `src/calc.py` on a file system that ignores letter case."""
    added = [change.path for change in changes if change.status == "A"]
    if not added:
        return
    removed = {change.path for change in changes if change.status == "D"}
    kept = {place for path in repository.entries(base) if path not in removed for place in _places(path)}
    known = {fold(place): place for place in kept}
    for place in (place for path in added for place in _places(path) if place not in kept):
        if (twin := known.setdefault(fold(place), place)) != place:
            yield f"{place} differs from {twin} only in letter case or spelling"


def _stand_ins(repository: Repository, base: str, changes: Sequence[Change]) -> Iterator[str]:
    """A new `auth.js` is loaded in place of `auth/index.js`, and a type checker prefers `a.pyi` to `a.py`."""
    removed = {change.path for change in changes if change.status == "D"}
    added = {_module(change.path): change.path for change in changes if change.status == "A"}
    for path in repository.entries(base) if added else ():
        if path not in removed and (module := _module(path)) and module in added:
            yield f"{added[module]} would be read in place of {path}"


def _module(path: str) -> str | None:
    found = _MODULE.fullmatch(path)
    return found and f"{found[1]} in {'Python' if found[2] else 'JavaScript'}"


def _places(path: str) -> list[str]:
    parts = PurePosixPath(path).parts
    return ["/".join(parts[:end]) for end in range(1, len(parts) + 1)]


def _linked_to(
    repository: Repository, policy: Policy, base: str, changes: Sequence[Change], kind: Kind
) -> Iterator[str]:
    """Changing the target of a link changes the test or protected file that the link stands for."""
    links = [path for path, entry in repository.entries(base).items() if entry.mode == LINK]
    changed = {change.path for change in changes}
    for link, content in repository.read_many(base, links).items():
        target = posixpath.normpath(posixpath.join(posixpath.dirname(link), content.decode(errors="replace")))
        if target in changed and (policy.protects(link) or (kind == "bug" and paths.is_test(link))):
            yield f"{target} is what {link} links to, and {policy.refusal(link, kind)}"
        elif policy.protects(f"{link}/") and any(path.startswith(f"{target}/") for path in changed):
            yield f"{target} is what the protected {link} links to"
