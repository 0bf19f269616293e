"""The rules of a flake study, on simulated tests: thousands of runs, with seeded luck."""

import random
from dataclasses import replace

import pytest

from citriage.checks.model import CaseResult, CheckResult, CheckRun, RunnerCall
from citriage.experiments.flakes import A_SECOND_LOOK, SCREENING, THOROUGHLY, Reruns
from citriage.gate.comparison import Subject
from citriage.recipe.model import Step

TEST = "test_a.py::test_a"
SUBJECT = Subject("test", TEST)
STUDIES = 200


class SimulatedRig:
    """Each number is how often the test fails in that place."""

    def __init__(self, seed, *, alone, suite, serial=None):
        self._luck = random.Random(seed)
        self._alone, self._suite, self._serial = alone, suite, suite if serial is None else serial
        self.runs = 0

    def step(self, check):
        return Step(name=check, command="pytest -n 4")

    def run(self, check, tests, *, serial, hash_seed):
        return self.result(self._alone if tests else self._serial if serial else self._suite)

    def alone(self, subjects):
        while True:
            yield CheckRun(commit="", results=(self.result(self._alone),))

    def as_ci_does(self, subjects):
        while True:
            yield CheckRun(commit="", results=(self.result(self._suite),))

    def result(self, odds):
        self.runs += 1
        failed = self._luck.random() < odds
        tests = {TEST: CaseResult(outcome="failed" if failed else "passed")}
        return CheckResult(
            name="test",
            exit_code=failed,
            output="",
            seconds=0,
            tests=tests,
            calls=(RunnerCall(runner="pytest"),),
        )


def study(rig, *, failed_here=True):
    reruns = Reruns(rig, [SUBJECT], CheckRun(commit="", results=(rig.result(failed_here),)))
    reruns.sample([SUBJECT], SCREENING if failed_here else THOROUGHLY)
    return reruns.conclude()


def studies(*, failed_here=True, **odds):
    return [study(SimulatedRig(seed, **odds), failed_here=failed_here) for seed in range(STUDIES)]


@pytest.mark.parametrize("failed_here", [True, False])
@pytest.mark.parametrize("odds", [0.5, 0.2])
def test_a_flake_is_nearly_always_caught(odds, failed_here):
    found = studies(alone=odds, suite=odds, failed_here=failed_here)
    assert sum(bool(each.flaky and not each.steady) for each in found) >= 0.97 * STUDIES
    assert sum("hash seed" in test.cause for each in found for test in each.flaky) <= 0.02 * STUDIES


@pytest.mark.parametrize("alone", [0, 0.5, 1])
def test_what_always_fails_in_the_suite_is_never_flaky(alone):
    assert all(each.steady and not each.flaky for each in studies(alone=alone, suite=1))


def test_the_steady_case_costs_seven_short_runs():
    rig = SimulatedRig(0, alone=1, suite=1)
    study(rig)
    assert rig.runs == 1 + 7


@pytest.mark.parametrize("alone", [0, 1])
def test_what_never_fails_as_ci_runs_it_is_neither_flaky_nor_steady(alone):
    found = study(SimulatedRig(0, alone=alone, suite=0), failed_here=False)
    assert (found.flaky, found.steady) == ((), ())


@pytest.mark.parametrize(("serial", "least", "most"), [(0, 0.8, 1), (0.5, 0, 0.1)])
def test_parallelism_is_blamed_where_serial_runs_pass(serial, least, most):
    records = [test for each in studies(alone=0, suite=0.5, serial=serial) for test in each.flaky]
    assert least <= sum("parallel" in test.cause for test in records) / len(records) <= most
    assert all("pytest -n 4" in test.command for test in records)


def second_look(rig, effort=A_SECOND_LOOK, passed=()):
    reruns = Reruns(rig, [SUBJECT], CheckRun(commit="", results=(rig.result(1),)), passed)
    reruns.sample([SUBJECT], effort)
    return reruns.conclude()


def test_a_second_look_catches_a_test_that_fails_nine_times_in_ten():
    found = [second_look(SimulatedRig(seed, alone=0.9, suite=0.9)) for seed in range(STUDIES)]
    assert sum(bool(each.flaky and not each.steady) for each in found) >= 0.97 * STUDIES


def test_a_pass_that_another_step_saw_counts_though_a_slow_suite_never_repeats_it(monkeypatch):
    monkeypatch.setattr("citriage.experiments.flakes.FOR_ONE_PASS", replace(A_SECOND_LOOK, most=8))
    found = second_look(SimulatedRig(0, alone=1, suite=1), passed=[TEST])
    assert (len(found.flaky), found.steady) == (1, ())
