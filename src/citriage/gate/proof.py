"""The proof: red before, green after, test by test, and not by luck."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from citriage.checks.model import SETUP, CheckRun, Target
from citriage.checks.running import run_checks
from citriage.gate.comparison import Shortfall, Subject, compare, owed, passed
from citriage.gate.model import Verdict
from citriage.gate.repeats import (
    FOR_A_SUSPECT,
    ON_PATCHED,
    ON_UNPATCHED,
    Repeater,
    Samples,
    is_flaky,
    only_analyses,
)
from citriage.gate.wording import listed
from citriage.workspace.lab import Lab, Tree

FEEDBACK_CHARACTERS = 1500


def prove(
    lab: Lab,
    base: str,
    candidate: str,
    *,
    before: CheckRun | None = None,
    targets: Sequence[Target] | None = None,
) -> Verdict:
    """With no targets everything must be green; else those turn green, and nothing green is lost."""
    before = before or run_all(lab, base)
    if not owed(before, targets):
        what = "every check is" if before.green else "the targets are"
        suggestion = "There is nothing to fix: a patch is proven only by a check that is red without it."
        return Verdict.refuse("red before", f"{what} green without the patch", suggestion)
    red = Verdict.accept("red before", f"without the patch, these fail: {listed(owed(before, targets))}")
    return red.then(_Trial(lab, before, candidate, targets).run())


def run_all(lab: Lab, commit: str) -> CheckRun:
    with lab.tree(commit) as tree:
        return run_checks(tree, lab.recipe.checks)


class _Trial:
    def __init__(self, lab: Lab, before: CheckRun, candidate: str, targets: Sequence[Target] | None) -> None:
        self.lab, self.before, self.candidate, self.targets = lab, before, candidate, targets
        self.debts = owed(before, targets)
        self.repeater = Repeater(lab.recipe, before)
        self.flaky: set[Subject] = set()

    def run(self) -> Verdict:
        with self._side_runs() as (unpatched, patched), self.lab.tree(self.candidate) as tree:
            after = run_checks(tree, self.lab.recipe.checks)
            shortfalls = compare(self.before, after, self.targets)
            if self._may_be_flakes(shortfalls):
                self._note_flakes(unpatched())
                self._try_suspects(shortfalls)
            verdict = self._green_after(
                [each for each in shortfalls if each.subject not in self.flaky], after
            )
            if verdict.verdict == "pass":
                verdict = verdict.then(self._no_luck(tree, after, patched()))
        return verdict.but(after=after, warnings=tuple(self._warnings(after)))

    @contextmanager
    def _side_runs(self) -> Iterator[list[Callable[[], Samples]]]:
        """Repeats start beside the full run, where sandboxes keep their ports apart; else when asked for."""
        jobs: list[Callable[[], Samples]] = [self._repeat_unpatched, self._repeat_patched]
        with ThreadPoolExecutor() as pool:
            try:
                yield [pool.submit(job).result for job in jobs] if self.lab.sandbox.isolated else jobs
            finally:
                self.repeater.stop.set()

    def _repeat_unpatched(self) -> Samples:
        hung = {result.name for result in self.before.results if result.timed_out}
        seen = {each: False for each in self.repeater.worth_repeating(self.debts) if each.check not in hung}
        return self._in_new_tree(self.before.commit, partial(self.repeater.sample, rounds=ON_UNPATCHED), seen)

    def _repeat_patched(self) -> Samples:
        seen = dict.fromkeys(self.repeater.worth_repeating(self.debts), True)
        return self._in_new_tree(self.candidate, partial(self.repeater.alone, rounds=ON_PATCHED), seen)

    def _in_new_tree(
        self, commit: str, sample: Callable[[Tree, dict[Subject, bool]], Samples], seen: dict[Subject, bool]
    ) -> Samples:
        if not seen:
            return {}
        with self.lab.tree(commit) as tree:
            samples = sample(tree, seen)
        return {subject: [seen[subject], *outcomes] for subject, outcomes in samples.items()}

    def _may_be_flakes(self, shortfalls: Sequence[Shortfall]) -> bool:
        """Whether the patch would pass if what falls short turned out to be flaky."""
        mended = set(self.debts) - {shortfall.subject for shortfall in shortfalls}
        return bool(mended) and all(shortfall.is_failure for shortfall in shortfalls)

    def _note_flakes(self, unpatched: Samples) -> None:
        self.flaky.update(subject for subject, outcomes in unpatched.items() if is_flaky(outcomes))

    def _try_suspects(self, shortfalls: Sequence[Shortfall]) -> None:
        suspects = self.repeater.worth_repeating(each.subject for each in shortfalls)
        outcomes = {each: self._outcome_before(each) for each in suspects if each not in self.flaky}
        seen = {subject: outcome for subject, outcome in outcomes.items() if outcome is not None}
        sample = partial(self.repeater.sample, rounds=FOR_A_SUSPECT)
        self._note_flakes(self._in_new_tree(self.before.commit, sample, seen))

    def _outcome_before(self, subject: Subject) -> bool | None:
        result = self.before.result(subject.check)
        return passed(subject, result) if result else None

    def _green_after(self, shortfalls: Sequence[Shortfall], after: CheckRun) -> Verdict:
        if shortfalls:
            return Verdict.refuse("green after", listed(shortfalls), _advice(shortfalls[0], after))
        if hollow := self._ran_no_test(after):
            detail = f"the check `{hollow}` exits with 0, but no test of it ran and passed"
            return Verdict.refuse("green after", detail, f"Let the tests run: {detail}.")
        count = sum(
            case.outcome == "passed" for each in after.results for case in (each.tests or {}).values()
        )
        proof = f"{count} tests passed, and none that ran before is lost" if count else "by exit status alone"
        return Verdict.accept("green after", f"what failed now passes: {proof}")

    def _ran_no_test(self, after: CheckRun) -> str | None:
        for result in after.results:
            reported = result.tests is not None and result.green and Subject(result.name) in self.debts
            if reported and all(case.outcome == "skipped" for case in (result.tests or {}).values()):
                return result.name
        return None

    def _no_luck(self, tree: Tree, after: CheckRun, patched: Samples) -> Verdict:
        if self.flaky.issuperset(self.debts):
            detail = f"{listed(self.debts)} both passed and failed without the patch, which proves no fix"
            return Verdict.refuse("no luck", detail, f"The failure is flaky: {detail}.")
        green = {each for each in patched if (result := after.result(each.check)) and passed(each, result)}
        samples = {subject: patched[subject] for subject in green - self.flaky}
        # Alone in a new tree, a test may lack what earlier tests or checks leave behind.
        needy = {subject: True for subject, outcomes in samples.items() if True not in outcomes[1:]}
        samples |= {
            key: [True, *more] for key, more in self.repeater.in_full(tree, needy, ON_PATCHED).items()
        }
        if unsteady := sorted(str(subject) for subject, outcomes in samples.items() if not all(outcomes)):
            detail = f"{listed(unsteady)} passed once with the patch, then failed"
            return Verdict.refuse(
                "no luck", detail, f"Mend the cause, so that it passes every time: {detail}."
            )
        times = min(map(len, samples.values()), default=0)
        return Verdict.accept(
            "no luck", f"what failed passed {times} times in a row" if times else "no test to repeat"
        )

    def _warnings(self, after: CheckRun) -> Iterable[str]:
        if self.flaky:
            yield f"Flaky without the patch, so left out of the proof: {listed(sorted(map(str, self.flaky)))}."
        mended = {subject.check for subject in self.debts}
        for check in self.lab.recipe.checks:
            result = after.result(check.name)
            concerned = check.name in mended or SETUP in mended
            if concerned and result and result.green and result.tests is None and not only_analyses(check):
                yield f"The proof is weaker: `{check.name}` gave no test report, so only its exit status counts."


def _advice(shortfall: Shortfall, after: CheckRun) -> str:
    if not shortfall.is_failure:
        return (
            f"{shortfall}. Every test that ran before must still run: undo what hides it, and mend the code."
        )
    result = after.result(shortfall.subject.check)
    case = result and (result.tests or {}).get(shortfall.subject.test or "")
    error = (case and case.message) or (result and result.output) or ""
    late = " (it ran out of time)" if result and result.timed_out else ""
    return f"With the patch, {shortfall}{late}:\n{error.strip()[-FEEDBACK_CHARACTERS:]}"
