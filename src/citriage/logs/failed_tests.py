"""Finds the tests that failed, with their names and the lines that report on them."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from citriage.logs.log import Log
from citriage.logs.patterns import as_text
from citriage.logs.signatures import Shape, shapes

LONGEST_REPORT = 400  # lines
LONGEST_TITLE = 8
MOST_TESTS = 2000

_NOT_A_TEST = re.compile(r"Test suite failed to run")
_SUITE_RESULT = re.compile(rb"subtestsFailed|type: 'suite'")


@dataclass(frozen=True)
class FailedTest:
    name: str
    """As its runner would accept it."""
    tool: str
    head: int
    report: range
    message: str
    """What the head itself says went wrong, if anything."""
    file: str


def find_failed_tests(log: Log, marked: list[int], within: range) -> list[FailedTest]:
    """`marked` holds the lines of one step that have a shape of some weight."""
    heads: dict[str, dict[Shape, list[int]]] = defaultdict(lambda: defaultdict(list))
    heading = ""
    for index in marked:
        shape = _in_context(log, index, heading)
        if shape and shape.role == "test":
            heads[shape.tool][shape].append(index)
        elif shape and shape.ends_details:
            heading = shape.id
    if len(heads) > 1:
        heads.pop("unknown-runner", None)
    return [test for by_shape in heads.values() for test in _of_one_tool(log, by_shape, within)]


def _in_context(log: Log, index: int, heading: str) -> Shape | None:
    """Several tools print the same line, and only the heading above or the line below tells which this is."""
    if (shape := log.shapes[index]) and (shape.after or shape.before):
        fitting = (
            other
            for other in log.candidates(index)
            if other.after in ("", heading) and re.match(other.before.encode(), log.bare[index + 1])
        )
        log.shapes[index] = next(fitting, None)
    return log.shapes[index]


def _of_one_tool(log: Log, heads: dict[Shape, list[int]], within: range) -> list[FailedTest]:
    """A runner may name a test three times. Its first row in the table gives the name, and any the report."""
    naming, *others = sorted(heads, key=shapes().rows.index)
    tests = _read(log, naming, heads[naming], within)
    reporting = next((shape for shape in others if shape.details != "none"), None)
    if naming.details == "none" and reporting:
        reports = {_words(test.name): test for test in _read(log, reporting, heads[reporting], within)}
        tests = [_with_report(log, test, reports) for test in tests]
        taken = {test.head for test in tests}  # a summary may list errors alone, and output may split a line
        tests += [test for test in reports.values() if test.head not in taken]
    if naming.tool == "go-test":
        return _leaves(_with_verbose_reports(log, tests, within))
    return [test for test in tests if not _is_suite(log, test)]


def _read(log: Log, shape: Shape, heads: list[int], within: range) -> list[FailedTest]:
    tests: dict[str, FailedTest] = {}
    for head in heads[:MOST_TESTS]:
        found = log.captures(head)
        name = _name(log, shape, head, found)
        if name and (name not in tests or len(tests[name].report) <= 1):
            report = _report(log, shape, head, within)
            tests[name] = FailedTest(
                name, shape.tool, head, report, found.get("message", ""), found.get("file", "")
            )
    return list(tests.values())


def _name(log: Log, shape: Shape, head: int, found: dict[str, str]) -> str:
    test, suite = found.get("test", ""), found.get("suite", "")
    if _NOT_A_TEST.match(test):  # the line above names the file that did not load
        return as_text(log.short(max(0, head - 1))).removeprefix("FAIL").strip() or test
    if suite.endswith(f".{test}"):
        return suite
    if shape.wraps:
        return _wrapped_title(log, head, test)
    name = shape.name.format(test=test, suite=suite) if suite else test
    return name.replace(shape.separator, " ") if shape.separator else name


def _wrapped_title(log: Log, head: int, first: str) -> str:
    parts = [first]
    for index in range(head + 1, min(head + LONGEST_TITLE, len(log.lines))):
        if parts[-1].endswith(":") or not log.bare[index]:
            break
        parts.append(as_text(log.short(index)))
        log.shapes[index] = None  # a title's words say nothing of the failure
    return " ".join(parts).removesuffix(":")


def _report(log: Log, shape: Shape, head: int, within: range) -> range:
    if shape.details == "above":
        return range(
            _edge(log, range(head - 1, max(head - LONGEST_REPORT, within.start - 1), -1)) + 1, head + 1
        )
    return _below(log, head, within)


def _below(log: Log, head: int, within: range) -> range:
    return range(head, _edge(log, range(head + 1, min(head + LONGEST_REPORT, within.stop))))


def _with_verbose_reports(log: Log, tests: list[FailedTest], within: range) -> list[FailedTest]:
    """A verbose `go test` prints a test's messages under `=== RUN name`, long before its result."""
    starts = {
        as_text(log.bare[index].rpartition(b" ")[2]): index
        for index in within[:-1]
        if log.lines[index].startswith(b"=== ") and log.lines[index + 1].startswith(b"    ")
    }
    return [
        replace(test, report=_below(log, starts[test.name], within))
        if len(test.report) == 1 and test.name in starts
        else test
        for test in tests
    ]


def _edge(log: Log, indexes: range) -> int:
    for index in indexes:
        if (shape := log.shapes[index]) and (shape.ends_details or shape.role in ("test", "boundary")):
            return index
    return indexes.stop


def _with_report(log: Log, test: FailedTest, reports: dict[tuple[str, ...], FailedTest]) -> FailedTest:
    words = _words(test.name if "::" in test.name else log.captures(test.head).get("title", test.name))
    for skipped in range(len(words)):
        if report := reports.get(words[skipped:]):
            return replace(test, head=report.head, report=report.report, message="")
    return test


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", name))


def _leaves(tests: list[FailedTest]) -> list[FailedTest]:
    """Without the Go tests that failed only because a subtest did."""
    parents = {test.name.rpartition("/")[0] for test in tests}
    return [test for test in tests if test.name not in parents]


def _is_suite(log: Log, test: FailedTest) -> bool:
    if test.tool == "node-test":
        return not any(log.bare.of(test.report[1:]))
    return test.tool == "tap" and any(map(_SUITE_RESULT.search, log.bare.of(test.report[:7])))
