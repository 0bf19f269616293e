"""Groups a log's failures by cause, and gives each cause a key that is the same on every machine."""

import re
from dataclasses import dataclass

from citriage.logs.circumstances import is_dependency_update
from citriage.logs.classifying import Judgement, classify, is_assertion, sweeping_clue
from citriage.logs.failures import MOST_STUDIED, Failure, find_failures, loose_failure
from citriage.logs.fingerprints import template
from citriage.logs.log import Log
from citriage.logs.patterns import as_text
from citriage.logs.scoring import ScoredStep
from citriage.logs.signatures import Verdict

CANCELLED = "infra.terminated"

_PARAMETERS = re.compile(r"\[.*\]$|\(.*\)$|(?<=\w)/[^.]*$|:\d+$")
_EXCEPTION = re.compile(r"[\w.:$\\]*(?:Error|Exception|Warning)\b|panic: ")


@dataclass
class Group:
    """The first failure speaks for all."""

    failures: list[Failure]
    judgement: Judgement
    key: str
    tests: list[str]


def group_by_cause(log: Log, steps: list[ScoredStep]) -> list[Group]:
    """The leading cause first."""
    groups: dict[str, Group] = {}
    for step in steps:
        for failure, judgement in _judged(log, step):
            bond, key = _keys(log, failure, judgement)
            group = groups.setdefault(bond, Group([], judgement, key, []))
            group.failures.append(failure)
            group.tests += [failure.test.name] if failure.test else []
            group.key = min(group.key, key)  # the order of tests differs from run to run
        _add_unstudied(step, list(groups.values()))
    ranked = sorted(groups.values(), key=_rank)
    if any(group.judgement.verdict.category == "bug" for group in ranked) and is_dependency_update(log):
        _blame_update(ranked)
    return ranked[:1] + [group for group in ranked[1:] if not _is_aftermath(log, group)]


def _is_aftermath(log: Log, group: Group) -> bool:
    """A later step that is cancelled, or fails with no error of its own, most likely follows from the first."""
    judgement = group.judgement
    silent = judgement.verdict.category == "unknown" and log.role(judgement.line) != "error"
    return silent or judgement.signature == CANCELLED


def _judged(log: Log, step: ScoredStep) -> list[tuple[Failure, Judgement]]:
    failures = find_failures(log, step)
    loose = failures[0] if failures[0].kind == "loose" else loose_failure(log, step)
    swept = sweeping_clue(log, loose)
    judged = [(failure, classify(log, failure)) for failure in failures if not swept or failure.test]
    return [(loose, swept), *judged] if swept else judged


def _rank(group: Group) -> tuple[bool, bool, int]:
    """The earliest step's failure leads, and a flake never leads a failure that would stay."""
    category = group.judgement.verdict.category
    return group.judgement.signature == CANCELLED, category == "flake", group.failures[0].step.step.start


def _keys(log: Log, failure: Failure, judgement: Judgement) -> tuple[str, str]:
    """What failures of one cause share, and what names that cause."""
    category = judgement.verdict.category
    if category == "infra" or (category in ("env", "dependency") and judgement.facts):
        key = " ".join([judgement.signature or "", *sorted(judgement.facts.values())])
        return key, key
    if category in ("env", "dependency"):
        said = failure.message if judgement.line == failure.focus else as_text(log.short(judgement.line))
        return judgement.signature or "", template(said)
    if failure.kind == "finding":
        return f"{failure.tool}", template(f"{failure.file} {failure.message}")
    if not failure.test or (category == "bug" and _names_its_cause(failure)):
        return (key := template(failure.message)), key
    suite, test = _split(failure.test.name)
    suite = failure.file or suite or test
    return (failure.test.name if category == "flake" else suite), f"{test} {template(failure.message)}"


def _names_its_cause(failure: Failure) -> bool:
    return bool(_EXCEPTION.match(failure.message)) and not is_assertion(failure)


def _split(name: str) -> tuple[str, str]:
    """A test's file, class or outermost suite, and its own name less its parameters or line."""
    name = _PARAMETERS.sub("", name)
    if "::" in name:
        suite, _, test = name.rpartition("::")
        return suite.partition(".py")[0], test
    if " " in name:
        return name.partition(" ")[0], name
    found = re.fullmatch(r"([\w.$:]+)[#.](\w+)", name)
    return (found[1], found[2]) if found else (name, name)


def _add_unstudied(step: ScoredStep, groups: list[Group]) -> None:
    """Where very many tests fail, the rest join a cause of their own suite, or else the largest."""
    if rest := step.tests[MOST_STUDIED:]:
        largest = max(groups, key=lambda group: len(group.tests))
        by_suite = {_split(name)[0]: group for group in groups for name in group.tests[:MOST_STUDIED]}
        for test in rest:
            by_suite.get(_split(test.name)[0], largest).tests.append(test.name)


def _blame_update(groups: list[Group]) -> None:
    """A bot's update changes no code, so what looks like a bug comes from the new release."""
    for group in groups:
        old = group.judgement
        if old.verdict.category == "bug":
            says = f"{old.says}, in a run that updates a dependency"
            group.judgement = Judgement(Verdict("dependency", 0.8), says, old.line, "dependency.update")
