"""Makes one recipe of the jobs that check each change."""

import re
from collections.abc import Sequence
from dataclasses import replace

from citriage.ecosystems.habits import Project, Role
from citriage.recipe.choosing import (
    OTHER_PURPOSE,
    SIDELINE,
    VARIANT,
    by_job,
    is_served,
    mentions,
    ranked_entries,
)
from citriage.recipe.draft import Check, Draft, merged
from citriage.recipe.jobs import Job
from citriage.recipe.model import NotRun
from citriage.recipe.objections import alters_packages
from citriage.recipe.pieces import Piece
from citriage.recipe.roles import listed_role, named_role
from citriage.recipe.translation import REFUSALS
from citriage.recipe.workflows import NotReproducible

UNSTABLE = re.compile(r"pypy|graalpy|nightly|beta")
MAIN = re.compile(r"(unit[-_]?|run[-_])?tests?|ci|main|build|lint|checks?", re.IGNORECASE)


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
    if is_sideline(job, draft) and not fills_a_gap(job, draft, chosen):
        return "it is no everyday check of the code"
    new = new_checks(draft, chosen)
    repeats = len(new) < len(draft.checks) or runners(draft) & runners(chosen)
    if not new or (repeats and is_altered(draft)) or (disagrees(draft, chosen) and is_twin(draft, chosen)):
        return "it repeats the checks of another job, with other versions"
    if chosen.has(Role.TEST) and is_special(job, draft, chosen):
        return "it is a special case that needs a machine of its own"
    return None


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
    """Neither its name nor its tools say that it tests or lints, and it wants other surroundings."""
    if named_role(f"{job.ids[-1]} {job.name}") in (Role.TEST, Role.LINT):
        return False
    calls = [call for check in draft.checks for call in check.piece.reach()]
    has_known_tool = any(listed_role(call.words) in (Role.TEST, Role.LINT) for call in calls)
    needs_root = any(entry.reason == REFUSALS[Role.SYSTEM] for entry in draft.not_run)
    own_image = job.spec.container is not None and not draft.toolchains
    return not has_known_tool and (own_image or needs_root or disagrees(draft, chosen))


def is_unstable(draft: Draft) -> bool:
    return any(map(UNSTABLE.search, draft.toolchains.values()))


def is_sideline(job: Job, draft: Draft) -> bool:
    # One workflow often checks each pull request, and also ships.
    telling = f"{OTHER_PURPOSE}|{VARIANT}" if "pull_request" in job.workflow.on else SIDELINE
    named = mentions(SIDELINE, " ".join(job.ids)) or mentions(telling, job.path)
    return named or is_unstable(draft) or job.spec.environment is not None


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
