"""Proposes the narrowest revert that mends a failure, or says why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

from citriage.checks.model import CheckRun, Target
from citriage.experiments import lineage
from citriage.experiments.probing import Prober, as_targets, case_of, verdict_on
from citriage.experiments.sampling import Effort, Place
from citriage.frozen import Frozen
from citriage.gate.comparison import Subject, compare, failures
from citriage.gate.edits import read_edits
from citriage.gate.inspection import find_changed_tests
from citriage.gate.judge import judge_change
from citriage.gate.paths import is_lock, is_manifest, is_test
from citriage.gate.policy import Policy
from citriage.gate.proof import run_all
from citriage.gate.side_effects import side_effects
from citriage.gate.wording import listed
from citriage.repairs.hunks import Hunk
from citriage.repairs.model import Proposal
from citriage.repairs.narrowing import Narrower
from citriage.workspace.lab import Lab
from citriage.workspace.repository import Repository

MAX_HUNK_CHARACTERS = 6000
FOR_A_BYSTANDER = Effort(least=1, most=6, seconds=6)
MAX_WIDENINGS = 3
"""How often a revert is searched for again, to spare something that it broke."""


class Narrowed(Frozen):
    hunks: str
    """The guilty part of the culprit's change, as a diff; all of it where none could be singled out."""
    proposal: Proposal | None
    reason: str
    """What was found; with no proposal, why there is none."""
    culprits: tuple[str, ...] = ()
    """The commits that the guilty hunks come from."""
    test_looks_outdated: bool = False
    """The culprit changed behaviour on purpose, and updated other tests to match. A person must choose."""
    after: CheckRun | None = None
    """All the checks with the proposal made, in a new tree: for the gate, and to compare another fix with."""


def narrow_revert(
    lab: Lab,
    policy: Policy,
    commit: str,
    targets: Sequence[Target],
    culprit: str,
    *,
    before: CheckRun,
    fail_alone: bool = False,
) -> Narrowed:
    """`before` is a run of all the checks on `commit`. Where the targets are known to `fail_alone`, a run is saved."""
    with lab.tree(commit) as tree:
        prober = Prober(lab, tree, before)
        to_run = targets if fail_alone else prober.enough_to_show(commit, targets)
        narrower = Narrower(lab.repository, prober, policy, before, targets, to_run)
        needed = narrower.mend(culprit)
        if needed is None:
            return _nothing_mends(lab.repository, culprit)
        return _Revert(lab, policy, prober, narrower, before, targets).settle(needed)


