"""Makes one recipe of the jobs that check each change."""

import re
from collections.abc import Sequence
from dataclasses import replace

from citriage.ecosystems.habits import Project, Role
from citriage.recipe.choosing import (
    LINTS,
    OTHER_PURPOSE,
    SIDELINE,
    VARIANT,
    by_job,
    is_altered,
    is_served,
    is_unusual,
    mentions,
    names_a_linter,
    ranked_entries,
)
from citriage.recipe.draft import Check, Draft, merged
from citriage.recipe.expressions import member
from citriage.recipe.jobs import Job
from citriage.recipe.matrix import leaves
from citriage.recipe.model import NotRun
from citriage.recipe.objections import alters_packages
from citriage.recipe.pieces import Piece
from citriage.recipe.roles import named_role
from citriage.recipe.translation import REFUSALS, SECOND_CHECKOUT
from citriage.recipe.workflows import NotReproducible

UNSTABLE = re.compile(r"pypy|graalpy|nightly|beta")
MOST_CHECKS = 100
NOT_EVERYDAY = "it is no everyday check of the code"
SIDE_STEP = r"\w*fuzz\w*|bench\w*"
OTHER_PACKAGES = r"minimums?|min(imal)?[-_]?(deps|versions)|lowest|oldest|nightly|miri"
MAIN = re.compile(r"(unit[-_]?|run[-_])?tests?|ci|main|build|lint|checks?", re.IGNORECASE)


def everyday_checks(jobs: Sequence[Job], project: Project) -> Draft:
    """These jobs as one, without the side lines and the variants. It may have no check."""
    drafted, left_out = [], []
    for entries in by_job(jobs):
        try:
            drafted += with_lint_entries(ranked_entries(entries, project))
        except NotReproducible as error:
            left_out.append(NotRun(name=entries[0].label, reason=str(error)))
    whole = Draft("")
    for job, full in sorted(drafted, key=lambda pair: precedence(*pair)):
        draft = without_side_steps(full)
        if reason := reason_to_leave(job, draft, whole):
            left_out.append(NotRun(name=job.label, reason=reason))
        else:
            whole = merged([whole, replace(draft, checks=new_checks(draft, whole))])
    return replace(whole, not_run=[*whole.not_run, *left_out])


def with_lint_entries(ranked: Sequence[tuple[Job, Draft]]) -> list[tuple[Job, Draft]]:
    """A matrix may list tasks as well as versions: `tox -e lint` beside `tox -e py312`."""
    chosen = [ranked[0]]
    for job, draft in ranked[1:]:
        only_lints = not draft.has(Role.TEST, Role.UNKNOWN, Role.BUILD)
        so_far = merged([earlier for _, earlier in chosen])
        is_task = so_far.has(Role.TEST, Role.UNKNOWN) or names_a_linter(job)
        if only_lints and is_task and new_checks(draft, so_far):
            chosen.append((job, draft))
    return chosen


def without_side_steps(draft: Draft) -> Draft:
    """An everyday job may also fuzz, measure, or test again with its oldest dependencies."""
    pieces = [*draft.setup, *(check.piece for check in draft.checks)]
    tests = [piece for piece in pieces if piece.role is Role.TEST]
    variants = [piece for piece in tests if mentions(OTHER_PACKAGES, piece.text)]
    aside = [*filter(is_side_step, pieces), *(variants if len(variants) < len(tests) else ())]
    return replace(
        draft,
        setup=[piece for piece in draft.setup if piece not in aside],
        checks=[check for check in draft.checks if check.piece not in aside],
        not_run=[*draft.not_run, *(NotRun(name=piece.title, reason=NOT_EVERYDAY) for piece in aside)],
    )


def is_side_step(piece: Piece) -> bool:
    is_script = piece.role is Role.INSTALL and any(len(call.inner) > 1 for call in piece.calls)
    return (is_script or piece.role in (Role.UNKNOWN, Role.BUILD)) and mentions(SIDE_STEP, piece.text)


def precedence(job: Job, draft: Draft) -> tuple[int, ...]:
    """The main test job comes first, so that its toolchain and packages win."""
    is_main = MAIN.fullmatch(job.ids[-1]) is not None
    return (
        is_sideline(job, draft),
        not draft.has(Role.TEST),
        is_altered(draft),
        is_filtered(job),
        not is_main,
        not is_served(draft),
    )


