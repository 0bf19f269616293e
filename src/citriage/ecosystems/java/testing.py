"""Maven's Surefire and Failsafe, and Gradle. A test is named `com.shop.CartTest#adds`, after `module::` if in one."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from citriage.checks.model import CaseResult, RunnerCall
from citriage.ecosystems.junit import junit_cases, parse_junit
from citriage.ecosystems.testing import Report, Runners, Selection, numbered

_PLACE = re.compile(r"(?:(?P<module>.*)/)?(?:target/\w+-reports|(?P<gradle>build/test-results))/")
_NAME = re.compile(r"(?:.*::)?(?P<type>[\w.$]+)(?:#(?:(?P<method>\w+)(?:[(\[{].*)?|.*))?", re.DOTALL)
_INTEGRATION = re.compile(r"(?:^|\.)IT[A-Z]|IT(?:Case)?(?:$|[#$])")
_WHOLE_CLASS = ("", "initializationError", "classMethod", "executionError")
_PARTIAL = (
    "surefire.failIfNoSpecifiedTests=false",
    "failsafe.failIfNoSpecifiedTests=false",
    "failIfNoTests=false",
)


def read_junit(text: str, root: str) -> Iterator[Report]:
    """The report's path in the tree, then the report."""
    path, _, content = text.partition("\n")
    place = _PLACE.match(path)
    module = (place and place["module"]) or ""
    call = RunnerCall(runner="gradle" if place and place["gradle"] else "maven")
    suite = parse_junit(content)
    if suite is None:
        yield Report(call, finished=False)
        return
    cases = [
        _named(module, element.get("classname") or suite.get("name", ""), element.get("name", ""), case)
        for element, case in junit_cases(suite)
    ]
    yield Report(call, list(numbered(cases)))


def _named(module: str, type_name: str, method: str, case: CaseResult) -> tuple[str, CaseResult]:
    group = method in (*_WHOLE_CLASS, type_name)
    file = posixpath.join(module, "src/test/java", type_name.partition("$")[0].replace(".", "/") + ".java")
    name = type_name if group else f"{type_name}#{method.removesuffix('()')}"
    return f"{module}::{name}" if module else name, case.model_copy(update={"group": group, "file": file})


def _filters(tests: Sequence[str]) -> list[str]:
    """Empty where a test goes by a display name, which no filter matches."""
    names = [_NAME.fullmatch(test) for test in tests]
    if not all(names):
        return []
    return list(dict.fromkeys("#".join(filter(None, name.group("type", "method"))) for name in names if name))


def _maven_options(tests: Sequence[str]) -> list[str]:
    filters = _filters(tests)
    integration = [each for each in filters if _INTEGRATION.search(each)]
    unit = [each for each in filters if each not in integration]
    chosen = [f"test={','.join(unit) or 'None'}", f"it.test={','.join(integration) or 'None'}", *_PARTIAL]
    return [f"-D{option}" for option in chosen] if filters or not tests else []


def _variables(selection: Selection) -> dict[str, str]:
    options = ["-Dsurefire.skipAfterFailureCount=0"]
    if selection.tests is not None:
        options += ["-Djacoco.skip=true", *_maven_options(selection.tests)]
    return {"CITRIAGE_MAVEN_OPTIONS": " ".join(options)}


def _maven(call: RunnerCall, tests: Sequence[str], selection: Selection) -> list[str]:
    if any(_INTEGRATION.search(test) for test in tests):
        return ["mvn", "verify", *_maven_options(tests)]
    return [
        "mvn",
        "test",
        *(option for option in _maven_options(tests) if re.match("-D(test|surefire)", option)),
    ]


def _gradle(call: RunnerCall, tests: Sequence[str], selection: Selection) -> list[str]:
    return ["./gradlew", "test", *(f"--tests={each.replace('#', '.')}" for each in _filters(tests))]


RUNNERS = Runners(
    Path(__file__).parent / "injected",
    {"maven": _maven, "gradle": _gradle},
    {".junit": read_junit},
    _variables,
)
