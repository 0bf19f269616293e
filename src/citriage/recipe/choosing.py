"""Chooses the jobs and matrix entries to repeat."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import itemgetter

from citriage.ecosystems.habits import Project, Role
from citriage.recipe.draft import Check, Draft, merged
from citriage.recipe.drafting import draft_job
from citriage.recipe.expressions import as_text, resolve
from citriage.recipe.jobs import Job
from citriage.recipe.matrix import leaves
from citriage.recipe.model import NotRun
from citriage.recipe.objections import alters_packages
from citriage.recipe.pieces import Piece
from citriage.recipe.workflows import NotReproducible
from citriage.sandbox.versions import can_serve

# Jobs that a push starts, but that are not the everyday checks of the code.
OTHER_PURPOSE = (
    r"docs?|documentation|website|pages|bench\w*|codspeed|fuzz\w*|codeql|downstream|audit|security|label\w*|"
    r"changelog|news|perf\w*|autofix"
)
SHIPPING = r"release|publish|deploy|wheels?|docker"
VARIANT = (
    r"nightly|miri|min(imal|imum)|msrv|lowest|legacy|compat\w*|reproducib\w+|native|canary|musl|cov(erage)?"
)
SIDELINE = f"{OTHER_PURPOSE}|{SHIPPING}|{VARIANT}"
UNUSUAL = re.compile(
    r"pypy|graalpy|nightly|beta|dev|alpha|\dt\b|(?<![a-z])(min|oldest|arm)|aarch|musl|i686|wasm",
    re.IGNORECASE,
)
UNSTABLE = re.compile(r"pypy|graalpy|nightly|beta")
MAIN = re.compile(r"(unit[-_]?|run[-_])?tests?|ci|main|build|lint|checks?", re.IGNORECASE)
JOB_NAME = re.compile(r"Complete job name: (.+)")
LOGGED_STEP = re.compile(r"##\[group\]Run (.+)")
LOGGED_INPUT = re.compile(r"^(?:\S+Z)? {2,}[\w-]+: (.+)|Image: (\S+)", re.MULTILINE)
MOST_TRIED = 24  # entries of one matrix


def by_job(jobs: Iterable[Job]) -> list[list[Job]]:
    entries = defaultdict(list)
    for job in jobs:
        entries[job.path, job.ids].append(job)
    return list(entries.values())


def ranked_entries(entries: Sequence[Job], project: Project) -> list[Draft]:
    """First comes the plainest entry that tests, and that this machine can serve."""
    ranked, errors = [], []
    for job in sorted(entries, key=lambda job: (bool(job.obstacle), oddness(job)))[:MOST_TRIED]:
        try:
            draft = draft_job(job, project)
        except NotReproducible as error:
            errors.append(error)
        else:
            tests = draft.has(Role.TEST, Role.UNKNOWN)
            ranked.append(((not tests, oddness(job), not is_served(draft), -len(draft.checks)), draft))
    if not ranked:
        raise errors[0]
    return [draft for _, draft in sorted(ranked, key=itemgetter(0))]


def best_entry(entries: Sequence[Job], project: Project) -> Draft:
    return ranked_entries(entries, project)[0]


def oddness(job: Job) -> int:
    text = " ".join([job.runner, *leaves(job.entry.values)])
    return len(UNUSUAL.findall(text)) + mentions(SIDELINE, text)


def mentions(words: str, text: str) -> bool:
    return bool(re.search(rf"(?<![a-z])({words})(?![a-z])", text, re.IGNORECASE))


def is_served(draft: Draft) -> bool:
    return all(can_serve(name, version) for name, version in draft.toolchains.items())


def everyday_checks(jobs: Sequence[Job], project: Project) -> Draft:
    """These jobs as one, without the side lines and the variants. It may have no check."""
    drafted, left_out = [], []
    for entries in by_job(jobs):
        try:
            drafted += [(entries[0], draft) for draft in with_lint_entries(ranked_entries(entries, project))]
        except NotReproducible as error:
            left_out.append(NotRun(name=entries[0].label, reason=str(error)))
    whole = Draft("")
    for job, draft in sorted(drafted, key=lambda pair: precedence(*pair)):
        if reason := reason_to_leave(job, draft, whole):
            left_out.append(NotRun(name=job.label, reason=reason))
        else:
            whole = merged([whole, replace(draft, checks=new_checks(draft, whole))])
    return replace(whole, not_run=[*whole.not_run, *left_out])


def with_lint_entries(drafts: Sequence[Draft]) -> list[Draft]:
    """A matrix may list tasks as well as versions: `tox -e lint` beside `tox -e py312`."""
    chosen = [drafts[0]]
    for draft in drafts[1:] if drafts[0].has(Role.TEST, Role.UNKNOWN) else ():
        if not draft.has(Role.TEST, Role.UNKNOWN, Role.BUILD) and new_checks(draft, merged(chosen)):
            chosen.append(draft)
    return chosen


def precedence(job: Job, draft: Draft) -> tuple[int, ...]:
    """The main test job comes first, so that its toolchain and packages win."""
    is_main = MAIN.fullmatch(job.ids[-1]) is not None
    return (
        is_sideline(job, draft),
        not draft.has(Role.TEST),
        is_altered(draft),
        not is_main,
        not is_served(draft),
    )


def reason_to_leave(job: Job, draft: Draft, chosen: Draft) -> str | None:
    fills_a_gap = draft.has(Role.TEST) and not chosen.has(Role.TEST)
    if is_sideline(job, draft) and (not fills_a_gap or mentions(OTHER_PURPOSE, job.label)):
        return "it is no everyday check of the code"
    repeats = len(new_checks(draft, chosen)) < len(draft.checks) or runners(draft) & runners(chosen)
    if not new_checks(draft, chosen) or (repeats and is_altered(draft)):
        return "it repeats the checks of another job, with other versions"
    return None


def is_sideline(job: Job, draft: Draft) -> bool:
    # One workflow often checks each pull request, and also ships.
    telling = f"{OTHER_PURPOSE}|{VARIANT}" if "pull_request" in job.workflow.on else SIDELINE
    named = mentions(SIDELINE, " ".join(job.ids)) or mentions(telling, job.path)
    return named or any(map(UNSTABLE.search, draft.toolchains.values())) or job.spec.environment is not None


def is_altered(draft: Draft) -> bool:
    """Whether it tests other packages or files than the repository's own."""
    pieces = [*draft.setup, *(piece for check in draft.checks for piece in check.before)]
    return any(alters_packages(piece) or piece.text.startswith("sed -i") for piece in pieces)


