"""Where a test's failure comes from: the line of source that raised it, or the function that gave a wrong result."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from citriage.checks.model import CaseResult, CheckResult
from citriage.checks.sources import SUFFIXES, Definition, Sources, calls_in, is_own, is_test_code
from citriage.workspace.lab import Tree

LOOK_BACK = 15
"""Lines above an assertion in which to look for the call whose result it checks."""
CALL_DEPTH = 3

_FRAME = re.compile(rf'(?<![\w./@-])([\w./@-]{{1,300}}\.(?:{"|".join(SUFFIXES)}))(?::|", line )(\d{{1,7}})')
_TEST_START = re.compile(
    r"\s*(?:(?:async |pub |public |#\[\w+\] )*(?:def|fn|func|void) |(?:it|test)[.\w]*\()"
)
_RUST_ASSERTIONS = ("assert!", "assert_eq!", "assert_ne!")


class _Frame(NamedTuple):
    path: str
    line: int


class _Trace(NamedTuple):
    file: str
    place: str
    """The innermost line of the repository's own."""
    calls: list[str]
    """Where that line is a test's, what was called on the way to it, the nearest first."""


def with_origins(result: CheckResult, tree: Tree) -> CheckResult:
    if not result.tests or not result.failed_tests:
        return result
    sources, tests = Sources(tree), dict(result.tests)
    traces = {name: _trace(tests[name], result, sources) for name in result.failed_tests}
    sources.search([call for trace in traces.values() for call in trace.calls])
    subjects = {name: _subject(trace, sources) for name, trace in traces.items()}
    roots = _roots({subject for subject in subjects.values() if subject}, sources)
    for name, subject in subjects.items():
        origin = f"{roots[subject].path}: {roots[subject].name}()" if subject else traces[name].place
        tests[name] = tests[name].but(origin=origin)
    return result.but(tests=tests)


def _trace(case: CaseResult, result: CheckResult, sources: Sources) -> _Trace:
    frames = list(_frames(case, result.calls[case.call].directory, sources))
    if not frames:
        return _Trace("", "", [])
    # Python alone prints the innermost frame last.
    frames = frames[::-1] if frames[0].path.endswith(".py") else frames
    path, line = frames[0]
    text = sources.lines(path)[line - 1].strip()[:200]
    in_test = is_test_code(path) or text.startswith(_RUST_ASSERTIONS)
    calls = [call for frame in frames for call in _calls_before(frame, sources)] if in_test else []
    return _Trace(path, f"{path}: {text}", [] if case.group else calls)


def _frames(case: CaseResult, directory: str, sources: Sources) -> Iterator[_Frame]:
    """Those that lie in the repository's own files. Go and Java give a file's name alone."""
    beside = posixpath.dirname(case.file or "")
    folders = [directory, ".", beside, beside.replace("src/test/", "src/main/")]
    for written, line in _FRAME.findall(case.message.replace("file://", "")):
        written = written.removeprefix(f"{sources.tree.inside}/")
        paths = filter(is_own, (posixpath.normpath(posixpath.join(folder, written)) for folder in folders))
        for path in paths:
            if any(sources.lines(path)) and 0 < int(line) <= len(sources.lines(path)):
                yield _Frame(path, int(line))
                break


def _calls_before(frame: _Frame, sources: Sources) -> Iterator[str]:
    for line in reversed(sources.lines(frame.path)[max(frame.line - LOOK_BACK, 0) : frame.line]):
        if _TEST_START.match(line):
            yield from calls_in(line)[1:]
            return
        yield from calls_in(line)


def _subject(trace: _Trace, sources: Sources) -> Definition | None:
    """In `Cart().total()` it is the method; a constructor only prepares."""
    found = [definition for call in trace.calls if (definition := sources.definition(call, trace.file))]
    return min(found, key=lambda each: each.is_class, default=None)


def _roots(subjects: set[Definition], sources: Sources) -> dict[Definition, Definition]:
    """A function that calls one whose own tests fail is taken to fail because of it."""
    reached = {subject: [subject] for subject in sorted(subjects, key=lambda each: (each.path, each.name))}
    for _ in range(CALL_DEPTH if len(subjects) > 1 else 0):
        sources.search([call for known in reached.values() for each in known for call in each.calls])
        for subject, known in reached.items():
            called = (sources.definition(call, each.path) for each in known for call in each.calls)
            reached[subject] = list(dict.fromkeys([*known, *filter(None, called)]))
    return {subject: [each for each in known if each in subjects][-1] for subject, known in reached.items()}
