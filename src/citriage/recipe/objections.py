"""Leaves out what would fail here for a reason that is ours, and not the repository's."""

import re
import shutil
from collections.abc import Sequence

from citriage.ecosystems.habits import Role
from citriage.recipe.draft import provider
from citriage.recipe.model import NotRun
from citriage.recipe.pieces import Piece
from citriage.recipe.roles import CHECKS, Call
from citriage.recipe.translation import Translation

STARTS_CONTAINERS = re.compile(r"docker[ -]compose .*\bup\b|docker run .*(-d|--detach)\b")
OF_PULL_REQUEST = re.compile(r"\$\{?GITHUB_(BASE_REF|HEAD_REF|EVENT_PATH|REPOSITORY)|\borigin/[\w$]")
ALTERS_PACKAGES = re.compile(
    r"\b(uninstall|remove|(npm|yarn|pnpm|bun|uv|poetry) (add|update|upgrade))\b|"
    r"\w(<|[<=~]=)[\d$]|npm (i|install) (?!-g|--global).*\w@|--resolution|--pre\b|git\+|minimal-versions|--precise"
)
COVERAGE = re.compile(r"(?<![a-z])(l?cov|coverage|junit)(?![a-z])")
COVERAGE_TASK = re.compile(r"\b[tn]ox .*-[es] \S*cov\w*[-_](report|combine)")
REUSES = re.compile(r" (-[Rr]|--(reuse|no-install|install-only|no-venv|list|version))")
BRINGS_ANY_TOOL = re.compile(r"(?<![a-z])(hermit|mise|asdf|aqua|devbox|pkgx|pixi)(?![a-z])")
GETS_BROWSERS = re.compile(r"\b(playwright|cypress) install")
IN_A_BROWSER = re.compile(r"\b(playwright|cypress|e2e|browser)\b(?![@/-])")
ARCHIVE = re.compile(r"\brm -|\bdist\b|\.(tar\.gz|tgz|whl)\b")
CARGO_COMMANDS = re.compile(r"test|build|check|run|doc|bench|fmt|clippy|install|update|fetch")
FROM_TOOLCHAINS = re.compile(r"python3?|pip3?|node|npm|npx|cargo|go|mvn")


def job_objection(walked: Translation) -> str | None:
    if any("download-artifact" in text for _, text in walked.gaps):
        return "it needs the artifacts of another job"
    if step := next((title for title, text in walked.gaps if STARTS_CONTAINERS.search(text)), None):
        return f"it starts containers in `{step}`"
    return None


def sift(pieces: Sequence[Piece], walked: Translation) -> tuple[list[Piece], list[NotRun]]:
    kept: list[Piece] = []
    not_run, tested, second_round = list(walked.not_run), False, None
    for number, piece in enumerate(pieces):
        if alters_packages(piece) and (tested or repeats_a_check(pieces[number:], kept)):
            second_round = "it belongs to a second round of tests, with other packages"
        leftover = "it reports on the tests before it" if tested and is_report(piece) else None
        if reason := second_round or leftover or objection(piece, walked):
            not_run.append(NotRun(name=piece.title, reason=reason))
        else:
            kept.append(piece)
            tested |= piece.role is Role.TEST
    return kept, not_run


def repeats_a_check(later: Sequence[Piece], earlier: Sequence[Piece]) -> bool:
    texts = {piece.text for piece in earlier if piece.role is Role.LINT}
    return any(piece.text in texts for piece in later)


def is_report(piece: Piece) -> bool:
    is_unknown = piece.role in CHECKS and not piece.starts(Role.TEST, Role.LINT)
    return bool((COVERAGE if is_unknown else COVERAGE_TASK).search(piece.text))


def alters_packages(piece: Piece) -> bool:
    return piece.role is Role.INSTALL and bool(ALTERS_PACKAGES.search(piece.text))


def objection(piece: Piece, walked: Translation) -> str | None:
    script = "\n".join([*piece.context, piece.text])
    if piece.role is Role.UNKNOWN and (walked.publishing_step or walked.job.spec.environment):
        return "it is not known to install or check, and its job publishes"
    if piece.directory.startswith(("/", "..", "$")):
        return f"it runs in {piece.directory}, outside the repository"
    if name := min(piece.unknown.intersection(re.findall(r"\$\{?(\w+)", script)), default=None):
        return f"it reads {name}, whose value is known only in a run on GitHub"
    if piece.role in CHECKS and OF_PULL_REQUEST.search(script):
        return "it needs another branch, or the event that started the run"
    if walked.packages and ARCHIVE.search(f"{piece.directory} {script}"):
        return "it serves a built package, for which the source stands in here"
    return beyond_the_sandbox(piece, walked) or lacking_tool(piece, walked)


def beyond_the_sandbox(piece: Piece, walked: Translation) -> str | None:
    if any(STARTS_CONTAINERS.match(" ".join(call.words)) for call in piece.reach()):
        return "it starts containers"
    if piece.role not in CHECKS:
        return None
    if IN_A_BROWSER.search(piece.text) and any(GETS_BROWSERS.search(text) for _, text in walked.gaps):
        return "it needs the browsers that its job downloads"
    if any(map(renews_environments, piece.reach())):
        return "its script lets nox make the environments anew, which needs the network"
    return None


def renews_environments(call: Call) -> bool:
    """In the workflow's own text, nox is given `-R`. A script cannot be changed so."""
    if call.program != "nox":
        return False
    return not REUSES.search(" ".join(call.words)) and "reuse_" not in call.project.text("noxfile.py")


def lacking_tool(piece: Piece, walked: Translation) -> str | None:
    gaps = [(title, text) for title, text in walked.gaps if text]
    for call in piece.reach() if gaps else ():
        if program := outside_program(call):
            # `softhsm2-util` comes in the package `softhsm2`.
            stem = re.sub(r"(?<=\w{5})-.*", "", program.removeprefix("cargo-"))
            mention = re.compile(rf"(?<![a-z]){re.escape(stem)}(?![a-z])")
            step = next(
                (title for title, text in gaps if mention.search(text) or BRINGS_ANY_TOOL.search(text)), None
            )
            if step and not shutil.which(program) and not provider(call, walked.tools):
                return f"it needs {program}, which `{step}` would have installed"
    return None


def outside_program(call: Call) -> str | None:
    """The program that a call starts, unless a toolchain or the repository brings it."""
    subcommand = next((word for word in call.words[1:] if word[:1].isalpha()), "test")
    if call.program == "cargo" and not CARGO_COMMANDS.fullmatch(subcommand):
        return f"cargo-{subcommand}"
    is_put_there = call.words[0].startswith(("$", "~", "/")) and not call.inner
    is_plain = (is_put_there or re.fullmatch(r"[\w.-]+", call.words[0])) and not FROM_TOOLCHAINS.fullmatch(
        call.program
    )
    is_declared = call.program in call.project.root.table("package.json", "devDependencies")
    return (
        call.program
        if is_plain and not (is_declared or call.launcher) and call.role >= Role.UNKNOWN
        else None
    )
