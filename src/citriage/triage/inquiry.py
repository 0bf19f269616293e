"""The experiments on one cause. Each is run when first asked for, and stored as a step."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from citriage.checks.hangs import seconds_for_tests
from citriage.checks.model import SETUP, Target
from citriage.experiments.dependencies.model import DependencyStudy
from citriage.experiments.flakes import A_SECOND_LOOK, SCREENING, THOROUGHLY, FlakeStudy, study_flake
from citriage.experiments.history import HistoryStudy, study_history
from citriage.experiments.variables import MissingVariable, find_missing_variable
from citriage.experiments.versions import study_dependencies
from citriage.frozen import digest
from citriage.progress import say
from citriage.repairs.formatting import propose_formatting
from citriage.repairs.model import Proposal
from citriage.repairs.reverting import Narrowed, narrow_revert
from citriage.triage.case import Stage
from citriage.triage.cause import Cause
from citriage.triage.matching import is_same_failure, targets_named_by

T = TypeVar("T")

_NO_HOST = re.compile(r"resolv|unreach", re.IGNORECASE)


class Inquiry:
    __slots__ = ("_second_look", "case", "cause", "key", "name", "stage")

    def __init__(self, stage: Stage, cause: Cause) -> None:
        self.stage, self.case, self.cause = stage, stage.case, cause
        self.name = next(iter([*cause.failed_tests, *(target.check for target in cause.targets)]), "CI's log")
        self.key = digest(stage.commit, cause.fingerprint, cause.targets)
        self._second_look: FlakeStudy | None = None

    @property
    def reproduced(self) -> bool:
        return bool(self.cause.targets)

    @property
    def suspects_dependency(self) -> bool:
        return self.cause.category == "dependency" or any(
            target.check == SETUP for target in self.cause.targets
        )

    @property
    def lacks_the_network(self) -> bool:
        """A whole check wants a host, which no check reaches here on any commit."""
        whole = (
            self.case.lab.sandbox.isolated
            and self.reproduced
            and not any(each.tests or each.check == SETUP for each in self.cause.targets)
        )
        return whole and self.cause.category == "infra" and bool(_NO_HOST.search(self.cause.reasoning))

    @property
    def failed_in_ci(self) -> bool:
        return any(is_same_failure(logged, self.cause) for logged in self.case.intake.reported)

    @property
    def _hangs(self) -> bool:
        hung = {result.name for result in self.stage.checks.red if result.timed_out}
        return any(target.check in hung for target in self.cause.targets)

    def step(self, name: str, doing: str, kind: Any, compute: Callable[[], T]) -> T:
        """`kind` is the type of the result, which may be None."""

        def announced() -> tuple[T]:
            say(self.name, doing)
            return (compute(),)

        return self.case.journal.step(f"{self.key}/{name}", tuple[kind], announced)[0]  # type: ignore[no-any-return]

    def flakes(self) -> FlakeStudy:
        targets = self.cause.targets or targets_named_by(self.cause, self.stage.checks)

        def study() -> FlakeStudy:
            lab, checks = self.case.lab, self.stage.checks
            return study_flake(
                lab, self.stage.commit, targets, checks, SCREENING if self.reproduced else THOROUGHLY
            )

        return self._second_look or self.step("flakes", "running it again", FlakeStudy, study)

    def look_again(self, passed: Sequence[str] = ()) -> None:
        """For a failure that was taken for steady and then acted otherwise. May change what `flakes` says."""

        def study() -> FlakeStudy:
            lab, stage = self.case.lab, self.stage
            return study_flake(
                lab, stage.commit, self.cause.targets, stage.checks, A_SECOND_LOOK, passed=passed
            )

        found = self.step(f"second-look-{digest(passed)}", "running it many times", FlakeStudy, study)
        if found.flaky and not found.steady:
            self._second_look = found

    @property
    def targets(self) -> tuple[Target, ...]:
        """What a fix must turn green: the cause's failures, less those seen to be flaky."""
        flakes = self.flakes()
        return flakes.steady if flakes.flaky else self.cause.targets

    def variable(self) -> MissingVariable | None:
        def find() -> MissingVariable | None:
            lab, intake = self.case.lab, self.case.intake
            return find_missing_variable(
                lab.repository,
                self.stage.commit,
                lab.recipe,
                self.cause,
                intake.known_variables,
                failed_in_ci=self.failed_in_ci,
            )

        return self.step("variable", "looking for a missing variable", MissingVariable | None, find)

    def formatting(self) -> Proposal | None:
        checks = [target.check for target in self.cause.targets if not target.tests and target.check != SETUP]

        def propose() -> Proposal | None:
            return propose_formatting(self.case.lab, self.stage.commit, checks)

        return (
            self.step("formatting", "trying the repository's fixers", Proposal | None, propose)
            if checks and not self._hangs
            else None
        )

    def history(self) -> HistoryStudy:
        def study(siblings: Sequence[HistoryStudy]) -> HistoryStudy:
            lab, green = self.case.lab, self.case.intake.last_green
            return study_history(
                lab,
                self.stage.commit,
                self.targets,
                last_green=green,
                seen=self.stage.checks,
                siblings=siblings,
            )

        check = next((target.check for target in self.cause.targets), "")
        return self.step("history", "bisecting", HistoryStudy, lambda: self.stage.searches.run(check, study))

    def dependencies(self) -> DependencyStudy | None:
        green = self.case.intake.last_green or (
            None if self.suspects_dependency else self.history().last_green
        )

        def study() -> DependencyStudy | None:
            intake, cause = self.case.intake, self.cause.but(targets=self.targets)
            return study_dependencies(
                self.case.lab,
                self.stage.commit,
                cause,
                last_green=green,
                passing_log=intake.passing_log,
                keep=intake.keep,
                timeout=seconds_for_tests(self.stage.checks) if self._hangs else None,
            )

        return self.step("dependencies", "comparing versions", DependencyStudy | None, study)

    def narrowed(self) -> Narrowed | None:
        if not (culprit := self.history().culprit):
            return None

        def narrow() -> Narrowed:
            case, stage = self.case, self.stage
            alone = self.history().fails_alone and not self.flakes().only_in_suite
            return narrow_revert(
                case.lab,
                case.intake.policy,
                stage.commit,
                self.targets,
                culprit,
                before=stage.checks,
                fail_alone=alone,
            )

        return self.step("narrowed", f"narrowing {culprit[:10]} to hunks", Narrowed, narrow)
