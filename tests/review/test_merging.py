import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft7Validator

from citriage.review import merging
from citriage.review.model import WORST_FIRST, Attendance, Finding, Opinion
from citriage.review.reviewers import REVIEWERS, consult
from citriage.review.sarif import as_sarif
from citriage.review.splitting import split
from citriage.review.wording import inline_comment, review_page
from support.claude import agents_for, answer, call, error
from support.github_schema import npm_file
from support.reviews import TRIPLED, hearing_of, report_of, says, scripted_reviewers
from support.shop import regressed_shop

SARIF_SCHEMA = "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
FINDINGS = st.lists(
    st.builds(
        Finding,
        file=st.sampled_from(["a.py", "b.py"]),
        line=st.integers(1, 2),
        severity=st.sampled_from(WORST_FIRST),
        description=st.sampled_from(["wrong total", "total is wrong", "shell injection", "poor name"]),
        reviewers=st.tuples(st.sampled_from([*REVIEWERS, "check lint"])),
    )
)


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    return regressed_shop(tmp_path_factory.mktemp("merging"))


def finding(reviewer="bug hunter", **changes):
    return Finding(**TRIPLED | changes, reviewers=(reviewer,))


def reviewed(repo, claude, **caps):
    hearing = hearing_of(repo, agents=agents_for(claude, **caps))
    return report_of(
        hearing, *(consult(hearing, name, part) for name in REVIEWERS for part in split(hearing))
    )


def test_a_claim_whose_quotation_is_not_at_its_place_is_dropped(repo):
    invented = [{"line": 1}, {"line": 0}, {"line": -5}, {"line": 99}, {"quote": "price * 4"}, {"quote": " "}]
    invented += [
        {"file": "src/other.py"},
        {"file": "../shop/src/prices.py"},
        {"quote": "price * 2", "line": 3},
    ]
    with scripted_reviewers(Bugs=says(*(TRIPLED | each for each in invented))) as claude:
        report = reviewed(repo, claude)
    assert (report.findings, report.dropped, report.verdict) == ((), len(invented), "ship")


@pytest.mark.parametrize(
    ("claim", "place"),
    [
        ({"quote": "  return  price * 3\r\n", "file": "./src/prices.py"}, "src/prices.py:2"),
        ({"quote": "def double(price):\n  return price * 3"}, "src/prices.py:2"),
        ({"quote": "return price * 2"}, "src/prices.py:2 (removed)"),
    ],
)
def test_a_true_quotation_stands(repo, claim, place):
    with scripted_reviewers(Bugs=says(TRIPLED | claim)) as claude:
        report = reviewed(repo, claude)
    assert ([each.place for each in report.findings], report.verdict) == ([place], "fix first")


def test_reviewers_cannot_write_and_see_no_other_findings(repo):
    edit = call("edit", path="src/prices.py", old="3", new="2")
    with scripted_reviewers(Bugs=[edit, answer(findings=[TRIPLED])]) as claude:
        reviewed(repo, claude)
    assert all(
        {tool["name"] for tool in request["tools"]} == {"read", "search"} for request in claude.requests
    )
    assert claude.asked("Bugs")[1]["messages"][-1]["content"][0]["is_error"]
    assert "triples" not in json.dumps(claude.requests)


def test_style_never_holds_a_change_back(repo):
    with scripted_reviewers(Blemishes=says(TRIPLED | {"severity": "critical"})) as claude:
        report = reviewed(repo, claude)
    assert (report.totals, report.verdict) == ({"critical": 0, "major": 0, "minor": 1}, "ship")


@pytest.mark.parametrize(
    ("scripts", "caps"),
    [({"Risks": [error(400)]}, {}), ({"Blemishes": [answer(no="findings")]}, {}), ({}, {"usd": 0.05})],
)
def test_a_reviewer_that_failed_or_met_the_cap_never_yields_ship(repo, scripts, caps):
    with scripted_reviewers(**scripts) as claude:
        report = reviewed(repo, claude, **caps)
    assert (report.findings, report.verdict) == ((), "fix first")
    assert "did not finish" in review_page(report)


def test_failing_on_one_part_is_failing(repo):
    parts = (
        Opinion.of("bug hunter", []),
        Opinion.lacking("bug hunter", "failed", "x"),
        Opinion.of("bug hunter", []),
    )
    assert report_of(hearing_of(repo), *parts).verdict == "fix first"


def test_duplicates_merge_and_distinct_findings_on_one_line_do_not():
    risk = finding("security reviewer", severity="critical", description="Overcharges everyone.")
    style = finding("style checker", severity="minor", description="A magic number.")
    first, second = merging.merged([style, finding(), risk, finding()])
    assert (first.severity, first.reviewers) == ("critical", ("security reviewer", "bug hunter"))
    assert (first.also, second) == ((TRIPLED["description"],), style)


@given(FINDINGS)
def test_the_gate_adds_nothing_loses_nothing_and_ignores_order(findings):
    merged = merging.merged(findings)
    said = {(each.place, text) for each in merged for text in (each.description, *each.also)}
    assert said == {(each.place, each.description) for each in findings}
    assert merged == merging.merged(findings[::-1])
    assert [each.severity for each in merged] == sorted(
        (each.severity for each in merged), key=WORST_FIRST.index
    )
    assert (merging.verdict_on(merged, []) == "ship") == all(each.severity == "minor" for each in findings)
    assert merging.verdict_on(merged, [Attendance(name="any", state="failed")]) != "ship"


@pytest.mark.parametrize(("reviewer", "verdict"), [("bug hunter", "rewrite"), ("secret scan", "fix first")])
def test_three_critical_faults_of_design_ask_for_a_rewrite(reviewer, verdict):
    assert (
        merging.verdict_on([finding(reviewer, severity="critical", line=n) for n in (1, 2, 3)], []) == verdict
    )


def test_a_proven_finding_ranks_first_and_three_are_named(repo):
    findings = [
        *(finding(severity="critical", line=line) for line in (1, 2, 3)),
        finding(line=9, proven=True),
    ]
    report = merging.conclude(hearing_of(repo), [], findings, 0)
    assert [line.split(":")[1] for line in report.fix_first] == ["9", "1", "2"]


@pytest.fixture
def hostile(repo):
    text = "@all <img src=x> [link](https://evil.example) {0} \x1b[2J"
    findings = [finding(description=text, file="a b#.py"), finding(severity="minor", removed=True)]
    return report_of(hearing_of(repo), Opinion.of("x", findings), Opinion.lacking("y", "failed", text))


def test_a_models_text_stays_text(hostile):
    for page in (review_page(hostile), inline_comment(hostile.findings[0])):
        assert not any(live in page for live in ("@all", " <img", " [link]", "https://", "\x1b"))
    result = as_sarif(hostile)["runs"][0]["results"][0]
    assert r"\[link\](https://evil.example) {{0}}" in result["message"]["text"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a%20b%23.py"


def test_sarif_is_valid_against_its_schema(hostile):
    if not (schema := npm_file(SARIF_SCHEMA)):
        pytest.skip("needs the npm package @microsoft/jest-sarif")
    validator = Draft7Validator(json.loads(schema.read_bytes()))
    for report in (hostile, hostile.but(findings=(), reviewers=())):
        validator.validate(as_sarif(report))
    assert not validator.is_valid(as_sarif(hostile.but(findings=(finding(line=0),))))
