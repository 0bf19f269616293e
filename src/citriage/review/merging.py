"""The merge gate. It drops, merges, ranks and decides, and adds no finding of its own."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from citriage.agents.prompts import clip
from citriage.review.hearing import Hearing
from citriage.review.model import WORST_FIRST, Attendance, Finding, Opinion, ReviewReport, Verdict
from citriage.review.reviewers import BUG_HUNTER, SECURITY_REVIEWER
from citriage.review.splitting import is_for_models
from citriage.text import counted

CRITICAL_FOR_REWRITE = 3
LONGEST_TEXT = 1_500

_DESIGN_REVIEWERS = {BUG_HUNTER, SECURITY_REVIEWER}
_STATES_WORST_FIRST = ("failed", "ran", "not run")


def sift(hearing: Hearing, opinions: Sequence[Opinion]) -> tuple[list[Finding], int]:
    """The findings that stand, merged and ranked, and how many claims were dropped."""
    claims = [each for opinion in opinions if opinion.is_claim for each in opinion.findings]
    facts = [each for opinion in opinions if not opinion.is_claim for each in opinion.findings]
    grounded = _grounded(hearing, claims)
    return merged(_safe(hearing, each) for each in [*facts, *grounded]), len(claims) - len(grounded)


def _grounded(hearing: Hearing, claims: Sequence[Finding]) -> list[Finding]:
    @cache
    def lines(commit: str, path: str) -> list[str]:
        text = hearing.repository.text(commit, path)
        return [] if text is None else hearing.safe(text).split("\n")  # as the reviewer saw it

    def placed(claim: Finding) -> Finding | None:
        if is_quoted_at(lines(hearing.subject.head, claim.file), claim.line, claim.quote):
            return claim
        file = hearing.diff.get(claim.file)
        old = lines(hearing.subject.base, file.old_path) if file and claim.line in file.removed else []
        return claim.but(removed=True) if is_quoted_at(old, claim.line, claim.quote) else None

    return list(filter(None, map(placed, claims)))


def is_quoted_at(lines: Sequence[str], line: int, quote: str) -> bool:
    """Whether the quotation stands on this line or runs through it. Only spacing may differ."""
    quoted = [" ".join(text.split()) for text in quote.strip().split("\n")]
    if not (any(quoted) and 1 <= line <= len(lines)):
        return False
    starts = range(max(0, line - len(quoted)), min(line, len(lines) - len(quoted) + 1))
    return any(
        all(words in " ".join(lines[start + offset].split()) for offset, words in enumerate(quoted))
        for start in starts
    )


def _safe(hearing: Hearing, finding: Finding) -> Finding:
    texts = {
        name: clip(hearing.safe(getattr(finding, name)), LONGEST_TEXT) for name in ("description", "quote")
    }
    test = finding.test and finding.test.but(**{name: hearing.safe(text) for name, text in finding.test})
    return finding.but(file=hearing.safe(finding.file), test=test, **texts)


def merged(findings: Iterable[Finding]) -> list[Finding]:
    by_place: dict[str, list[Finding]] = {}
    for finding in ranked(findings):
        kept = by_place.setdefault(finding.place, [])
        twin = next((index for index, other in enumerate(kept) if _is_same(other, finding)), None)
        if twin is None:
            kept.append(finding)
        else:
            kept[twin] = _joined(kept[twin], finding)
    return ranked(finding for kept in by_place.values() for finding in kept)


def _is_same(one: Finding, other: Finding) -> bool:
    """Of two findings on one line. A reviewer that says two things there means two things."""
    if not set(one.reviewers).isdisjoint(other.reviewers):
        return other.description in (one.description, *one.also)
    if {*one.reviewers, *other.reviewers} == _DESIGN_REVIEWERS and one.blocks and other.blocks:
        return True
    ours, theirs = ({*re.findall(r"\w{4,}", each.description.lower())} for each in (one, other))
    return 2 * len(ours & theirs) >= max(1, min(len(ours), len(theirs)))


def _joined(worse: Finding, other: Finding) -> Finding:
    return worse.but(
        reviewers=tuple(dict.fromkeys([*worse.reviewers, *other.reviewers])),
        also=tuple(dict.fromkeys([worse.description, *worse.also, other.description]))[1:],
        test=worse.test or other.test,
    )


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    def rank(each: Finding) -> tuple[object, ...]:
        weight = not each.proven, WORST_FIRST.index(each.severity), -len(each.reviewers)
        return *weight, each.file, each.line, each.reviewers, each.description

    return sorted(findings, key=rank)


def verdict_on(findings: Sequence[Finding], reviewers: Sequence[Attendance]) -> Verdict:
    """A secret is critical and calls for no new design, so only the models' findings can ask for a rewrite."""
    critical = [
        each for each in findings if each.severity == "critical" and {*each.reviewers} <= _DESIGN_REVIEWERS
    ]
    if len(critical) >= CRITICAL_FOR_REWRITE:
        return "rewrite"
    held_back = any(each.blocks for each in findings) or any(each.state == "failed" for each in reviewers)
    return "fix first" if held_back else "ship"


def conclude(
    hearing: Hearing, opinions: Sequence[Opinion], findings: Sequence[Finding], dropped: int
) -> ReviewReport:
    subject, reviewers = hearing.subject, _attendance(hearing, opinions)
    return ReviewReport(
        repository=hearing.safe(hearing.repository.name),
        change=hearing.safe(subject.title),
        base=subject.base,
        head=subject.head,
        files=len(hearing.diff),
        verdict=verdict_on(findings, reviewers),
        findings=tuple(ranked(findings)),
        dropped=dropped,
        reviewers=reviewers,
        notes=tuple(map(hearing.safe, [*subject.notes, *_unread(hearing)])),
    )


def _attendance(hearing: Hearing, opinions: Sequence[Opinion]) -> tuple[Attendance, ...]:
    """A reviewer that failed on one part has failed."""
    worst: dict[str, Attendance] = {}
    for each in (opinion.reviewer for opinion in opinions):
        worst[each.name] = min(
            worst.get(each.name, each), each, key=lambda a: _STATES_WORST_FIRST.index(a.state)
        )
    return tuple(each.but(detail=hearing.safe(each.detail)) for each in worst.values())


def _unread(hearing: Hearing) -> list[str]:
    files = hearing.diff.values()
    unread = [file.path for file in files if file.is_binary or (hearing.agents and not is_for_models(file))]
    return [
        f"Not read, as binary or generated: {counted(len(unread), 'file')}, such as {path}."
        for path in unread[:1]
    ]
