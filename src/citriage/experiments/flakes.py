"""Tells a flaky test from a broken one, by running it again."""

import re
from collections.abc import Collection, Iterator, Sequence

from citriage.checks.model import CheckRun, Target
from citriage.experiments.flake_causes import BY_CHANCE, CauseSearch
from citriage.experiments.model import FlakyTest
from citriage.experiments.probing import as_subjects, as_targets, case_of
from citriage.experiments.sampling import Effort, Place, Rig
from citriage.frozen import Frozen
from citriage.gate.comparison import Subject
from citriage.gate.repeats import only_analyses
from citriage.workspace.lab import Lab
from citriage.workspace.lanes import Lanes

# A test that fails half the time gets through seven more failures once in 128 times.
SCREENING = Effort(least=4, most=7, seconds=6)
FOR_A_RATE = Effort(least=5, most=15, seconds=10)
IN_THE_SUITE = Effort(least=3, most=5, seconds=20)
FOR_ONE_PASS = Effort(least=8, most=60, seconds=30)
THOROUGHLY = Effort(least=10, most=40, seconds=60)
"""For a failure that only CI's log shows."""
THOROUGHLY_IN_THE_SUITE = Effort(least=3, most=10, seconds=90)
# One that fails nine times in ten gets through 45 more once in a hundred times.
A_SECOND_LOOK = Effort(least=5, most=45, seconds=30)
MAX_EXPLAINED = 3
"""Tests of one cause tend to share their reason, and each search for one costs many runs."""

_DOES_NOT_LOAD = re.compile(
    r"\b(Syntax|Indentation|Import|ModuleNotFound|Name)Error: |Cannot find module|"
    r"\[build failed\]|could not compile|COMPILATION ERROR"
)


class FlakeStudy(Frozen):
    """A target that is in none of these was never seen to fail here."""

    flaky: tuple[FlakyTest, ...] = ()
    """Seen both to pass and to fail, on this commit and in the same place."""
    steady: tuple[Target, ...] = ()
    """Fail every time that CI's own command runs. These are bugs."""
    only_in_suite: tuple[FlakyTest, ...] = ()
    """Those of the steady tests that pass by themselves, with what spoils them."""


def study_flake(
    lab: Lab,
    commit: str,
    targets: Sequence[Target],
    seen: CheckRun,
    effort: Effort = SCREENING,
    *,
    passed: Collection[str] = (),
) -> FlakeStudy:
    """`seen` is a run of all the checks. `passed` names what another step has seen pass on this commit."""
    subjects = as_subjects(targets)
    doubtful = [subject for subject in subjects if _may_vary(lab, subject, seen)]
    if not doubtful:
        red = {result.name for result in seen.red}
        return FlakeStudy(steady=tuple(target for target in targets if target.check in red))
    with lab.tree(commit) as tree:
        study = Reruns(Rig(Lanes(lab, tree)), subjects, seen, passed)
        study.sample(doubtful, effort)
        return study.conclude()


def _may_vary(lab: Lab, subject: Subject, seen: CheckRun) -> bool:
    """Not set-up, a linter or code that does not load; nor a check that hung, which takes too long to repeat."""
    step = next((check for check in lab.recipe.checks if check.name == subject.check), None)
    result, case = seen.result(subject.check), case_of(subject, seen)
    if step is None or result is None or result.timed_out:
        return False
    if subject.test:
        return not (case and case.group and _DOES_NOT_LOAD.search(case.message))
    return not (only_analyses(step) or _DOES_NOT_LOAD.search(result.output))


class Reruns:
    def __init__(
        self, rig: Rig, subjects: Sequence[Subject], seen: CheckRun, passed: Collection[str] = ()
    ) -> None:
        self._rig, self._subjects, self._seen = rig, subjects, seen
        self._alone, self._suite = Place(rig.alone), Place(rig.as_ci_does)
        self._suite.note(seen, subjects)
        for subject in subjects:
            self._alone.tallies[subject].passes += (subject.test or subject.check) in passed

    def sample(self, subjects: Sequence[Subject], effort: Effort) -> None:
        alone = self._alone.tallies
        self._alone.sample(subjects, effort, until=lambda tally: tally.mixed)
        passing = [subject for subject in subjects if alone[subject].passes]
        self._alone.sample(passing, FOR_A_RATE)
        varying = [subject for subject in passing if alone[subject].mixed]
        self._suite.sample(varying, FOR_ONE_PASS, until=lambda tally: tally.passes)
        undecided = [subject for subject in passing if subject not in varying]
        self._suite.sample(undecided, THOROUGHLY_IN_THE_SUITE if effort is THOROUGHLY else IN_THE_SUITE)

    def conclude(self) -> FlakeStudy:
        """What never passes as CI runs it keeps CI red for good, however it fares by itself."""
        alone, suite = self._alone.tallies, self._suite.tallies
        by_itself = [each for each in self._subjects if alone[each].mixed and self._may_pass_in_suite(each)]
        never_passed = [each for each in self._subjects if suite[each].failures and not suite[each].passes]
        steady = [each for each in never_passed if each not in by_itself]
        in_suite = [each for each in self._subjects if suite[each].mixed and not alone[each].mixed]
        spoiled = [each for each in steady if alone[each].passes and not alone[each].failures]
        return FlakeStudy(
            flaky=(*self._records(by_itself, self._alone), *self._records(in_suite, self._suite)),
            steady=as_targets(steady),
            only_in_suite=tuple(self._records(spoiled, self._suite)),
        )

    def _may_pass_in_suite(self, subject: Subject) -> bool:
        """It did; or the suite is too slow for enough runs to say that it fares worse there than by itself."""
        alone, suite = self._alone.tallies[subject], self._suite.tallies[subject]
        return bool(suite.passes) or (alone.failures / alone.runs) ** suite.runs > BY_CHANCE

    def _records(self, subjects: Sequence[Subject], place: Place) -> Iterator[FlakyTest]:
        for number, subject in enumerate(subjects):
            tally, seen = place.tallies[subject], self._seen.result(subject.check)
            assert seen
            search = CauseSearch(self._rig, subject, seen, tally, alone=place is self._alone)
            cause, command = search.explain() if number < MAX_EXPLAINED else search.unexplained()
            name = subject.test or subject.check
            yield FlakyTest(name=name, failures=tally.failures, runs=tally.runs, cause=cause, command=command)