@dataclass(frozen=True)
class _Revert:
    lab: Lab
    policy: Policy
    prober: Prober
    narrower: Narrower
    before: CheckRun
    targets: Sequence[Target]

    @property
    def repository(self) -> Repository:
        return self.lab.repository

    def settle(self, needed: list[Hunk]) -> Narrowed:
        guards: list[Subject] = []
        for _ in range(MAX_WIDENINGS):
            verdict = judge_change(
                self.repository, self.policy, self.before.commit, self._commit(needed), "bug"
            )
            if verdict.verdict != "pass":
                refusal = next(check.detail for check in verdict.checks if not check.passed)
                return self._answer(needed, f"Reversing {self._what(needed)} would mend it, but {refusal}.")
            after = run_all(self.lab, self._commit(needed))
            if not (broken := self._without_luck(self._broken_by(after), after)):
                return self._propose(needed).but(after=after)
            guards += broken
            if not (wider := self.narrower.fewest(guards)):
                break
            needed = wider
        return self._at_odds(needed, guards)

    def _commit(self, needed: Sequence[Hunk]) -> str:
        return self.narrower.reversed_on(self.before.commit, needed)

    def _broken_by(self, after: CheckRun) -> list[Subject]:
        caused = side_effects(
            self.before, after, read_edits(self.repository, self.before.commit, after.commit)
        )
        lost = dict.fromkeys(each.subject for each in [*compare(self.before, after, self.targets), *caused])
        # A test that could not run before, and came with the culprit, needs what the revert takes away.
        uncovered = [
            each for result in after.red for each in failures(result) if verdict_on(each, self.before) is None
        ]
        return [*lost, *(each for each in uncovered if self._came_with_culprit(each, after))]

    def _without_luck(self, broken: Sequence[Subject], after: CheckRun) -> list[Subject]:
        """A test that passes on the same commit is not broken by the revert; the gate then weighs it."""
        again = Place(lambda tests: self.prober.run_afresh(repeat(after.commit), as_targets(tests)))
        failed = [each for each in broken if each.test and verdict_on(each, after) is False]
        again.sample(failed, FOR_A_BYSTANDER, until=lambda tally: tally.passes)
        return [each for each in broken if not again.tallies[each].passes]

    def _came_with_culprit(self, subject: Subject, run: CheckRun) -> bool:
        case = case_of(subject, run)
        changed = {
            path for each in self.narrower.hunks for path in lineage.paths_changed_by(self.repository, each)
        }
        return case is not None and case.file in changed

    def _at_odds(self, needed: Sequence[Hunk], broken: Sequence[Subject]) -> Narrowed:
        conflict = f"Reversing {self._what(needed)} would mend it, but would break {listed(broken)}"
        if any(self._updated_a_test(culprit, broken) for culprit in self._shares(needed)):
            reason = (
                f"{conflict}, changed with it. The change looks deliberate, and the failing test outdated."
            )
            return self._answer(needed, reason).but(test_looks_outdated=True)
        return self._answer(needed, f"{conflict}.")

    def _updated_a_test(self, culprit: str, broken: Sequence[Subject]) -> bool:
        """Whether it made an old test expect something else. A new test only shows a new feature."""
        tests = [subject for subject in broken if subject.test]
        parent = lineage.parents_of(self.repository, culprit)[0]
        as_they_were = self.prober.run(parent, as_targets(tests))
        as_updated = self.prober.run(lineage.carry_tests(self.repository, culprit, parent), as_targets(tests))
        inline = {
            each.file
            for each in find_changed_tests(self.repository, parent, culprit)
            if not is_test(each.file)
        }
        old = [(test, case_of(test, as_they_were)) for test in tests if verdict_on(test, as_they_were)]
        return any(
            verdict_on(test, as_updated) is False or (case and case.file in inline) for test, case in old
        )

    def _propose(self, needed: Sequence[Hunk]) -> Narrowed:
        patch = self.repository.diff(self.before.commit, self._commit(needed))
        first = lineage.subject_of(self.repository, needed[0].commit)
        paths = [change.path for change in self.repository.changes(self.before.commit, self._commit(needed))]
        explanation = (
            f"This is a revert, not a forward fix: it takes away {self._what(needed)}, in {listed(paths)}. "
            "Whatever those lines were meant to bring is gone until someone redoes it."
        )
        proposal = Proposal(
            kind="bug",
            method="revert",
            patch=patch,
            title=f'Revert the breaking part of "{first}"',
            explanation=explanation,
        )
        return self._answer(needed, f"Reversing {self._what(needed)} mends it.", proposal)

    def _answer(self, needed: Sequence[Hunk], reason: str, proposal: Proposal | None = None) -> Narrowed:
        hunks = self.repository.diff(self._commit(needed), self.before.commit)[:MAX_HUNK_CHARACTERS]
        return Narrowed(hunks=hunks, proposal=proposal, reason=reason, culprits=tuple(self._shares(needed)))

    def _shares(self, needed: Sequence[Hunk]) -> dict[str, int]:
        counts = {culprit: sum(hunk.commit == culprit for hunk in needed) for culprit in self.narrower.hunks}
        return {culprit: count for culprit, count in counts.items() if count}

    def _what(self, needed: Sequence[Hunk]) -> str:
        def part(culprit: str, count: int) -> str:
            total = sum(not hunk.moved_to for hunk in self.narrower.hunks[culprit])
            share = f"{count} of the {total} source hunks" if count < total else "the source changes"
            return f"{share} of {lineage.describe(self.repository, culprit)}"

        return " and ".join(part(*share) for share in self._shares(needed).items())


def _nothing_mends(repository: Repository, culprit: str) -> Narrowed:
    named, paths = lineage.describe(repository, culprit), lineage.paths_changed_by(repository, culprit)
    tests = [path for path in paths if is_test(path)]
    manifests = [path for path in paths if is_manifest(path) or is_lock(path)]
    reason = f"No reversal of the source changes of {named} mends it."
    if manifests:
        reason += f" It also changed {listed(manifests)}, which a bug fix may not touch."
    elif tests:
        reason += f" It changed {listed(tests)}: the test may be wrong, or ahead of the code."
    shown = [path for path in paths if not is_lock(path)]
    hunks = repository.diff(f"{culprit}^", culprit, shown)[:MAX_HUNK_CHARACTERS] if shown else ""
    return Narrowed(hunks=hunks, proposal=None, reason=reason, culprits=(culprit,))
