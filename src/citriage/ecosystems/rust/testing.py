"""`cargo test`. A test is named by its target's root file: `src/lib.rs::tests::adds`, or `src/lib.rs::doc::add`."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel, ValidationError

from citriage.checks.model import CaseResult, Outcome, RunnerCall
from citriage.ecosystems.testing import Report, Runners, Selection, numbered

_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_COLOUR = re.compile(r"\x1b\[[\d;]*m|\x1b\(B")
_TARGET = re.compile(
    r"   (?:Running (?:.*\(|`(?:\w+=\S+ )*)(?:[^`() ]*/)?([\w.-]+-[0-9a-f]{16})\b.*|Doc-tests (\S+))$", re.M
)
_PLAN = re.compile(r"^running \d+ tests?$", re.M)
_RESULT = re.compile(
    r"test ([\w:#]{1,500}|\S{1,500} - [^\n(]{0,500}\(line \d+\))(?: - [a-z ]{1,20})? \.\.\. (ok|FAILED|ignored)?"
)
_SUMMARY = re.compile(r"^test result: ", re.M)
_FAILURE = re.compile(r"^---- (.+) stdout ----$|^failures:$", re.M)
_DOCTEST = re.compile(r"(?P<file>.+?) - (?P<item>.*?) ?\(line (?P<line>\d+)\)")
_ENDING = 3000
_CRASH = re.compile(r"process didn't exit successfully")


class _Target(BaseModel):
    name: str
    src_path: str


class _Artifact(BaseModel):
    target: _Target
    executable: str | None = None


def read_cargo_test(text: str, root: str) -> Iterator[Report]:
    """The stand-in's file: the working folder, then all that cargo printed."""
    directory, _, output = _COLOUR.sub("", text).partition("\n")
    building, *parts = _TARGET.split(output)
    sources = _sources(building, root)
    report = Report(RunnerCall(runner="cargo", directory=posixpath.relpath(directory or root, root)))
    for executable, crate, listing in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        source = sources.get(executable or crate, executable or crate)
        _read_target(report, source, listing, is_doc=bool(crate))
    if parts:
        yield report


def _sources(building: str, root: str) -> dict[str, str]:
    """The root file of each test program by that program's name, and of each library by the crate's name."""
    sources = {}
    for line in building.split("\n"):
        try:
            artifact = _Artifact.model_validate_json(line)
        except ValidationError:
            continue
        source = posixpath.relpath(artifact.target.src_path or root, root)
        sources[posixpath.basename(artifact.executable or artifact.target.name.replace("-", "_"))] = source
    return sources


def _read_target(report: Report, source: str, listing: str, *, is_doc: bool) -> None:
    runs = _PLAN.split(listing)[1:]
    cases = {test: case for run in runs for test, case in _cases(run, source)}
    tests = sorted(cases, key=_doc_order) if is_doc else list(cases)
    report.cases += numbered(
        (f"{source}::{_doc_name(test) if is_doc else test}", cases[test]) for test in tests
    )
    complete = all(_SUMMARY.search(run) for run in runs)
    if (not complete or _CRASH.search(listing)) and all(case.outcome != "failed" for case in cases.values()):
        crash = CaseResult(outcome="failed", message=listing[-_ENDING:].strip(), file=source, group=True)
        report.cases.append((source, crash))
    elif not runs:  # a target with `harness = false`
        report.loaded.append(source)
    report.finished &= complete


def _cases(run: str, source: str) -> Iterator[tuple[str, CaseResult]]:
    """What a test's logger prints may land between its name and its result, so the closing list decides."""
    progress, *sections = _FAILURE.split(run)
    messages = dict(zip(sections[::2], sections[1::2], strict=True))
    failed = {line.strip() for line in messages.get(None, "").split("\n")}
    ended = _SUMMARY.search(run)
    for test, word in _RESULT.findall(progress):
        outcome = "failed" if test in failed else _OUTCOMES.get(word, "passed" if ended else "failed")
        message = messages.get(test, run[-_ENDING:]).strip() if outcome == "failed" else ""
        yield test, CaseResult(outcome=outcome, message=message, file=source)


def _doc_order(test: str) -> tuple[str, int]:
    match = _DOCTEST.match(test)
    return (match["file"], int(match["line"])) if match else (test, 0)


def _doc_name(test: str) -> str:
    """Without the line number, which any patch may change."""
    match = _DOCTEST.match(test)
    return f"doc::{match['item'] or match['file']}" if match else f"doc::{test}"


def _filters(tests: Sequence[str]) -> list[str]:
    """Parts of names, for libtest. Empty where a whole target is wanted."""
    paths = [test.partition(".rs::")[2].removeprefix("doc::").partition(" ")[0] for test in tests]
    return list(dict.fromkeys(paths)) if all(paths) else []


def _variables(selection: Selection) -> dict[str, str]:
    tests = [test for test in selection.tests or () if test.partition("::")[0].endswith(".rs")]
    kinds = {"doc" if ".rs::doc::" in test else "test" for test in tests}
    return {
        "CITRIAGE_RUST_KINDS": " ".join(sorted(kinds)),
        "CITRIAGE_RUST_FILTERS": "\n".join(_filters(tests)),
    }


def _rerun(call: RunnerCall, tests: Sequence[str], selection: Selection) -> list[str]:
    serial = ["--test-threads=1"] if selection.serial else []
    return ["cargo", "test", "--workspace", "--no-fail-fast", "--", *serial, *_filters(tests)]


RUNNERS = Runners(
    Path(__file__).parent / "injected", {"cargo": _rerun}, {".cargotest": read_cargo_test}, _variables
)
