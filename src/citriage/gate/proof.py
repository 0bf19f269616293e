"""The proof: red before, green after, test by test, and not by luck."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial

from citriage.checks.hangs import run_watched
from citriage.checks.model import SETUP, CheckResult, CheckRun, Target
from citriage.checks.running import run_checks
from citriage.gate.comparison import Shortfall, Subject, compare, failures, owed, passed
from citriage.gate.edits import read_edits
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
from citriage.gate.side_effects import side_effects
from citriage.gate.wording import listed
from citriage.recipe.model import Step
from citriage.text import counted
from citriage.workspace.lab import Lab, Tree

FEEDBACK_CHARACTERS = 1500
TRIES_PAST_A_FLAKE = 3
NO_LUCK = "no luck"


def prove(
    lab: Lab,
    base: str,
    candidate: str,
    *,
    before: CheckRun | None = None,
    after: CheckRun | None = None,
    targets: Sequence[Target] | None = None,
    rewrites_code: bool = False,
) -> Verdict:
    """With no targets everything must be green; else those turn green, and nothing green is lost.

    A patch that `rewrites_code`, unlike a formatter's or a pin, also answers for new errors in what stays red.
    `after` is an earlier `run_all`, which counts if it was made on the candidate's very files.
    """
    before = before or run_all(lab, base)
    if not owed(before, targets):
        what = "every check is" if before.green else "the targets are"
        suggestion = "There is nothing to fix: a patch is proven only by a check that is red without it."
        return Verdict.refuse("red before", f"{what} green without the patch", suggestion)
    red = Verdict.accept("red before", f"without the patch, these fail: {listed(owed(before, targets))}")
    known = (
        after.but(commit=candidate) if after and lab.repository.same_files(after.commit, candidate) else None
    )
    return red.then(_Trial(lab, before, candidate, targets, rewrites_code).run(known))


def run_all(lab: Lab, commit: str) -> CheckRun:
    with lab.tree(commit) as tree:
        return run_watched(lab, tree, lab.recipe.checks)


def past_flakes(tree: Tree, checks: Sequence[Step], run: CheckRun, flaky: set[Subject]) -> CheckRun:
    """In `pytest && mypy`, a flaky test hides what comes next. So such a check gets more tries."""
    results = {result.name: result for result in run.results}
    for check in [*checks] * TRIES_PAST_A_FLAKE:
        if (result := results.get(check.name)) and not result.green and flaky.issuperset(failures(result)):
            tree.move_to(tree.commit)
            results[check.name] = run_checks(tree, [check]).results[0]
    return run.but(results=tuple(results.values()))


class _Trial:
    def __init__(
        self,
        lab: Lab,
        before: CheckRun,
        candidate: str,
        targets: Sequence[Target] | None,
        rewrites_code: bool,
    ) -> None:
        self.rewrites_code = rewrites_code
        self.lab, self.before, self.candidate, self.targets = lab, before, candidate, targets
        self.debts = owed(before, targets)
        self.repeater = Repeater(lab, before)
        self.flaky: set[Subject] = set()
        self._held = ExitStack()
        self._ran: tuple[Tree, CheckRun] | None = None

    def run(self, known: CheckRun | None) -> Verdict:
        repeats = [self._repeat_unpatched, self._repeat_patched]
        with self.lab.alongside(repeats) as (unpatched, patched), self._held:
            self._held.callback(self.repeater.stop.set)
            after = known or self._full_run()[1]
            shortfalls = self._shortfalls(after)
            if self._may_be_flakes(shortfalls):
                self._note_flakes(unpatched())
                self._try_suspects(shortfalls)
            if shortfalls and not self._unexcused(after):
                after = past_flakes(self._full_run()[0], self.lab.recipe.checks, after, self.flaky)
            verdict = self._green_after(after)
            if verdict.verdict == "pass":
                verdict = verdict.then(self._no_luck(after, patched()))
        flaky = tuple(sorted(subject.test or subject.check for subject in self.flaky))
        return verdict.but(after=after, warnings=tuple(self._warnings(after)), flaky=flaky)

    def _full_run(self) -> tuple[Tree, CheckRun]:
        """Made once. The tree keeps what the checks left behind."""
        if not self._ran:
            tree = self._held.enter_context(self.lab.tree(self.candidate))
            self._ran = tree, run_watched(self.lab, tree, self.lab.recipe.checks)
        return self._ran

    def _shortfalls(self, after: CheckRun) -> list[Shortfall]:
        shortfalls = compare(self.before, after, self.targets)
        if after.green or not self.rewrites_code:
            return shortfalls
        named = {shortfall.subject for shortfall in shortfalls}
        caused = side_effects(
            self.before, after, read_edits(self.lab.repository, self.before.commit, self.candidate)
        )
        return shortfalls + [each for each in caused if each.subject not in named]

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

    def _unexcused(self, after: CheckRun) -> list[Shortfall]:
        return [
            each for each in self._shortfalls(after) if not (each.is_failure and each.subject in self.flaky)
        ]

    def _green_after(self, after: CheckRun) -> Verdict:
        if shortfalls := self._unexcused(after):
            return Verdict.refuse("green after", listed(shortfalls), advice_on(shortfalls[0], after))
        reports = {result.name: result.tests for result in after.results if result.tests is not None}
        passes = {
            name: sum(case.outcome == "passed" for case in tests.values()) for name, tests in reports.items()
        }
        for check, _ in self._mended(after):
            if passes.get(check.name) == 0:
                detail = f"the check `{check.name}` exits with 0, but no test of it ran and passed"
                return Verdict.refuse("green after", detail, f"Let the tests run: {detail}.")
        compared = f"{counted(sum(passes.values()), 'test')} passed, and none that ran before is lost"
        return Verdict.accept("green after", compared if reports else "by exit status alone")

    def _mended(self, after: CheckRun) -> Iterator[tuple[Step, CheckResult]]:
        """The green checks on which the proof rests."""
        owing = {subject.check for subject in self.debts}
        for check in self.lab.recipe.checks:
            if owing & {check.name, SETUP} and (result := after.result(check.name)) and result.green:
                yield check, result

    def _no_luck(self, after: CheckRun, patched: Samples) -> Verdict:
        if self.flaky.issuperset(self.debts):
            detail = f"{listed(self.debts)} both passed and failed without the patch, which proves no fix"
            return Verdict.refuse(NO_LUCK, detail, f"The failure is flaky: {detail}.")
        green = {each for each in patched if (result := after.result(each.check)) and passed(each, result)}
        samples = {subject: patched[subject] for subject in green - self.flaky}
        # Alone in a new tree, a test may lack what earlier tests or checks leave behind.
        needy = {subject: True for subject, outcomes in samples.items() if True not in outcomes[1:]}
        if needy:
            in_full = self.repeater.in_full(self._full_run()[0], needy, ON_PATCHED)
            samples |= {subject: [True, *outcomes] for subject, outcomes in in_full.items()}
        if unsteady := sorted(str(subject) for subject, outcomes in samples.items() if not all(outcomes)):
            detail = f"{listed(unsteady)} passed once with the patch, then failed"
            return Verdict.refuse(NO_LUCK, detail, f"Make it pass every time: {detail}.")
        if not samples:
            return Verdict.accept(NO_LUCK, "no test to repeat")
        return Verdict.accept(NO_LUCK, f"what failed passed {min(map(len, samples.values()))} times in a row")

    def _warnings(self, after: CheckRun) -> Iterable[str]:
        if self.flaky:
            yield f"Flaky without the patch, so not counted: {listed(sorted(map(str, self.flaky)))}."
        for check, result in self._mended(after):
            if result.tests is None and not only_analyses(check):
                yield f"The proof is weaker: `{check.name}` gave no test report, only an exit status."
            skipped = (name for name, case in (result.tests or {}).items() if case.outcome == "skipped")
            earlier = (self.before.result(check.name) or result.but(tests=None)).tests or {}
            if unknown := [name for name in skipped if name not in earlier]:
                yield f"Skipped, with no earlier run to compare with: {listed(unknown)}."


def advice_on(shortfall: Shortfall, after: CheckRun) -> str:
    if not shortfall.is_failure:
        return (
            f"{shortfall}. Every test that ran before must still run: undo what hides it, and mend the code."
        )
    result = after.result(shortfall.subject.check)
    case = result and (result.tests or {}).get(shortfall.subject.test or "")
    error = (case and case.message) or (result and result.output) or ""
    late = " (it ran out of time)" if result and result.timed_out else ""
    return f"With the patch, {shortfall}{late}:\n{error.strip()[-FEEDBACK_CHARACTERS:]}"
