"""Chooses the entry of a matrix to repeat."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence

from citriage.ecosystems.habits import Project, Role
from citriage.recipe.draft import Draft
from citriage.recipe.drafting import draft_job
from citriage.recipe.jobs import Job
from citriage.recipe.matrix import leaves
from citriage.recipe.objections import alters_packages
from citriage.recipe.workflows import NotReproducible
from citriage.sandbox.versions import can_serve

# Jobs that a push starts, but that are not the everyday checks of the code.
OTHER_PURPOSE = (
    r"docs?|documentation|website|pages|bench\w*|codspeed|fuzz\w*|codeql|zizmor|diffcov|downstream|audit|security|label\w*|"
    r"coveralls|sonar|browsers?|changelog|news|perf\w*|autofix|pitest|muta\w+"
)
SHIPPING = r"release|publish|deploy|wheels?|packag(e|ing)|docker|preview"
VARIANT = (
    r"nightly|pypy|miri|min(imal|imum)|msrv|minrust|lowest|legacy|old|compat\w*|conformance|reproducib\w+|native|cross|"
    r"embedded|no.?std|wasm|wasi|deno|bun|examples?|canary|musl|cov(erage)?"
)
SIDELINE = f"{OTHER_PURPOSE}|{SHIPPING}|{VARIANT}"
LINTS = r"lint\w*|pre-commit|mypy|ruff|flake8|pyright|type\w*|format\w*|fmt|style"
UNUSUAL = re.compile(
    r"pypy|graalpy|nightly|beta|alpha|\dt\b|(dev|main|min)\b|(?<![a-z])(min|oldest|arm)|aarch|musl|i686|wasm",
    re.IGNORECASE,
)
OWN_PYTHON = "{}.{}".format(*sys.version_info)
MOST_TRIED = 24  # entries of one matrix


def by_job(jobs: Iterable[Job]) -> list[list[Job]]:
    entries = defaultdict(list)
    for job in jobs:
        entries[job.path, job.ids].append(job)
    return list(entries.values())


def ranked_entries(entries: Sequence[Job], project: Project) -> list[tuple[Job, Draft]]:
    """First comes the plainest entry that tests, and that this machine can serve."""
    ranked, errors = [], []
    for job in worth_trying(entries):
        try:
            draft = draft_job(job.on_python(OWN_PYTHON), project)
        except NotReproducible as error:
            errors.append(error)
        else:
            ranked.append((job, draft))
    if not ranked:
        raise errors[0]
    return sorted(ranked, key=lambda pair: rank(*pair))


def worth_trying(entries: Sequence[Job]) -> list[Job]:
    """The plainest, and the first few that name a linter."""
    plainest = sorted(entries, key=lambda job: (bool(job.obstacle), oddness(job)))
    return plainest[:MOST_TRIED] + [*filter(names_a_linter, plainest[MOST_TRIED:])][:MOST_TRIED]


def names_a_linter(job: Job) -> bool:
    return mentions(LINTS, " ".join(leaves(job.entry.values)))


def rank(job: Job, draft: Draft) -> tuple[int, ...]:
    tests = draft.has(Role.TEST) + draft.has(Role.TEST, Role.UNKNOWN)
    return -tests, oddness(job), not is_served(draft), -len(draft.checks), is_altered(draft), *age(draft)


def best_entry(entries: Sequence[Job], project: Project) -> Draft:
    return ranked_entries(entries, project)[0][1]


def oddness(job: Job) -> int:
    text = " ".join([job.runner, *leaves(job.entry.values)])
    return len(UNUSUAL.findall(text)) + mentions(SIDELINE, text)


def is_unusual(job: Job) -> bool:
    values = " ".join(leaves(job.entry.values))
    return (
        bool(UNUSUAL.search(values)) or mentions(OTHER_PURPOSE, values) or "downstream" in str(job.entry.axes)
    )


def is_altered(draft: Draft) -> bool:
    """Whether it tests other packages or files than the repository's own."""
    pieces = [*draft.setup, *(piece for check in draft.checks for piece in check.before)]
    return any(alters_packages(piece) or piece.text.startswith("sed -i") for piece in pieces)


def age(draft: Draft) -> list[int]:
    """Least for the newest toolchain, on which today's tools are likeliest to install."""
    return [-int(number) for number in re.findall(r"\d{1,4}", " ".join(draft.toolchains.values()))]


def mentions(words: str, text: str) -> bool:
    return bool(re.search(rf"(?<![a-z])({words})(?![a-z])", text, re.IGNORECASE))


def is_served(draft: Draft) -> bool:
    return all(can_serve(name, version) for name, version in draft.toolchains.items())
