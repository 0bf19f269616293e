"""The three model reviewers. Each reads one part of the change, and never another's findings."""

import posixpath
from typing import NamedTuple

from citriage.agents.draft import Draft
from citriage.agents.prompts import clip, sections
from citriage.errors import CapReached, ServiceError
from citriage.frozen import Frozen
from citriage.review.hearing import Hearing
from citriage.review.model import WORST_FIRST, Demonstration, Finding, Opinion, Severity
from citriage.review.splitting import split

BUG_HUNTER, SECURITY_REVIEWER, STYLE_CHECKER = "bug hunter", "security reviewer", "style checker"
NO_KEY = "there is no Anthropic key"


class Remark(Frozen):
    file: str
    line: int
    quote: str
    """The code that stands on that line, copied exactly, without its sign and number."""
    severity: Severity
    description: str
    """What goes wrong, for which input, and how to mend it."""


class Bug(Remark):
    test: Demonstration | None = None


class Bugs(Frozen):
    findings: tuple[Bug, ...]


class Risks(Frozen):
    findings: tuple[Remark, ...]


class Blemishes(Frozen):
    findings: tuple[Remark, ...]


class Reviewer(NamedTuple):
    output: type[Bugs | Risks | Blemishes]
    worst: Severity
    """Style never holds a change back."""


REVIEWERS = {
    BUG_HUNTER: Reviewer(Bugs, "critical"),
    SECURITY_REVIEWER: Reviewer(Risks, "critical"),
    STYLE_CHECKER: Reviewer(Blemishes, "minor"),
}


class Reading(NamedTuple):
    reviewer: str
    part: str
    title: str


def readings(hearing: Hearing) -> list[Reading]:
    """Every reviewer reads every part. There are none without a key."""
    parts = split(hearing) if hearing.agents else []
    return [
        Reading(name, part, f"{name}, part {number} of {len(parts)}" if len(parts) > 1 else name)
        for number, part in enumerate(parts, 1)
        for name in REVIEWERS
    ]


def consult(hearing: Hearing, name: str, part: str) -> Opinion:
    assert hearing.agents
    tools = Draft(hearing.repository, hearing.subject.head).tools()
    prompt = sections(changed_files=clip(hearing.safe("\n".join(hearing.diff)), 4_000), change=part)
    try:
        answer = hearing.agents.ask(name.replace(" ", "_"), prompt, REVIEWERS[name].output, tools=tools)
    except (CapReached, ServiceError) as error:
        return Opinion.lacking(name, "failed", str(error))
    return Opinion.of(name, [_finding(name, remark) for remark in answer.findings]).but(is_claim=True)


def absences(hearing: Hearing) -> list[Opinion]:
    """For a change that no model reads."""
    reason = "the change has nothing for it to read" if hearing.agents else NO_KEY
    return [Opinion.lacking(name, "not run", reason) for name in REVIEWERS]


def _finding(name: str, remark: Remark) -> Finding:
    severity = max(remark.severity, REVIEWERS[name].worst, key=WORST_FIRST.index)
    given = dict(remark) | {"file": posixpath.normpath(remark.file), "severity": severity}
    return Finding.model_validate(given | {"reviewers": (name,)})
