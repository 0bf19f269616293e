"""Groups the failures of a run by their cause."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from citriage.checks.model import CaseResult, CheckResult, CheckRun, Target
from citriage.ecosystems.testing import STOPPED
from citriage.frozen import digest
from citriage.logs import Diagnosis, diagnose_text
from citriage.logs.fingerprints import fingerprint
from citriage.triage.cause import Cause, EvidenceLine

EXCERPT_LIMIT = 8000
SHOWN_TESTS = 3

_SHARED_FACTS = ("variable", "module", "package", "host", "program")
"""Two failures that miss the same one of these have one cause, wherever they show."""
_ERROR = re.compile(r"^(?:E +)?[\w.]*(?:Error|Exception)\b(?: \[\w+\])?: .*", re.MULTILINE)
_NAMES_ITS_CAUSE = re.compile(
    r"Import|ModuleNotFound|NameError|AttributeError|ReferenceError|Syntax|is not a function"
)


@dataclass(frozen=True)
class Failure:
    """A failed test, or a check that failed with no test named."""

    result: CheckResult
    test: str = ""
    case: CaseResult | None = None

    @cached_property
    def text(self) -> str:
        if self.case and self.case.message not in ("", STOPPED):
            return f"FAILED {self.test}\n{self.case.message}"
        return f"{self.result.output.rstrip()}\n{self._ending}".strip()

    @property
    def _ending(self) -> str:
        during = f" while {self.test} was running" if self.case and self.case.message else ""
        if self.result.timed_out:
            return f"Error: the check `{self.result.name}` timed out{during}"
        if self.result.unfinished:
            return f"Error: {self.result.unfinished}{during}"
        return ""

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """The last line tells the reader that the text is a failure's, whatever else it says."""
        return diagnose_text(f"{self.text}\n##[error]{self.closing_line}\n")

    @property
    def reasoning(self) -> str:
        usual = self.result.usual_seconds
        if usual is None or (self.case and self.case.message != STOPPED):
            return self.diagnosis.reasoning
        return (
            f"It hangs: it was stopped after {self.result.seconds:.0f} seconds, and used to take {usual:.1f}."
        )

    @property
    def closing_line(self) -> str:
        return f"The check `{self.result.name}` is red."

    @property
    def place(self) -> str:
        """Equal for failures that have one cause by their origin alone."""
        if not self.case:
            return f"{self.result.name} {self.diagnosis.fingerprint}"
        said = self.case.message not in ("", STOPPED)
        return self.case.origin or (fingerprint(self.case.message) if said else self.test)

    def links(self) -> Iterator[str]:
        """What it may share with failures from other places."""
        if self.diagnosis.category in ("env", "dependency", "infra"):
            facts = self.diagnosis.causes[0].facts if self.diagnosis.causes else {}
            yield from (f"{fact} {facts[fact]}" for fact in _SHARED_FACTS if fact in facts)
        errors = _ERROR.findall(self.case.message) if self.case else []
        if errors and _NAMES_ITS_CAUSE.search(errors[-1]) and "NoneType" not in errors[-1]:
            yield fingerprint(errors[-1].removeprefix("E ").strip())


def find_causes(run: CheckRun) -> list[Cause]:
    """In the order in which they first show. Every failure belongs to exactly one."""
    by_place: dict[str, list[Failure]] = defaultdict(list)
    for failure in (failure for result in run.red for failure in _failures(result)):
        by_place[failure.place].append(failure)
    return [_cause(failures, key) for key, failures in _linked(by_place)]


def _failures(result: CheckResult) -> list[Failure]:
    failed = [Failure(result, name, (result.tests or {})[name]) for name in result.failed_tests]
    return failed or [Failure(result)]


def _linked(by_place: dict[str, list[Failure]]) -> Iterator[tuple[str, list[Failure]]]:
    links = {place: list(failures[0].links()) for place, failures in by_place.items()}
    leaders: dict[str, str] = {}
    groups: dict[str, list[Failure]] = defaultdict(list)
    for place, failures in by_place.items():
        leader = next((leaders[link] for link in links[place] if link in leaders), place)
        leaders |= dict.fromkeys(links[place], leader)
        groups[leader] += failures
    return ((next(iter(links[leader]), leader), failures) for leader, failures in groups.items())


def _cause(failures: list[Failure], key: str) -> Cause:
    first = failures[0]
    diagnosis = first.diagnosis
    return Cause(
        fingerprint=digest(key),
        category=diagnosis.category,
        confidence=diagnosis.confidence,
        reasoning=first.reasoning,
        evidence=_evidence(first),
        excerpt=_excerpt(failures),
        failed_tests=tuple(dict.fromkeys(failure.test for failure in failures if failure.test)),
        targets=_targets(failures),
    )


def _targets(failures: list[Failure]) -> tuple[Target, ...]:
    tests: dict[str, list[str]] = defaultdict(list)
    for failure in failures:
        tests[failure.result.name] += [failure.test] if failure.test else []
    return tuple(Target(check=check, tests=tuple(names)) for check, names in tests.items())


def _evidence(failure: Failure) -> tuple[EvidenceLine, ...]:
    """Numbered as in the check's output where that shows the line, else as in the runner's report."""
    output, evidence = failure.result.output, []
    printed = [each for each in failure.diagnosis.evidence if failure.closing_line not in each.text]
    for line, text in printed or failure.diagnosis.evidence:
        start = output.find(text.strip()) if failure.case else -1
        evidence.append(
            EvidenceLine(line=output.count("\n", 0, start) + 1 if start >= 0 else line, text=text)
        )
    return tuple(evidence)


def _excerpt(failures: list[Failure]) -> str:
    parts = [
        failure.text if failure.text.startswith("FAILED") else failure.diagnosis.excerpt
        for failure in failures[:SHOWN_TESTS]
    ]
    excerpt = parts[0][:EXCERPT_LIMIT]
    for part in parts[1:]:
        if len(excerpt) + len(part) < EXCERPT_LIMIT // 2:
            excerpt += f"\n\n{part}"
    return excerpt
