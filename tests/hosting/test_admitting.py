"""Runs become incidents, with no clone and no write."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from citriage.hosting.admitting import admit
from citriage.hosting.docket import Place
from citriage.hosting.duties import claim_due, tend
from citriage.hosting.model import Run
from support.github import FakeJob
from support.github_shop import hosted_on, pytest_log

ERRORS = {"total": "assert 2 == 3", "gross": "NameError: name 'rate' is not defined"}
TOTAL, GROSS, BOTH = (
    pytest_log(total=ERRORS["total"]),
    pytest_log(gross=ERRORS["gross"]),
    pytest_log(**ERRORS),
)


@pytest.fixture
def announce(shop, hosted, github):
    yield lambda run, to=hosted: admit(to, Run.model_validate(shop.webhook(run)["workflow_run"]))
    assert (github.git_calls, github.writes) == ([], [])


def test_a_storm_with_repeats_is_as_many_pieces_of_work_as_it_has_causes(shop, github, hosted, announce):
    runs = [shop.add_run((TOTAL, GROSS)[number % 2], commit=f"{number:040}") for number in range(12)]
    with ThreadPoolExecutor(4) as pool:
        verdicts = [
            each.verdict for each in pool.map(lambda run: announce(run, hosted_on(shop)), runs + runs[:4])
        ]
        claimed = [
            incident for due in pool.map(lambda _: claim_due(hosted_on(shop)), range(4)) for incident in due
        ]
    assert verdicts.count("new") == len(claimed) == 2
    assert [len(incident.runs) for incident in claimed] == [6, 6]
    assert len(github.storage.calls) == 12


@pytest.mark.parametrize("on_pull", [False, True])
def test_a_repeated_event_costs_no_request(shop, github, announce, on_pull):
    run = shop.add_pull_run(shop.add_pull("feature", {"a": "a"}), TOTAL) if on_pull else shop.add_run(TOTAL)
    announce(run)
    github.calls.clear()
    assert (announce(run).verdict, github.calls) == ("known", [])


def test_only_what_is_new_in_a_run_makes_an_incident(shop, announce):
    announce(shop.add_run(TOTAL))
    known, new = announce(shop.add_run(BOTH)).incidents
    assert (known.name, len(known.runs)) == ("tests/test_total.py::test_total", 2)
    assert new.tests == ("tests/test_gross.py::test_gross",)


def test_after_green_the_same_failure_is_a_new_incident_and_a_late_event_is_none(shop, hosted, announce):
    first, late, green = shop.add_run(TOTAL), shop.add_run(GROSS), shop.add_green_run()
    (earlier,) = announce(first).incidents
    announce(green)
    assert announce(late).verdict == "green"
    assert claim_due(hosted) == []
    (again,) = announce(shop.add_run(TOTAL)).incidents
    assert again.id != earlier.id


@pytest.mark.parametrize(
    "other",
    [
        {"path": ".github/workflows/docs.yml"},
        {"source": "fork/shop", "event": "pull_request"},
        {"event": "schedule"},
    ],
)
def test_a_green_run_of_something_else_ends_nothing(shop, hosted, announce, other):
    announce(shop.add_run(TOTAL))
    announce(shop.add_green_run(**other))
    tend(hosted)
    assert len(hosted.docket().incidents) == 1


@pytest.mark.parametrize(
    ("run", "settings", "reason"),
    [
        ({"branch": "citriage/fix-1"}, {"branches": ("*",)}, "citriage's own"),
        ({"branch": "feature"}, {}, "leaves out its branch"),
        ({}, {"branches": ("release/*",)}, "leaves out its branch"),
        ({}, {"workflows": ("docs",)}, "leaves out its workflow"),
        ({"event": "dynamic"}, {}, "by itself"),
        ({"conclusion": None}, {}, "not finished"),
        ({"conclusion": "action_required", "jobs": []}, {}, "action required"),
        ({"conclusion": "cancelled", "jobs": [FakeJob(conclusion="cancelled")]}, {}, "no job of it failed"),
        ({"event": "pull_request", "branch": "gone"}, {}, "no open pull request"),
        (
            {"event": "merge_group", "branch": "gh-readonly-queue/main/pr-1-ab"},
            {"pull_requests": False},
            "off",
        ),
    ],
)
def test_what_is_ignored(shop, hosted, announce, run, settings, reason):
    admission = announce(shop.add_run(TOTAL, commit=shop.repo.head, **run), hosted_on(shop, **settings))
    assert (admission.verdict, claim_due(hosted)) == ("ignored", [])
    assert reason in admission.reason


def test_a_pull_requests_push_merge_and_queue_runs_are_one_incident(shop, hosted, announce):
    pull = shop.add_pull("feature", {"a": "a"})
    announce(shop.add_pull_run(pull, TOTAL))
    announce(shop.add_run(TOTAL, branch="feature"))
    announce(
        shop.add_run(TOTAL, event="merge_group", branch="gh-readonly-queue/main/pr-1-ab", commit="a" * 40)
    )
    (incident,) = claim_due(hosted)
    assert (incident.place, len(incident.runs)) == (Place(branch="main", pull=1), 3)


def test_a_failure_that_the_base_has_too_is_the_bases_even_before_its_own_event(shop, hosted, announce):
    shop.add_run(TOTAL)
    pull = shop.add_pull("feature", {"a": "a"})
    announce(shop.add_pull_run(pull, TOTAL))
    assert [incident.place.pull for incident in claim_due(hosted)] == [None]
    announce(shop.add_pull_run(pull, BOTH))
    assert [(each.place.pull, each.name) for each in claim_due(hosted)] == [
        (1, "tests/test_gross.py::test_gross")
    ]


def test_a_late_repeat_does_not_blame_a_pull_request_for_what_the_base_has_since_mended(
    shop, hosted, announce
):
    shop.add_run(TOTAL)
    run = shop.add_pull_run(shop.add_pull("feature", {"a": "a"}), TOTAL)
    announce(run)
    announce(shop.add_green_run())
    assert ("not its cause" in announce(run).reason, claim_due(hosted)) == (True, [])


def test_work_that_no_flow_began_is_handed_out_again(shop, hosted, announce):
    announce(shop.add_run(TOTAL))
    assert [len(claim_due(hosted)), len(claim_due(hosted)), len(claim_due(hosted, patience=timedelta()))] == [
        1,
        0,
        1,
    ]


def test_work_is_handed_out_again_only_when_its_flow_has_died(shop, hosted, announce):
    announce(shop.add_run(TOTAL))
    incident = hosted.note(claim_due(hosted)[0], state="started", tries=1)
    with hosted.store.lock(incident.flow_lock):
        assert claim_due(hosted, patience=timedelta()) == []
    assert [len(claim_due(hosted)), len(claim_due(hosted))] == [1, 0]


def test_raising_the_mode_takes_up_what_was_only_observed(shop, hosted, announce):
    announce(shop.add_run(TOTAL))
    hosted.note(claim_due(hosted)[0], state="handled", mode="observe")
    assert claim_due(hosted_on(shop, mode="observe")) == []
    assert len(claim_due(hosted)) == 1
