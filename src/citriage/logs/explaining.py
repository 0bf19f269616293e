"""Turns one job's log into a diagnosis."""

from itertools import islice

from citriage.logs.causes import Group, group_by_cause
from citriage.logs.cleaning import gist
from citriage.logs.excerpts import ROOM, WIDE, Excerpt
from citriage.logs.fingerprints import combined, digest
from citriage.logs.log import Log
from citriage.logs.model import Diagnosis, Evidence, LogCause
from citriage.logs.patterns import as_text
from citriage.logs.redact import redact
from citriage.logs.scoring import ScoredStep, Scores, best_first, score_step, score_surroundings
from citriage.logs.steps import Step, find_failed_steps

MOST_STEPS = 60
MOST_EVIDENCE = 10
MOST_SEEDS = 200  # from each step
BEFORE, AFTER = 80, 300  # lines read around the failed steps
QUOTED = 160  # characters of evidence in the reasoning
SAME_SHAPE = 0.8  # on the score of evidence for each line of its shape that is already cited

# The worth, as seeds of the excerpt, of lines that have no score of their own.
STEP_END, STEP_START, JOB_NAME = 0.7, 0.35, 0.2

NO_FAILURE = Diagnosis(
    failed=False, category="unknown", confidence=0, reasoning="The log shows no failure.", fingerprint=""
)


def explain(log: Log, green: frozenset[bytes]) -> Diagnosis:
    steps = _failed_steps(log, green)
    if not steps:
        return NO_FAILURE
    groups = group_by_cause(log, steps)
    scores = _all_scores(log, steps, green)
    cited = _cite(log, scores, [groups[0].judgement.line])
    reported = {index for step in steps for test in step.tests[:MOST_EVIDENCE] for index in test.report}
    walls = [step.step.end for step in steps]
    excerpt = Excerpt(log, _seeds(log, steps, groups, scores), cited[:3], reported, walls).text()
    evidence = _evidence(log, cited)
    causes = [_cause(log, group, (evidence, excerpt) if len(groups) == 1 else None) for group in groups]
    name = groups[0].failures[0].step.step.name
    return summary(causes, evidence, excerpt, redact(as_text(name)).strip()[:WIDE] if name else None)


def summary(
    causes: list[LogCause], evidence: tuple[Evidence, ...], excerpt: str, step: str | None
) -> Diagnosis:
    return Diagnosis(
        failed=True,
        category=causes[0].category,
        confidence=causes[0].confidence,
        reasoning=causes[0].reasoning,
        fingerprint=combined([cause.fingerprint for cause in causes]),
        evidence=evidence,
        excerpt=excerpt,
        failed_tests=tuple(dict.fromkeys(name for cause in causes for name in cause.failed_tests)),
        step=step,
        causes=tuple(causes),
    )


def _failed_steps(log: Log, green: frozenset[bytes]) -> list[ScoredStep]:
    steps = find_failed_steps(log.text)
    if steps is not None:
        return [score_step(log, step, green) for step in steps[:MOST_STEPS]]
    whole = score_step(log, Step(None, 0, 0, len(log.lines)), green)
    return [whole] if _shows_failure(log, whole) else []


def _shows_failure(log: Log, whole: ScoredStep) -> bool:
    """With no runner's word for it, an error counts unless a tool closed with success after it."""
    for shape in filter(None, reversed(log.shapes)):
        if shape.role == "success":
            break
        if shape.role == "error" and shape.weight > 0.5:
            return True
    return any(shape.role in ("test", "finding", "echo") for shape in filter(None, log.shapes))


def _all_scores(log: Log, steps: list[ScoredStep], green: frozenset[bytes]) -> Scores:
    first, last = steps[0].step, steps[-1].step
    scores = score_surroundings(log, range(max(0, first.start - BEFORE), first.start), green)
    scores |= score_surroundings(log, _until_clean_up(log, last.end), green)
    for step in steps:
        scores |= islice(step.scores.items(), MOST_SEEDS)
    return scores


def _until_clean_up(log: Log, start: int) -> range:
    lines = log.lines[start : start + AFTER]
    return range(
        start, start + (lines.index(b"Post job cleanup.") if b"Post job cleanup." in lines else len(lines))
    )


def _cite(log: Log, scores: Scores, first: list[int]) -> list[int]:
    """The best lines, of several shapes, so that ten alike do not crowd out the one that differs."""
    factors: dict[object, float] = {}
    varied: Scores = {}
    texts = {gist(log.bare[index]) for index in first}
    for index in best_first(scores)[: 4 * MOST_EVIDENCE]:
        if (text := gist(log.bare[index])) not in texts:
            texts.add(text)
            factor = factors.get(log.shapes[index], 1)
            varied[index], factors[log.shapes[index]] = scores[index] * factor, factor * SAME_SHAPE
    best = max(scores.values(), default=0)
    return [*first, *(index for index in best_first(varied) if scores[index] >= best / 3)][:MOST_EVIDENCE]


def _seeds(log: Log, steps: list[ScoredStep], groups: list[Group], scores: Scores) -> Scores:
    best = max(scores.values(), default=0) or 1
    seeds = {index: score / best for index, score in scores.items()}
    extra = [(group.judgement.line, 1.0) for group in groups[:MOST_EVIDENCE]]
    extra += [
        (at, worth)
        for step in steps
        for at, worth in ((step.step.end - 1, STEP_END), (step.step.start, STEP_START))
    ]
    if (offset := log.text.find(b"\nComplete job name: ", 0, 1 << 16)) >= 0:
        extra.append((log.text.count(b"\n", 0, offset + 1), JOB_NAME))
    for index, worth in extra:
        seeds[index] = max(worth, seeds.get(index, 0))
    return seeds


def _evidence(log: Log, indexes: list[int]) -> tuple[Evidence, ...]:
    texts = log.show(indexes, [WIDE] * len(indexes))
    return tuple(
        Evidence(log.numbers[index], text.strip()) for index, text in zip(indexes, texts, strict=True)
    )


def _cause(log: Log, group: Group, shown: tuple[tuple[Evidence, ...], str] | None) -> LogCause:
    judgement, first = group.judgement, group.failures[0]
    evidence, excerpt = shown or _own_lines(log, group)
    quoted = evidence[0].text if len(evidence[0].text) <= QUOTED else f"{evidence[0].text[:QUOTED]}…"
    facts = ({"file": first.file} if first.file else {}) | judgement.facts
    return LogCause(
        category=judgement.verdict.category,
        confidence=round(judgement.verdict.confidence, 2),
        reasoning=f"{judgement.says}: {' '.join(quoted.split())}",
        fingerprint=digest(group.key),
        evidence=evidence,
        excerpt=excerpt,
        failed_tests=tuple(redact("\n".join(dict.fromkeys(group.tests))).split("\n")) if group.tests else (),
        signature=judgement.signature,
        tool=first.tool,
        facts={name: redact(value) for name, value in facts.items()},
    )


def _own_lines(log: Log, group: Group) -> tuple[tuple[Evidence, ...], str]:
    """Of one cause among several: its first failure, and nothing of the others'."""
    failure = group.failures[0]
    scores = {at: failure.step.scores[at] for at in failure.span if at in failure.step.scores}
    cited = _cite(log, scores, [group.judgement.line])
    heads = [failure.test.head] if failure.test else []
    seeds = dict.fromkeys([*cited, *heads], 1.0)
    walls = failure.span.start - 1, failure.span.stop
    return _evidence(log, cited), Excerpt(log, seeds, cited[:3], failure.span, walls, ROOM // 2).text()