def reason_to_leave(job: Job, draft: Draft, chosen: Draft) -> str | None:
    if len(chosen.checks) >= MOST_CHECKS:
        return f"other jobs give {MOST_CHECKS} checks already"
    if not draft.checks or (is_sideline(job, draft) and not fills_a_gap(job, draft, chosen)):
        return "it needs an unstable toolchain" if is_unstable(draft) else NOT_EVERYDAY
    new = new_checks(draft, chosen)
    repeats = len(new) < len(draft.checks) or runners(draft) & runners(chosen)
    if not new or (repeats and is_altered(draft)) or (disagrees(draft, chosen) and is_twin(draft, chosen)):
        return "it repeats the checks of another job, with other versions"
    if chosen.has(Role.TEST) and not draft.has(Role.TEST) and varies_packages(job, draft):
        return "it tries other versions of a package"
    if chosen.has(Role.TEST) and draft.has(Role.TEST) and draft.leaves_out(REFUSALS[Role.PACKAGE]):
        return "it tests a built package"
    if repeats and is_filtered(job) and draft.has(Role.TEST):
        return "only changes to a few paths start it"
    if chosen.has(Role.TEST) and is_special(job, draft, chosen):
        return "it is not known to test or lint"
    return None


def varies_packages(job: Job, draft: Draft) -> bool:
    versions = [f"{sign}{value}" for value in leaves(job.entry.values) for sign in "@="]
    return any(
        alters_packages(piece) and version in piece.text for piece in draft.setup for version in versions
    )


def is_filtered(job: Job) -> bool:
    return bool(member(job.workflow.on.get("pull_request", job.workflow.on.get("push")), "paths"))


def fills_a_gap(job: Job, draft: Draft, chosen: Draft) -> bool:
    usable = not mentions(OTHER_PURPOSE, job.label) and not is_unstable(draft)
    return usable and draft.has(Role.TEST) and not chosen.has(Role.TEST)


def is_twin(draft: Draft, chosen: Draft) -> bool:
    """Whether its commands differ only in their numbers from those chosen."""
    own, others = ({re.sub(r"\d+", "0", check.piece.text) for check in one.checks} for one in (draft, chosen))
    return own <= others


def disagrees(draft: Draft, chosen: Draft) -> bool:
    return any(chosen.toolchains.get(name, version) != version for name, version in draft.toolchains.items())


def is_special(job: Job, draft: Draft, chosen: Draft) -> bool:
    """Neither its name nor its tools say that it tests or lints, and it is unknown or wants other surroundings."""
    if named_role(f"{job.ids[-1]} {job.name}") in (Role.TEST, Role.LINT):
        return False
    has_known_tool = any(check.piece.starts(Role.TEST, Role.LINT) for check in draft.checks)
    needs_root = draft.leaves_out(REFUSALS[Role.SYSTEM])
    own_image = job.spec.container is not None and not draft.toolchains
    is_unknown = not draft.has(Role.TEST, Role.LINT, Role.BUILD)
    return not has_known_tool and (is_unknown or own_image or needs_root or disagrees(draft, chosen))


def is_unstable(draft: Draft) -> bool:
    return any(map(UNSTABLE.search, draft.toolchains.values()))


def is_sideline(job: Job, draft: Draft) -> bool:
    # One workflow often checks each pull request, and also ships.
    telling = f"{OTHER_PURPOSE}|{VARIANT}" if "pull_request" in job.workflow.on else SIDELINE
    lints = mentions(LINTS, " ".join(job.ids)) or names_a_linter(job)
    named = mentions(SIDELINE, " ".join(job.ids)) or (mentions(telling, job.path) and not lints)
    elsewhere = job.spec.environment is not None or draft.leaves_out(SECOND_CHECKOUT)
    return named or elsewhere or is_unusual(job) or is_unstable(draft)


def new_checks(draft: Draft, chosen: Draft) -> list[Check]:
    def identity(piece: Piece) -> tuple[object, ...]:
        selectors = [
            value for name, value in piece.env.items() if name in piece.text or name[:3] in ("TOX", "NOX")
        ]
        return piece.text, piece.directory, *selectors

    there = {identity(piece) for piece in chosen.checking()}
    return [check for check in draft.checks if identity(check.piece) not in there]


def runners(draft: Draft) -> set[tuple[str, str]]:
    calls = (call for check in draft.checks for call in check.piece.reach())
    return {
        (call.program, call.project.directory) for call in calls if call.role is Role.TEST and not call.inner
    }
