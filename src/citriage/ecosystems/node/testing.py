"""node:test, Jest, Vitest, Mocha and bun. A test is named `src/cart.test.js > suite > title`."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from citriage.checks.model import CaseResult, RunnerCall
from citriage.ecosystems.junit import junit_cases, parse_junit
from citriage.ecosystems.testing import Report, Rerun, Runners, Selection, from_directory, numbered

_SEPARATOR = " > "
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_SPECIAL = re.compile(r"[\\^$.*+?()[\]{}|]")
_BUN_WHOLE_FILE = ("(unhandled error)", "(unnamed)")


def read_bun(text: str, root: str) -> Iterator[Report]:
    """The stand-in's file: the working folder, then the JUnit report if bun came to write it."""
    directory, _, content = text.partition("\n")
    call = RunnerCall(runner="bun", directory=posixpath.relpath(directory or root, root))
    suites = parse_junit(content)
    if suites is None:
        yield Report(call, finished=False)
        return
    parents = {child: parent for parent in suites.iter("testsuite") for child in parent}
    cases = [_bun_case(call, _titles(element, parents), case) for element, case in junit_cases(suites)]
    yield Report(call, list(numbered(cases)))


def _titles(element: Element, parents: dict[Element, Element]) -> list[str]:
    chain = [element]
    while chain[-1] in parents and len(chain) < 100:
        chain.append(parents[chain[-1]])
    return [each.get("name", "") for each in reversed(chain)]


def _bun_case(call: RunnerCall, titles: list[str], case: CaseResult) -> tuple[str, CaseResult]:
    file = posixpath.normpath(posixpath.join(call.directory, titles[0]))
    group = titles[-1] in _BUN_WHOLE_FILE
    name = _SEPARATOR.join([file, *titles[1 : -1 if group else None]])
    return name, case.model_copy(update={"file": file, "group": group})


def _files(tests: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(test.partition(_SEPARATOR)[0] for test in tests))


def _title_pattern(tests: Sequence[str]) -> str:
    """Empty where a whole file is wanted."""
    titles = [re.sub(r" #\d+$", "", test.rpartition(_SEPARATOR)[2]) for test in tests]
    pattern = "|".join(_SPECIAL.sub(r"\\\g<0>", title) for title in titles)
    return pattern if all(_SEPARATOR in test for test in tests) else ""


def _variables(selection: Selection) -> dict[str, str]:
    tests = [test for test in selection.tests or () if _SCRIPT.search(test.partition(_SEPARATOR)[0])]
    return {"CITRIAGE_JS_FILES": "\n".join(_files(tests)), "CITRIAGE_JS_TITLES": _title_pattern(tests)}


def _rerun(command: str, title_option: str, serial_option: str = "") -> Rerun:
    def words(call: RunnerCall, tests: Sequence[str], selection: Selection) -> list[str]:
        serial = [serial_option] if serial_option and selection.serial else []
        titles = [f"{title_option}={pattern}"] if (pattern := _title_pattern(tests)) else []
        files = [from_directory(call, file) for file in _files(tests)]
        return [*command.split(), *call.options, *serial, *titles, *files]

    return words


_RERUNS = {
    "node:test": _rerun("node --test", "--test-name-pattern", "--test-concurrency=1"),
    "jest": _rerun("npx jest", "--testNamePattern", "--runInBand"),
    "vitest": _rerun("npx vitest run", "--testNamePattern", "--no-file-parallelism"),
    "mocha": _rerun("npx mocha", "--grep", "--no-parallel"),
    "bun": _rerun("bun test", "--test-name-pattern"),
}

RUNNERS = Runners(Path(__file__).parent / "injected", _RERUNS, {".bun": read_bun}, _variables)
