"""Decides which of a job's pieces set up, and which check."""

import re
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from citriage.ecosystems.habits import Project, Role
from citriage.recipe.draft import Check, Draft, provider
from citriage.recipe.jobs import Job
from citriage.recipe.model import NotRun
from citriage.recipe.pieces import Piece
from citriage.recipe.roles import CHECKS, Call
from citriage.recipe.services import container_toolchain, job_context, services_of
from citriage.recipe.translation import Translation
from citriage.recipe.workflows import NotReproducible

OUTPUTS = re.compile(r"\.outputs-[\w-]+")


def draft_job(job: Job, project: Project) -> Draft:
    """Raises `NotReproducible` with a reason that starts with "it"."""
    if job.obstacle:
        raise NotReproducible(job.obstacle)
    services = services_of(job)
    walked = Translation(replace(job, contexts={**job.contexts, "job": job_context(services)}), project)
    if walked.takes_artifacts:
        raise NotReproducible("it needs the artifacts of another job")
    reasons = [(piece, reason_against(piece, walked)) for piece in without_unread_outputs(walked.pieces)]
    not_run = [
        *walked.not_run,
        *(NotRun(name=piece.title, reason=reason) for piece, reason in reasons if reason),
    ]
    setup, checks = arrange([piece for piece, reason in reasons if not reason])
    if not checks:
        raise NotReproducible(why_no_check(not_run))
    return Draft(
        f"job {job.name} of {job.path}",
        setup,
        named(checks),
        container_toolchain(job) | walked.toolchains,
        walked.tools,
        list(services.values()),
        not_run,
        walked.withheld,
    )


def why_no_check(not_run: Sequence[NotRun]) -> str:
    reasons = "; ".join(f"`{entry.name}`: {entry.reason}" for entry in not_run[:3])
    return f"it has no check that can be run here ({reasons})" if reasons else "it checks nothing"


def without_unread_outputs(pieces: Sequence[Piece]) -> Iterator[Piece]:
    read = {
        name
        for piece in pieces
        for text in (piece.text, *piece.context, *piece.env.values())
        if "sed -n" in text
        for name in OUTPUTS.findall(text)
    }
    for piece in pieces:
        if piece.role is not Role.FILES or read.issuperset(OUTPUTS.findall(piece.text)):
            yield piece


def reason_against(piece: Piece, walked: Translation) -> str | None:
    if piece.role is Role.UNKNOWN and walked.publishes:
        return "it is not known to install or check, and its job publishes"
    if piece.directory.startswith(("/", "..", "$")):
        return f"it runs in {piece.directory}, outside the repository"
    for program in filter(None, map(lacking_program, piece.reach())):
        mention = re.compile(rf"(?<![a-z]){re.escape(program.removeprefix('cargo-'))}(?![a-z])")
        if step := next((title for title, text in walked.gaps if mention.search(text)), None):
            return f"it needs {program}, which `{step}` would have installed"
    return None


def lacking_program(call: Call) -> str | None:
    subcommand = next((word for word in call.words[1:] if word[:1].isalpha()), "")
    is_plugin = call.program == "cargo" and subcommand not in CARGO_COMMANDS
    program = f"cargo-{subcommand}" if is_plugin else call.words[0]
    outside = (
        call.role >= Role.UNKNOWN
        and re.fullmatch(r"[\w.-]+", program)
        and (is_plugin or program not in TOOLCHAINS)
    )
    return (
        program if outside and not shutil.which(program) and not provider(call, {call.program: ""}) else None
    )


CARGO_COMMANDS = (
    "test",
    "build",
    "check",
    "run",
    "doc",
    "bench",
    "fmt",
    "clippy",
    "install",
    "update",
    "fetch",
)
TOOLCHAINS = ("python", "python3", "pip", "pip3", "node", "npm", "npx", "cargo", "go", "mvn")


def arrange(pieces: Sequence[Piece]) -> tuple[list[Piece], list[Check]]:
    setup: list[Piece] = []
    checks: list[Check] = []
    groundwork: list[Piece] = []
    fresh: list[Piece] = []  # the groundwork since the last check
    for position, piece in enumerate(pieces):
        later = [other.role for other in pieces[position + 1 :] if other.role in (Role.LINT, Role.TEST)]
        if piece.role is Role.INSTALL or (
            piece.role is Role.FILES and is_setup(piece, bool(groundwork or checks))
        ):
            setup.append(piece)
        elif piece.role not in CHECKS or (
            piece.role in (Role.BUILD, Role.UNKNOWN) and later[:1] == [Role.TEST]
        ):
            groundwork.append(piece)
            fresh.append(piece)
        else:
            checks.append(
                Check(piece, tuple(groundwork if piece.role in (Role.TEST, Role.UNKNOWN) else fresh))
            )
            groundwork += [piece] if piece.role is Role.BUILD else []
            fresh = []
    return setup, checks


def is_setup(piece: Piece, after_checks: bool) -> bool:
    """What a step leaves for later steps must come from set-up, since checks leave each other nothing."""
    return not after_checks or bool(re.search(r"GITHUB_(ENV|PATH)|\.outputs-", piece.text))


def named(checks: Sequence[Check]) -> list[Check]:
    """Where one step gives several checks, each goes by its command."""
    uses = Counter(check.piece.title for check in checks)
    return [
        replace(check, piece=replace(check.piece, title=check.piece.text))
        if uses[check.piece.title] > 1
        else check
        for check in checks
    ]
