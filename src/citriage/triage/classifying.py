"""Classes a cause: by its log, then by experiments, then by the cheap model."""

from collections.abc import Callable

from citriage.agents.classifier import classify as ask_classifier
from citriage.errors import CapReached, ServiceError
from citriage.gate.wording import listed
from citriage.logs.redact import redact
from citriage.progress import say
from citriage.text import sentences
from citriage.triage.cause import Category
from citriage.triage.inquiry import Inquiry
from citriage.triage.matching import is_same_failure
from citriage.triage.report import Failure

SHOWN = 0.95
"""The confidence in what an experiment has shown."""
DOUBTFUL = 0.4
"""In a class that an experiment has spoken against."""

# What an experiment can rule out, whatever the log or the model says.
NEEDS_A_RED_CHECK: tuple[Category, ...] = ("bug", "dependency", "flake")
INSIDE_THE_CODE: tuple[Category, ...] = ("bug", "flake")


def classify(inquiry: Inquiry) -> Failure:
    by_log = as_logged(inquiry)
    experiments = EXPERIMENTS if inquiry.reproduced else (as_flake, _variable)
    if shown := next(filter(None, (experiment(inquiry, by_log) for experiment in experiments)), None):
        return shown.but(confidence=SHOWN, flaky=inquiry.flakes().flaky)
    open_ = _doubted(inquiry, by_log.but(summary=sentences(by_log.summary, _findings(inquiry))))
    if open_.confidence >= inquiry.case.rules.min_confidence:
        return open_
    return _doubted(inquiry, _by_model(inquiry, open_))


def as_logged(inquiry: Inquiry) -> Failure:
    return Failure.of(inquiry.cause, inquiry.name)


def as_excused(inquiry: Inquiry) -> Failure | None:
    intake, seen = inquiry.case.intake, inquiry.cause
    if inquiry.failed_in_ci:
        return None
    excuse = next((cause for cause in intake.excused if is_same_failure(cause, seen)), None)
    return as_logged(inquiry).but(excused=True, summary=excuse.reasoning) if excuse else None


def as_flake(inquiry: Inquiry, failure: Failure) -> Failure | None:
    study = inquiry.flakes()
    if not study.flaky or study.steady:
        return None
    rates = [f"{test.name} failed {test.failures} of {test.runs} runs" for test in study.flaky]
    return failure.but(category="flake", summary=f"On one commit, {listed(rates)}. {study.flaky[0].cause}")


def _variable(inquiry: Inquiry, failure: Failure) -> Failure | None:
    missing = inquiry.variable()
    return failure.but(category="env", culprit=missing.name, summary=missing.summary) if missing else None


def _offline(inquiry: Inquiry, failure: Failure) -> Failure | None:
    summary = sentences(failure.summary, "Checks get no network here, so this one says nothing of the code.")
    return failure.but(summary=summary) if inquiry.lacks_the_network else None


def _fixable_lint(inquiry: Inquiry, failure: Failure) -> Failure | None:
    return (
        failure.but(category="bug")
        if failure.category in ("bug", "unknown") and inquiry.formatting()
        else None
    )


def _logged_dependency(inquiry: Inquiry, failure: Failure) -> Failure | None:
    """Before bisecting, which would blame the innocent commit that first used the package."""
    return as_dependency(inquiry, failure) if inquiry.suspects_dependency else None


def _source_change(inquiry: Inquiry, failure: Failure) -> Failure | None:
    history = inquiry.history()
    only_source = history.last_green and not history.manifests_changed
    if not history.culprit or (not only_source and inquiry.dependencies()):
        return None
    return _seldom_passes(inquiry, failure) or blamed(inquiry, failure.but(category="bug"))


def _seldom_passes(inquiry: Inquiry, failure: Failure) -> Failure | None:
    if inquiry.history().may_be_noise:
        inquiry.look_again()
    return as_flake(inquiry, failure)


def as_dependency(inquiry: Inquiry, failure: Failure) -> Failure | None:
    study = inquiry.dependencies()
    return failure.but(category="dependency", culprit=study.culprit, summary=study.summary) if study else None


EXPERIMENTS: tuple[Callable[[Inquiry, Failure], Failure | None], ...] = (
    as_flake,
    _variable,
    _offline,
    _fixable_lint,
    _logged_dependency,
    _source_change,
    as_dependency,
    _seldom_passes,
)
"""Cheapest first. The first that explains the failure decides."""


def blamed(inquiry: Inquiry, failure: Failure) -> Failure:
    """With the commit that bisection names, if it names one."""
    history = inquiry.history()
    if failure.culprit or not history.culprit:
        return failure
    spoiled = [test.cause for test in inquiry.flakes().only_in_suite[:1]]
    return failure.but(culprit=history.culprit, summary=sentences(history.summary, failure.summary, *spoiled))


def _findings(inquiry: Inquiry) -> str:
    if inquiry.reproduced:
        return f"{inquiry.history().summary} No release of a dependency explains it."
    gaps = listed([f"{gap.name} ({gap.reason})" for gap in inquiry.case.collected().gaps])
    if not inquiry.stage.checks.results:
        return f"It cannot be repeated here: {gaps}."
    unlike = f" Not as in CI: {gaps}." if gaps else ""
    return f"It does not fail here, with the checks from {inquiry.case.lab.recipe.origin}.{unlike}"


def _doubted(inquiry: Inquiry, failure: Failure) -> Failure:
    if not inquiry.reproduced:
        ruled_out = NEEDS_A_RED_CHECK
    else:
        history = inquiry.history()
        ruled_out = INSIDE_THE_CODE if history.red_at_green or history.never_sets_up else ()
    return (
        failure.but(confidence=min(failure.confidence, DOUBTFUL))
        if failure.category in ruled_out
        else failure
    )


def _by_model(inquiry: Inquiry, failure: Failure) -> Failure:
    if not (agents := inquiry.case.agents):
        return failure
    say(inquiry.name, "asking the classifier")
    try:
        answer = ask_classifier(agents, inquiry.cause.excerpt, [_findings(inquiry)])
    except (CapReached, ServiceError) as error:
        return failure.but(summary=sentences(failure.summary, f"The classifier gave no answer: {error}"))
    summary = sentences(redact(answer.reasoning), _findings(inquiry))
    return failure.but(category=answer.category, confidence=answer.confidence, summary=summary)
