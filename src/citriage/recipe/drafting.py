"""Decides which of a job's pieces set up, and which check."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from citriage.ecosystems.habits import Project, Role
from citriage.recipe.draft import Check, Draft, short
from citriage.recipe.jobs import Job
from citriage.recipe.model import NotRun
from citriage.recipe.objections import job_objection, sift
from citriage.recipe.pieces import Piece
from citriage.recipe.roles import CHECKS
from citriage.recipe.services import container_toolchain, job_context, services_of
from citriage.recipe.translation import Translation
from citriage.recipe.usual import from_habits
from citriage.recipe.workflows import NotReproducible

OUTPUT_FILE = re.compile(r"(p )?\$HOME/(\.outputs-[\w-]+)")
COMPARES = re.compile(r"\bgit (diff|status)")
READS_BUILD = re.compile(r"type|\b(tsc|tsd|dist|attw|publint)\b")
# Unlike `setup-protoc`, such a name says what the action does and not which tool it brings.
SETS_UP = re.compile(
    r"^\S*[/-]((setup|install|prepare|init|bootstrap)([-_](env\w*|project|repo|workspace|node|js|python))?"
    r"|deps|dependencies)@"
)
PACKAGE_FOLDER = re.compile(r"node_modules|venv|pythonLocation")
FOR_LATER_STEPS = re.compile(r"GITHUB_(ENV|PATH)|\.outputs-")


def draft_job(job: Job, project: Project) -> Draft:
    """Raises `NotReproducible` with a reason that starts with "it"."""
    if job.obstacle:
        raise NotReproducible(job.obstacle)
    services = services_of(job)
    walked = Translation(replace(job, contexts={**job.contexts, "job": job_context(services)}), project)
    if objection := job_objection(walked):
        raise NotReproducible(objection)
    pieces, not_run = sift(without_unread_outputs(walked.pieces), walked)
    setup, checks = arrange(pieces)
    if not checks:
        raise NotReproducible(why_no_check(not_run))
    if installs_unseen(walked, setup):
        setup = [*from_habits(project).setup, *setup]
    return Draft(
        f"job {job.name} of {job.path}",
        [replace(piece, title=short(piece.title)) for piece in setup],
        named(checks),
        container_toolchain(job) | walked.toolchains,
        walked.tools,
        list(services.values()),
        not_run,
        walked.withheld,
    )


def installs_unseen(walked: Translation, setup: Sequence[Piece]) -> bool:
    """Whether the job's packages must come from an unknown action, or through a cache from an earlier job."""
    spec = walked.job.spec
    is_cached = any(PACKAGE_FOLDER.search(str(step.with_.get("path"))) for step in spec.steps if spec.needs)
    installs = any(piece.role is Role.INSTALL for piece in setup)
    return not installs and (is_cached or any(SETS_UP.search(text) for _, text in walked.gaps))


def why_no_check(not_run: Sequence[NotRun]) -> str:
    reasons = "; ".join(f"`{short(entry.name)}`: {entry.reason}" for entry in not_run[:3])
    return f"it has no check that can be run here ({reasons})" if reasons else "it checks nothing"


def without_unread_outputs(pieces: Sequence[Piece]) -> list[Piece]:
    """Most outputs only tell a cache where to look."""
    read: set[str] = set()
    kept = []
    for piece in reversed(pieces):
        written = {file for reads, file in OUTPUT_FILE.findall(piece.text) if not reads}
        if piece.role is not Role.FILES or written <= read:
            kept.append(piece)
            texts = " ".join([piece.text, *piece.context, *piece.env.values()])
            read |= {file for reads, file in OUTPUT_FILE.findall(texts) if reads}
    return kept[::-1]


def arrange(pieces: Sequence[Piece]) -> tuple[list[Piece], list[Check]]:
    setup: list[Piece] = []
    checks: list[Check] = []
    groundwork: list[Piece] = []
    fresh: list[Piece] = []  # the groundwork since the last check
    last_install = max(
        (place for place, piece in enumerate(pieces) if piece.role is Role.INSTALL), default=-1
    )
    for place, (piece, next_check) in enumerate(zip(pieces, next_checks(pieces), strict=True)):
        # Merged jobs share one set-up, and must not remove each other's files.
        is_own = bool(groundwork or checks) or (
            place > last_install and piece.text.startswith(("rm ", "mv "))
        )
        if is_setup(piece, is_own):
            setup.append(piece)
        elif checks and judges_leftovers(piece):
            last = checks.pop()
            joint = replace(piece, role=max(piece.role, last.piece.role), title=last.piece.title)
            checks.append(Check(joint, (*last.before, last.piece, *fresh)))
        elif piece.role not in CHECKS or (piece.role is Role.BUILD and next_check is Role.TEST):
            groundwork.append(piece)
            fresh.append(piece)
        else:
            needs_builds = piece.role in (Role.TEST, Role.UNKNOWN) or READS_BUILD.search(piece.text)
            before = groundwork if needs_builds else fresh
            checks.append(Check(piece, tuple(before)))
            groundwork += [piece] if piece.role is Role.BUILD else []
            fresh = []
    return setup, checks


def judges_leftovers(piece: Piece) -> bool:
    """Such a command judges what the check before it left, and would say nothing alone."""
    reports = any(call.program == "coverage" and "report" in call.words for call in piece.reach())
    return piece.role in CHECKS and bool(
        COMPARES.search(piece.text) or (reports and not piece.starts(Role.TEST))
    )


def next_checks(pieces: Sequence[Piece]) -> list[Role | None]:
    """For each piece, whether lint or tests come next."""
    roles: list[Role | None] = [None]
    for piece in reversed(pieces):
        roles.append(piece.role if piece.role in (Role.LINT, Role.TEST) else roles[-1])
    return roles[-2::-1]


def is_setup(piece: Piece, is_own: bool) -> bool:
    """What a step leaves for later steps must come from set-up, since checks leave each other nothing."""
    lasting = not is_own or bool(FOR_LATER_STEPS.search(piece.text))
    return piece.role is Role.INSTALL or (piece.role is Role.FILES and lasting)


def named(checks: Sequence[Check]) -> list[Check]:
    """Where one step gives several checks, each goes by its command."""
    uses = Counter(check.piece.title for check in checks)
    titles = [
        short(check.piece.title if uses[check.piece.title] == 1 else check.piece.text) for check in checks
    ]
    return [
        replace(check, piece=replace(check.piece, title=title))
        for check, title in zip(checks, titles, strict=True)
    ]
