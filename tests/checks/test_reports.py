"""Reports come from code under test: none may crash the reader, reach outside, or pass for more than it is."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citriage.checks import probe
from citriage.checks.events import read_events
from citriage.checks.model import CaseResult, CheckResult, RunnerCall, is_within
from citriage.checks.reports import READERS
from citriage.checks.rerun import rerun_command
from citriage.ecosystems.testing import numbered
from citriage.recipe.model import Step

PASSING = [
    {"event": "begin", "runner": "pytest"},
    {"event": "start", "name": "a"},
    {"event": "case", "name": "a", "outcome": "passed"},
    {"event": "end"},
]
EVENTS = "".join(json.dumps(event) + "\n" for event in PASSING)
FRAGMENTS = [
    *("\n", "/ci/work", " ", "{", "<testsuite>", "</testsuite>", "<testcase time='nan'/>", "failures:"),
    *("  Running x (t/a-0123456789abcdef)", "   Doc-tests a", "running 1 test", "test a ... ", "ok"),
    *("---- a stdout ----", '{"Action":"run","Test":"T"}', '{"Action":"fail"}', EVENTS),
]


@pytest.mark.parametrize("suffix", READERS)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5)).map("\n".join))
def test_any_text_gives_reports_or_none(suffix, text):
    for report in READERS[suffix](text, "/ci/work"):
        assert all(isinstance(case, CaseResult) for _, case in report.cases)


@given(st.integers(0, len(EVENTS) - 2))
def test_a_report_cut_anywhere_is_unfinished(length):
    assert not any(report.finished for report in read_events(EVENTS[:length], "/"))


@pytest.mark.parametrize(
    "document",
    [
        '<!DOCTYPE a [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><testsuite><testcase name="&b;"/></testsuite>',
        '<testsuite><testcase name="cut short"/>',
    ],
)
def test_xml_with_entities_or_no_end_proves_nothing(document):
    [report] = READERS[".junit"](f"target/surefire-reports/TEST-a.xml\n{document}", "/")
    assert (report.cases, report.finished) == ([], False)


@pytest.mark.needs("bwrap")
def test_only_plain_files_of_this_run_are_read(project, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/1.events").write_text(EVENTS)
    made = project({"1.events": EVENTS})
    assert made.outcomes("cp 1.events $CITRIAGE_PROBE") == {"a": "passed"}
    for command in (
        "true",
        "mkfifo $CITRIAGE_PROBE/1.events",
        f"ln -s {tmp_path}/outside/1.events $CITRIAGE_PROBE",
        f"rm -r $CITRIAGE_PROBE; ln -s {tmp_path}/outside $CITRIAGE_PROBE",
    ):
        result = made.run(command)
        assert (result.exit_code, result.tests) == (0, None), command
    assert (tmp_path / "outside/1.events").exists()


@pytest.mark.needs("bwrap")
def test_oversized_reports_are_refused(project):
    result = project({"a": ""}).run(f"truncate -s {probe.REPORT_LIMIT + 1} $CITRIAGE_PROBE/1.events")
    assert not result.green
    assert "64 MiB" in result.unfinished


@pytest.mark.needs("bwrap")
def test_a_failure_s_message_is_redacted_and_cut(project):
    token = "ghp_" + "a1B2" * 9
    case = {"event": "case", "name": "a", "message": f"first {token} {'x ' * 9000} last"}
    made = project({"1.events": f"{json.dumps(PASSING[0])}\n{json.dumps(case)}\n"})
    message = made.run("cp 1.events $CITRIAGE_PROBE").tests["a"].message
    assert token not in message
    assert (message[:5], message[-4:], len(message) < 7000) == ("first", "last", True)


@pytest.mark.needs("bwrap")
def test_a_selection_too_wide_for_a_variable_runs_the_whole_check(project):
    tests = [f"shop.example/m::Test{'X' * 100}{number}" for number in range(2000)]
    assert project({"a": ""}).run('echo "partial: ${CITRIAGE_PARTIAL:-no}"', tests).output == "partial: no\n"


@given(st.lists(st.tuples(st.sampled_from("abc"), st.none())))
def test_numbered_names_are_unique_and_do_not_depend_on_later_tests(cases):
    unique = list(numbered(cases))
    assert len(set(unique)) == len(cases)
    assert list(numbered([*cases, ("a", None)]))[:-1] == unique


@pytest.mark.parametrize(
    ("test", "group", "expected"),
    [
        ("a.py::test_x[1]", "a.py::test_x", True),
        ("a.py::test_xy", "a.py::test_x", False),
        ("a.js > suite > x", "a.js", True),
        ("a.js > x #2", "a.js > x", False),
        ("shop.CartTest#adds", "shop.CartTest", True),
        ("m/cart::TestA/one", "m/cart::TestA", True),
        ("m/cart::TestA", "m", False),
        ("tests/db/test_a.py::test_x", "tests/db/", True),
        ("test_a.py::test_x", "./", True),
    ],
)
def test_groups(test, group, expected):
    assert is_within(test, group) is expected


@pytest.mark.parametrize(
    ("runner", "test", "command"),
    [
        ("go", "m/cart::TestA/one", "go test -count=1 -run '^(TestA)$' m/cart"),
        ("cargo", "src/lib.rs::tests::adds", "cargo test --workspace --no-fail-fast -- tests::adds"),
        ("jest", "a.test.js > s > costs $(1)", r"npx jest '--testNamePattern=costs \$\(1\)' a.test.js"),
        (
            "maven",
            "core::shop.CartTest#each(int)[2]",
            "mvn test '-Dtest=shop.CartTest#each' -Dsurefire.failIfNoSpecifiedTests=false",
        ),
        ("unheard of", "a", "make test"),
    ],
)
def test_commands_to_paste(runner, test, command):
    cases, calls = {test: CaseResult(outcome="failed")}, (RunnerCall(runner=runner),)
    seen = CheckResult(name="test", exit_code=1, output="", seconds=1, tests=cases, calls=calls)
    assert rerun_command(Step(name="test", command="make test"), seen, [test]) == command