def new_checks(draft: Draft, chosen: Draft) -> list[Check]:
    def identity(piece: Piece) -> tuple[object, ...]:
        selectors = [value for name, value in piece.env.items() if name in piece.text or "TOX" in name]
        return piece.text, piece.directory, *selectors

    there = {identity(piece) for check in chosen.checks for piece in (*check.before, check.piece)}
    return [check for check in draft.checks if identity(check.piece) not in there]


def runners(draft: Draft) -> set[tuple[str, str]]:
    calls = (call for check in draft.checks for call in check.piece.reach())
    return {
        (call.program, call.project.directory) for call in calls if call.role is Role.TEST and not call.inner
    }


def named_jobs(jobs: Sequence[Job], name: str) -> list[Job]:
    """By the name that GitHub shows, or else by id."""
    wanted = " ".join(name.split())
    return (
        [job for job in jobs if wanted in job.names]
        or [job for job in jobs if job.is_called(wanted)]
        or [
            job
            for job in jobs
            if wanted.partition(" (")[0] in (" / ".join(job.ids), job.ids[-1], job.spec.name)
        ]
    )


def logged_name(log: str) -> str | None:
    return found[1].strip() if (found := JOB_NAME.search(log)) else None


def logged_jobs(jobs: Sequence[Job], log: str) -> list[Job]:
    """Those whose steps and matrix values the log shows best. Empty where it shows none of their scripts."""
    headings = {heading.strip() for heading in LOGGED_STEP.findall(log)}
    values = {"".join(pair).strip() for pair in LOGGED_INPUT.findall(log)} if headings else set()
    scores = [likeness(job, headings, values) for job in jobs]
    best = max(scores, default=(0, 0))
    return [job for job, score in zip(jobs, scores, strict=True) if score == best and best[0]]


def likeness(job: Job, headings: set[str], values: set[str]) -> tuple[int, int]:
    scripts = [
        as_text(resolve(step.run.strip().partition("\n")[0], job.contexts))
        for step in job.spec.steps
        if step.run
    ]
    systems = {value.partition("-")[0] for value in values}
    same_system = job.runner.partition("-")[0] in systems
    return len(headings.intersection(scripts)), len(
        values.intersection(leaves(job.entry.values))
    ) + same_system
