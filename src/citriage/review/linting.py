"""Runs the repository's own linters and type checker, and keeps what they say of the changed lines."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from citriage.ecosystems.habits import Project, Role
from citriage.errors import CitriageError
from citriage.gate import paths
from citriage.recipe.draft import piece_for
from citriage.recipe.model import Step
from citriage.recipe.roles import named_role
from citriage.review.diagnostics import Diagnostic, Places, read_diagnostics
from citriage.review.hearing import Hearing
from citriage.review.model import Finding, Opinion
from citriage.sandbox import Cancelled, Completed
from citriage.workspace.lab import Tree

NAME = "linters"
NOT_STARTED = (126, 127)


class Linted(NamedTuple):
    check: Step
    done: Completed
    diagnostics: list[Diagnostic]
    """None are read from a green check."""


def checks_for(hearing: Hearing, role: Role) -> list[Step]:
    """The base's checks that do only this or, failing those, the ones that do it among other things."""
    project = Project.of(hearing.repository, hearing.subject.base)
    checks = hearing.lab.recipe.checks if hearing.lab else ()
    roles = [(check, _roles(check, project)) for check in checks]
    return [check for check, own in roles if own == {role}] or [check for check, own in roles if role in own]


def _roles(check: Step, project: Project) -> set[Role]:
    piece = piece_for(check.command, check.name, Role.UNKNOWN, project.at(check.directory), check.env)
    return {call.role for call in piece.reach()} & {Role.LINT, Role.TEST} or {named_role(check.name)}


def lint(hearing: Hearing) -> list[Opinion]:
    """One opinion for each check."""
    if not hearing.lab:
        return [Opinion.lacking(NAME, "not run", hearing.subject.no_recipe)]
    if not (checks := checks_for(hearing, Role.LINT)):
        return [
            Opinion.lacking(NAME, "not run", f"there is none among the checks of {hearing.lab.recipe.origin}")
        ]
    if not hearing.diff:
        return [Opinion.lacking(NAME, "not run", "nothing has changed")]
    try:
        with hearing.lab.tree(hearing.subject.head) as tree:
            if tree.setup_failure:
                return [
                    Opinion.lacking(NAME, "failed", f"the set-up failed: {_last_words(tree.setup_failure)}")
                ]
            results = [_run(hearing, tree, check, hearing.subject.head) for check in checks]
            return [_opinion(hearing, tree, result) for result in results]
    except Cancelled:
        raise
    except CitriageError as error:
        return [Opinion.lacking(NAME, "failed", str(error))]


def _run(hearing: Hearing, tree: Tree, check: Step, commit: str) -> Linted:
    tree.move_to(commit)  # an earlier check may have mended what it found
    done = tree.setup_failure or tree.run(check.command, directory=check.directory, env=check.env)
    places = Places(hearing.repository.files(commit), tree.inside, check.directory)
    return Linted(check, done, read_diagnostics(done.output, places) if done.exit_code else [])


def _opinion(hearing: Hearing, tree: Tree, after: Linted) -> Opinion:
    name, done = f"check {after.check.name}", after.done
    if done.timed_out or done.exit_code in NOT_STARTED:
        return Opinion.lacking(name, "failed", "it ran out of time" if done.timed_out else _last_words(done))
    findings = list(_on_changed_lines(hearing, after, name))
    if not done.exit_code or any(finding.blocks for finding in findings):
        return Opinion.of(name, findings, _caveat(hearing))
    before = _run(hearing, tree, after.check, hearing.subject.base)
    new = _new(hearing, before, after)
    if new or not before.done.exit_code:
        return Opinion.of(name, [*findings, _broken_elsewhere(hearing, after, new, name)])
    if not after.diagnostics:
        return Opinion.lacking(name, "failed", f"it fails without the change too: {_last_words(done)}")
    return Opinion.of(name, findings, "it is red without the change too")


def _on_changed_lines(hearing: Hearing, result: Linted, name: str) -> Iterator[Finding]:
    for path, line, message, is_warning in result.diagnostics:
        if path in hearing.diff and (
            line in hearing.diff[path].added or (hearing.subject.whole and not line)
        ):
            yield Finding(
                file=path,
                line=line or 1,
                severity="minor" if is_warning else "major",
                description=message,
                reviewers=(name,),
            )


def _new(hearing: Hearing, before: Linted, after: Linted) -> list[Diagnostic]:
    """The errors that the base lacks, wherever lines and files have moved."""
    moved = {file.old_path: path for path, file in hearing.diff.items()}

    def key(each: Diagnostic) -> tuple[str, str]:
        return moved.get(each.path, each.path), re.sub(r"\d+", "", each.message) if each.line else ""

    errors = [each for each in after.diagnostics if not each.is_warning]
    more = Counter(map(key, errors)) - Counter(map(key, before.diagnostics))
    return [each for each in errors if key(each) in more]


def _broken_elsewhere(hearing: Hearing, result: Linted, new: list[Diagnostic], name: str) -> Finding:
    """As when a changed signature breaks a caller. It is told at the change's own first line."""
    likely = [hearing.diff[each.path] for each in new if each.path in hearing.diff]
    file = (likely or sorted(hearing.diff.values(), key=lambda file: not paths.is_source(file.path)))[0]
    said = "; ".join(f"{each.path}:{each.line}: " * bool(each.line) + each.message for each in new[:3])
    return Finding(
        file=file.path,
        line=min(file.added or file.removed, default=1),
        removed=bool(file.removed and not file.added),
        severity="major",
        description=f"The change makes `{result.check.name}` fail: {said or _last_words(result.done)}",
        reviewers=(name,),
    )


def _caveat(hearing: Hearing) -> str:
    edited = [path for path in hearing.diff if paths.is_settings(path) or paths.is_manifest(path)]
    return f"it may obey {edited[0]}, which the change edits" if edited else ""


def _last_words(done: Completed) -> str:
    return done.output.strip().rpartition("\n")[2][-300:] or f"exit status {done.exit_code}"
