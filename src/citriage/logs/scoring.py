"""Says how much each line of a failed step tells about the failure."""

from dataclasses import dataclass
from itertools import compress

from citriage.logs.cleaning import gist
from citriage.logs.failed_tests import FailedTest, find_failed_tests
from citriage.logs.log import Log
from citriage.logs.steps import Step

Scores = dict[int, float]

# Factors on a shape's weight.
FAR = 0.45  # for a loose error a long way from the step's end
HALF_WAY = 60  # lines from the end at which nearness counts half
BLOCK_GAP = 2  # lines between alarms of one run
FAR_DEFINITE = 0.92  # a failed test or a compiler's error counts wherever it stands
LATER = 0.02  # lost with each further test or finding: the first is the likeliest cause
BESIDE_TESTS = 0.7  # where tests failed, errors outside their reports mostly come from tests that passed
SURVIVED = 0.6  # a tool closed with success after this line
REPEAT = 0.35
IN_GREEN_RUN = 0.1
ANNOUNCED = 0.95  # handed on by a line such as "rake aborted!"
OUTSIDE = 0.4  # in a step that did not fail

ANNOTATED = 0.8  # the least weight of a line that the runner marks as an error
LAST_WORDS = 0.5  # and of the last thing that a step said
REPORT_OPENING = 0.6  # and of the first line of a test's report


@dataclass(frozen=True)
class ScoredStep:
    step: Step
    tests: list[FailedTest]
    scores: Scores


def score_step(log: Log, step: Step, green: frozenset[bytes]) -> ScoredStep:
    span = range(step.output, step.end)
    log.recognise(span)
    marked = _marked(log, span)
    tests = find_failed_tests(log, marked, span)
    weights = _weights(log, step, marked, tests)
    return ScoredStep(step, tests, _without_repeats(log, _placed(log, weights, span, tests), green))


def score_surroundings(log: Log, span: range, green: frozenset[bytes]) -> Scores:
    """A neighbouring step may have hidden its own failure, or may print the failed one's log."""
    log.recognise(span)
    shaped = ((index, log.shapes[index]) for index in _marked(log, span))
    return _without_repeats(log, {at: shape.weight * OUTSIDE for at, shape in shaped if shape}, green)


def _marked(log: Log, span: range) -> list[int]:
    shapes = log.shapes[span.start : span.stop]
    weighty = {shape for shape in set(shapes) if shape and shape.weight}
    return list(compress(span, map(weighty.__contains__, shapes)))


def _weights(log: Log, step: Step, marked: list[int], tests: list[FailedTest]) -> Scores:
    span = range(step.output, step.end)
    weights = {at: shape.weight for at in marked if (shape := log.shapes[at])}
    floors = [(at, LAST_WORDS) for at in _first_telling(log, span[::-1][:60])]
    floors += [(at, REPORT_OPENING) for test in tests[:20] for at in _first_telling(log, test.report[1:])]
    floors += [(at, ANNOTATED) for at in step.annotated if log.role(at) != "echo"]
    for index, weight in weights.items():
        if weight > 0.5 and log.bare[index].endswith((b":", b"!")):  # it only announces the message
            floors += [
                (at, weight * ANNOUNCED) for at in _first_telling(log, range(index + 1, span.stop)[:3])
            ]
    for index, floor in floors:
        weights[index] = max(floor, weights.get(index, 0))
    return dict(sorted(weights.items()))


def _first_telling(log: Log, span: range) -> list[int]:
    for index in span:
        shape = log.shapes[index]
        if len(log.bare[index].strip(b"-=_*#")) > 8 and (
            not shape or shape.role in ("error", "alarm", "finding", "detail")
        ):
            return [index]
    return []


def _placed(log: Log, weights: Scores, span: range, tests: list[FailedTest]) -> Scores:
    reported = {index for test in tests for index in test.report}
    survived, nearness = _last_success(log, span), _nearness(weights, span)
    scores, earlier = {}, 0
    for index, weight in weights.items():
        shape = log.shapes[index]
        definite = shape is not None and (shape.lasting or shape.role in ("test", "finding"))
        if definite or index in reported:
            earlier += definite
            far, doubt = FAR_DEFINITE, 1 / (1 + LATER * min(earlier, 25))
        else:
            far, doubt = FAR, (BESIDE_TESTS if tests else 1) * (SURVIVED if index < survived else 1)
        scores[index] = weight * (far + (1 - far) * nearness[index]) * doubt
    return scores


def _last_success(log: Log, span: range) -> int:
    backwards = log.shapes[span.start : span.stop][::-1]
    closings = [shape for shape in set(backwards) if shape and shape.role == "success"]
    return max((span.stop - 1 - backwards.index(shape) for shape in closings), default=-1)


def _nearness(weights: Scores, span: range) -> Scores:
    """From 1 at the step's end towards 0. A run of alarming lines is as near as its last, so its first can win."""
    nearness, following, near = {}, span.stop + BLOCK_GAP, 1.0
    for index in reversed(weights):
        if following - index > BLOCK_GAP:
            near = HALF_WAY / (HALF_WAY + span.stop - index)
        nearness[index], following = near, index
    return nearness


def _without_repeats(log: Log, scores: Scores, green: frozenset[bytes]) -> Scores:
    """Best first."""
    seen: dict[bytes, float] = {}
    for index in best_first(scores):
        key = gist(log.bare[index])
        factor = seen.get(key, IN_GREEN_RUN if key in green else 1)
        scores[index] *= factor
        seen[key] = factor * REPEAT
    return {index: scores[index] for index in best_first(scores)}


def best_first(scores: Scores) -> list[int]:
    return sorted(scores, key=scores.__getitem__, reverse=True)
