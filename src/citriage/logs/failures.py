"""Splits a failed step into single failures: each test, each tool's findings, or else its best lines."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from citriage.logs.failed_tests import FailedTest
from citriage.logs.log import Log
from citriage.logs.patterns import as_text
from citriage.logs.scoring import ScoredStep

MOST_STUDIED = 30  # tests in a step, or findings of a tool
CREDIBLE = 0.55  # of the step's best score: anything weaker did not fail the step
FOLLOWING = 6  # lines that go on an error's message
STEP_END = 40

Kind = Literal["test", "finding", "loose"]


@dataclass(frozen=True)
class Failure:
    kind: Kind
    step: ScoredStep
    focus: int
    """The line that best says what went wrong."""
    span: range
    telling: list[int]
    """The lines in which a clue counts, best first."""
    message: str
    tool: str | None = None
    test: FailedTest | None = None
    file: str = ""


def find_failures(log: Log, step: ScoredStep) -> list[Failure]:
    tests = [_of_test(log, step, test) for test in step.tests[:MOST_STUDIED]]
    return [*tests, *_of_findings(log, step)] or [loose_failure(log, step)]


def _of_test(log: Log, step: ScoredStep, test: FailedTest) -> Failure:
    weights = {at: shape.weight for at in test.report if (shape := log.shapes[at]) and shape.role == "error"}
    scored = [at for at in test.report if at in step.scores and at != test.head]
    focus = max(weights, key=weights.__getitem__, default=next(iter(scored), test.head))
    focus += log.bare[focus].endswith(b": |-") and focus + 1 in test.report  # TAP's message is a YAML block
    telling = _with_following(log, [focus, *list(weights)[:8]], test.report.stop) + scored[:12]
    message = test.message if focus == test.head else test.message or _message(log, focus)
    telling = [at for at in dict.fromkeys(telling) if at != test.head]
    return Failure("test", step, focus, test.report, telling, message, test.tool, test, test.file)


def _of_findings(log: Log, step: ScoredStep) -> list[Failure]:
    by_tool: dict[str, list[int]] = defaultdict(list)
    best = next(iter(step.scores.values()), 0)
    reported = {index for test in step.tests for index in test.report}
    for index, score in step.scores.items():
        if score < best * CREDIBLE:
            break
        if (shape := log.shapes[index]) and shape.role == "finding" and index not in reported:
            by_tool[shape.tool].append(index)
    return [_of_tool(log, step, tool, sorted(found)[:MOST_STUDIED]) for tool, found in by_tool.items()]


def _of_tool(log: Log, step: ScoredStep, tool: str, findings: list[int]) -> Failure:
    first, end = findings[0], step.step.end
    span = range(max(step.step.output, first - 2), min(end, findings[-1] + 12))
    telling = _with_following(log, findings[:8], end)
    return Failure(
        "finding",
        step,
        first,
        span,
        telling,
        _message(log, first),
        tool,
        file=log.captures(first).get("file", ""),
    )


def loose_failure(log: Log, step: ScoredStep) -> Failure:
    start, end = step.step.output, step.step.end
    focus, best = next(iter(step.scores.items()), (end - 1, 0))
    credible = [index for index, score in islice(step.scores.items(), 16) if score >= best * CREDIBLE]
    last = [index for index in step_end(step)[:6] if log.role(index) != "warning"]
    telling = list(dict.fromkeys(_with_following(log, credible[:3], end) + credible + last))
    span = range(max(start, focus - 30), min(end, focus + 30))
    shape = log.shapes[focus]
    if shape and shape.role == "echo" and step.step.name:  # a silent command is known by its name alone
        return Failure("loose", step, step.step.start, span, telling, as_text(step.step.name))
    tool = shape.tool if shape and shape.tool != "general" else None
    file = log.captures(focus).get("file", "")
    return Failure("loose", step, focus, span, telling, _message(log, focus), tool, file=file)


def step_end(step: ScoredStep) -> range:
    """Last line first."""
    return range(step.step.output, step.step.end)[::-1][:STEP_END]


def _with_following(log: Log, indexes: list[int], end: int) -> list[int]:
    return [at for index in indexes for at in range(index, min(end, index + 1 + FOLLOWING)) if log.bare[at]]


def _message(log: Log, index: int) -> str:
    """A line that ends in a colon, as Rust's panics do, has its message on the next."""
    message = log.captures(index).get("message")
    if not message and log.bare[index].endswith(b":") and log.bare[index + 1]:
        return as_text(log.short(index + 1))
    return message or as_text(log.short(index))
