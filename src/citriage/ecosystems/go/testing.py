"""`go test`. A test is named `import/path::TestName/subtest`."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from citriage.checks.model import CaseResult, Outcome, RunnerCall
from citriage.ecosystems.testing import STOPPED, Report, Runners, Selection

_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_NAME = re.compile(r"(?P<package>[\w.~/-]+)(?:::(?P<test>(?:Test|Example|Fuzz)\w*)(?:/.*)?)?")
_TEST_FILE = re.compile(r"(?<![\w.-])([\w.-]+_test\.go):\d+")


class _Event(BaseModel):
    action: str = Field(alias="Action")
    package: str = Field("", alias="Package")
    test: str = Field("", alias="Test")
    output: str = Field("", alias="Output")
    seconds: float = Field(0, alias="Elapsed")
    built: str = Field("", alias="ImportPath")
    failed_build: str = Field("", alias="FailedBuild")

    @property
    def name(self) -> str:
        return f"{self.package}::{self.test}" if self.test else self.package


class _Log:
    """The stand-in's file: the working folder, each module's path and folder, then the events."""

    def __init__(self, text: str, root: str) -> None:
        directory, *lines = text.split("\n")
        self.directory = posixpath.relpath(directory or root, root)
        modules = (line.partition(" ") for line in lines if line and not line.startswith("{"))
        self.modules = {
            path: posixpath.relpath(folder, root) for path, _, folder in modules if folder.startswith("/")
        }
        self.output: dict[str, list[str]] = defaultdict(list)
        self.open: dict[str, _Event] = {}
        self.cases: list[tuple[str, CaseResult]] = []
        self.loaded: list[str] = []
        self.explained: set[str] = set()
        """Packages and parent tests that fail because something in them does."""
        for event in _events(lines):
            self._take(event)

    def _take(self, event: _Event) -> None:
        # A benchmark that passes gets no closing event.
        if event.action in ("start", "run") and not event.test.startswith("Benchmark"):
            self.open[event.name] = event
        elif event.action in _OUTCOMES:
            self.open.pop(event.name, None)
            if not event.test:
                self.abandon(event.package)
            self._end(event, _OUTCOMES[event.action])
        elif not event.output.startswith("=== "):
            self.output[event.built or event.name].append(event.output)

    def abandon(self, package: str) -> None:
        """After a panic or a time-out, the tests that were running get no event."""
        for event in [
            event for event in reversed(self.open.values()) if event.package == package and event.test
        ]:
            self.output[event.name] = self.output[event.name] or [STOPPED]
            self._end(self.open.pop(event.name), "failed")

    def _end(self, event: _Event, outcome: Outcome) -> None:
        output = self.output.pop(event.name, [])
        # Where the process leaves with 0, the package's pass is credited to the test that was running.
        if event.test and outcome == "passed" and not any("--- PASS" in line for line in output):
            outcome, output = "failed", [STOPPED]
        if outcome == "failed":
            self._fail(event, output)
        elif event.test:
            self.cases.append((event.name, CaseResult(outcome=outcome, seconds=event.seconds)))
        elif outcome == "skipped" or "PASS\n" in output:
            self.loaded.append(event.package)

    def _fail(self, event: _Event, output: list[str]) -> None:
        has_own_error = event.test and any(_TEST_FILE.search(line) for line in output)
        if event.name not in self.explained or has_own_error:
            message = "".join(self.output.get(event.failed_build, []) + output)
            file = self._file(event.package, message)
            case = CaseResult(outcome="failed", message=message, file=file, group=not event.test)
            self.cases.append((event.name, case.but(seconds=event.seconds)))
        if event.test:
            self.explained |= {event.package, f"{event.package}::{event.test.rpartition('/')[0]}"}

    def _file(self, package: str, message: str) -> str | None:
        module = max(
            (path for path in self.modules if f"{package}/".startswith(f"{path}/")), key=len, default=None
        )
        if module is None or not (match := _TEST_FILE.search(message)):
            return None
        return posixpath.normpath(f"{self.modules[module]}/{package.removeprefix(module)}/{match[1]}")


def _events(lines: list[str]) -> Iterator[_Event]:
    for line in lines:
        try:
            yield _Event.model_validate_json(line)
        except ValidationError:
            continue


def read_go_test(text: str, root: str) -> Iterator[Report]:
    log = _Log(text, root)
    finished = not log.open
    for package in {event.package for event in log.open.values()}:
        log.abandon(package)
    yield Report(RunnerCall(runner="go", directory=log.directory), log.cases, finished, log.loaded)


def _filters(tests: Sequence[str]) -> tuple[list[str], str]:
    """The packages, and a pattern for `-run` that is empty where a whole package is wanted."""
    names = [match for test in tests if (match := _NAME.fullmatch(test))]
    functions = dict.fromkeys(name["test"] for name in names)
    pattern = "" if None in functions else f"^({'|'.join(functions)})$"
    return list(dict.fromkeys(name["package"] for name in names)), pattern


def _variables(selection: Selection) -> dict[str, str]:
    packages, pattern = _filters(selection.tests or ())
    return {"CITRIAGE_GO_PACKAGES": "\n".join(packages), "CITRIAGE_GO_RUN": pattern}


def _rerun(call: RunnerCall, tests: Sequence[str], selection: Selection) -> list[str]:
    packages, pattern = _filters(tests)
    serial = ["-p=1", "-parallel=1"] if selection.serial else []
    return ["go", "test", "-count=1", *serial, *(["-run", pattern] if pattern else []), *packages]


RUNNERS = Runners(Path(__file__).parent / "injected", {"go": _rerun}, {".gotest": read_go_test}, _variables)
