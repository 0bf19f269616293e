"""Which jobs of a run count, and what is known where there is no log."""

import pytest

from citriage.hosting.reading import read_run
from support.github import FakeJob
from support.github_shop import host_of, pytest_log

TOTAL, GROSS = pytest_log(total="assert 2 == 3"), pytest_log(gross="NameError: name 'rate' is not defined")
OUT_OF_TIME = ("The job has exceeded the maximum execution time of 30m0s",)
SUMMARY = FakeJob("all green", "Some jobs failed", steps=("Run exit 1",), start=700, seconds=1)


def read(shop, **run):
    host = host_of(shop)
    return read_run(host, host.run(shop.add_run(**run).id))


def test_every_failed_job_is_read_and_each_cause_counts_once(shop):
    jobs = [
        FakeJob("py (3.12)", TOTAL, seconds=90),
        FakeJob("py (3.13)", TOTAL, seconds=80),
        FakeJob("tax", GROSS),
    ]
    reading = read(
        shop, jobs=[*jobs, FakeJob("lint", conclusion="success"), FakeJob("ship", conclusion="skipped")]
    )
    assert [failed.job.name for failed in reading.failed] == ["tax", "py (3.13)", "py (3.12)"]
    assert [cause.failed_tests for cause in reading.causes] == [
        ("tests/test_gross.py::test_gross",),
        ("tests/test_total.py::test_total",),
    ]
    assert reading.ran == ("py (3.12)", "py (3.13)", "tax", "lint")
    assert reading.failed[0].checkouts == (shop.repo.head,)


def test_summary_jobs_and_cancelled_siblings_are_looked_past(shop, github):
    reading = read(
        shop, jobs=[SUMMARY, FakeJob("sibling", conclusion="cancelled", seconds=65), FakeJob("test", TOTAL)]
    )
    assert [failed.job.name for failed in reading.failed] == ["test"]
    assert len(github.api_calls) == 3


@pytest.mark.parametrize(
    "late", [FakeJob("tax", GROSS, start=99, seconds=2), FakeJob("check", GROSS, start=99, seconds=30)]
)
def test_a_job_that_only_waited_for_a_runner_is_no_summary(shop, late):
    assert len(read(shop, jobs=[FakeJob("test", TOTAL), late]).causes) == 2


def test_a_run_that_someone_cancelled_has_no_cause_though_its_summary_failed(shop):
    cancelled = FakeJob(conclusion="cancelled", annotations=("The run was canceled by @someone.",))
    assert read(shop, jobs=[cancelled, SUMMARY]).causes == ()


def test_a_cancelled_job_that_ran_out_of_time_is_one_cause_for_its_matrix(shop):
    jobs = [FakeJob(f"test ({n})", conclusion="cancelled", annotations=OUT_OF_TIME) for n in range(2)]
    (cause,) = read(shop, conclusion="cancelled", jobs=[*jobs, SUMMARY]).causes
    assert cause.reasoning == "The job test (0), in the step “Run pytest”, ran out of time."
    assert cause.evidence[0].text == OUT_OF_TIME[0]


def test_annotations_are_done_without_where_they_may_not_be_read(shop, github):
    del github.permissions["checks"]
    (cause,) = read(shop, jobs=[FakeJob(log=None, annotations=("Hidden",))]).causes
    assert (cause.category, cause.evidence) == ("unknown", ())
    assert cause.reasoning.endswith("its log has expired.")


def test_with_no_log_the_annotations_explain_it(shop):
    lost = "The runner has received a shutdown signal. This can happen when the runner service is stopped."
    assert read(shop, jobs=[FakeJob(log=None, annotations=(lost,))]).causes[0].category == "infra"


@pytest.mark.parametrize("conclusion", ["startup_failure", "failure"])
def test_a_run_with_no_jobs_is_explained_from_its_workflow(shop, conclusion):
    assert "did not start" in read(shop, conclusion=conclusion, jobs=[]).causes[0].reasoning
    shop.repo.commit("Break it", {".github/workflows/ci.yml": "on: push\njobs:\n  a: b: c\n"})
    (cause,) = read(shop, conclusion=conclusion, jobs=[]).causes
    assert cause.category == "env"
    assert ".github/workflows/ci.yml: line 3" in cause.reasoning
