"""Finds the tests that failed, with their names and the lines that report on them."""

import re
from collections import defaultdict
from dataclasses import dataclass

from citriage.logs.log import Log
from citriage.logs.patterns import as_text
from citriage.logs.signatures import Shape, shapes

LONGEST_REPORT = 400  # lines
LONGEST_TITLE = 8
MOST_TESTS = 500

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
    headings: dict[str, int] = {}
    for index in marked:
        shape = _under_heading(log, index, headings)
        if shape and shape.role == "test":
            heads[shape.tool][shape].append(index)
        elif shape and shape.ends_details:
            headings[shape.id] = index
    if len(heads) > 1:
        heads.pop("unknown-runner", None)
    return [test for by_shape in heads.values() for test in _of_one_tool(log, by_shape, within)]


def _under_heading(log: Log, index: int, headings: dict[str, int]) -> Shape | None:
    """Several runners number their failures alike, and only the heading above tells which this is."""
    shape = log.shapes[index]
    if shape and shape.after:
        fitting = [other for other in log.candidates(index) if not other.after or other.after in headings]
        shape = max(fitting, key=lambda other: headings.get(other.after, -1), default=None)
        log.shapes[index] = shape
    return shape


def _of_one_tool(log: Log, heads: dict[Shape, list[int]], within: range) -> list[FailedTest]:
    """A runner may name a test three times. Its first row in the table gives the name, and any the report."""
    naming, *others = sorted(heads, key=shapes().rows.index)
    tests = _read(log, naming, heads[naming], within)
    reporting = next((shape for shape in others if shape.details != "none"), None)
    if naming.details == "none" and reporting:
        reports = {_words(test.name): test for test in _read(log, reporting, heads[reporting], within)}
        tests = [_with_report(log, test, reports) for test in tests]
    return _leaves(log, tests)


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
    start, end = head, head + 1
    if shape.details != "above":
        end = _edge(log, range(end, min(head + LONGEST_REPORT, within.stop)))
    if shape.details == "above" or (shape.details == "around" and _follows_start(log, head, within)):
        start = _edge(log, range(head - 1, max(head - LONGEST_REPORT, within.start - 1), -1)) + 1
    return range(start, end)


def _follows_start(log: Log, head: int, within: range) -> bool:
    """A verbose `go test` prints a test's messages between its start and its result."""
    edge = _edge(log, range(head - 1, max(head - LONGEST_REPORT, within.start - 1), -1))
    return edge >= within.start and log.bare[edge].startswith(b"=== ")


def _edge(log: Log, indexes: range) -> int:
    for index in indexes:
        if (shape := log.shapes[index]) and (shape.ends_details or shape.role in ("test", "boundary")):
            return index
    return indexes.stop


def _with_report(log: Log, test: FailedTest, reports: dict[tuple[str, ...], FailedTest]) -> FailedTest:
    words = _words(test.name if "::" in test.name else log.captures(test.head).get("title", test.name))
    for skipped in range(len(words)):
        if report := reports.get(words[skipped:]):
            return FailedTest(test.name, test.tool, report.head, report.report, "", test.file)
    return test


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", name))


def _leaves(log: Log, tests: list[FailedTest]) -> list[FailedTest]:
    """Without the suites that failed only because a test in them did."""
    parents = {test.name.rpartition("/")[0]: test for test in tests if test.tool == "go-test"}
    handed_down = {test.name: test.report for test in tests if test.name in parents}
    kept = []
    for test in tests:
        if test.name not in parents and not _is_suite(log, test):
            inherited = handed_down.get(test.name.partition("/")[0]) if len(test.report) == 1 else None
            kept.append(FailedTest(**{**vars(test), "report": inherited}) if inherited else test)
    return kept


def _is_suite(log: Log, test: FailedTest) -> bool:
    if test.tool == "node-test":
        return not any(log.bare[test.head + 1 : test.report.stop])
    return test.tool == "tap" and any(map(_SUITE_RESULT.search, log.bare[test.head : test.head + 7]))
