"""Searches for the fewest hunks whose reversal mends the targets and breaks nothing else."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from citriage.checks.model import CheckRun, Target
from citriage.experiments import lineage
from citriage.experiments.probing import Prober, Symptom, as_subjects, as_targets, error_of, verdict_on
from citriage.experiments.searching import shrink
from citriage.experiments.suspicion import Clues
from citriage.experiments.tracing import Tracer
from citriage.gate.comparison import Subject
from citriage.gate.inspection import find_changed_tests
from citriage.gate.policy import Policy
from citriage.repairs.hunks import Cut, Hunk, hunks_of, reverse, with_copies
from citriage.repairs.splicing import by_line, by_paragraph
from citriage.workspace.repository import Repository

MAX_CULPRITS = 3
MAX_HUNKS = 200
"""Of one commit; the most suspicious are kept."""
MAX_GUESSES = 16
"""Single hunks and pairs to try where no larger reversal works."""


class Narrower:
    def __init__(
        self,
        repository: Repository,
        prober: Prober,
        policy: Policy,
        before: CheckRun,
        targets: Sequence[Target],
        to_run: Sequence[Target],
    ) -> None:
        """`to_run` is enough to show the targets fail."""
        self._repository, self._prober, self._policy = repository, prober, policy
        self._before, self._commit = before, before.commit
        self._debts, self._to_run = as_subjects(targets), as_subjects(to_run)
        errors = "\n".join(error_of(subject, before) for subject in self._debts)
        self._clues = Clues(errors, [subject.test or "" for subject in self._debts])
        self._useless: set[str] = {before.commit}
        self.hunks: dict[str, list[Hunk]] = {}
        """Of each culprit, in the order found."""

    def mend(self, culprit: str) -> list[Hunk] | None:
        """Where reversing one culprit is not enough, looks for another behind it."""
        suspect: str | None = culprit
        while suspect and suspect not in self.hunks and lineage.parents_of(self._repository, suspect):
            self.hunks[suspect] = self._source_hunks(suspect, by_paragraph)
            if needed := self.fewest():
                return needed
            suspect = self._next_culprit() if len(self.hunks) < MAX_CULPRITS else None
        return None

    def fewest(self, guards: Sequence[Subject] = ()) -> list[Hunk] | None:
        """`guards` are green now, and must stay so. Where good and bad share a hunk, it is cut into lines."""
        if needed := self._search(guards):
            return needed
        coarse, self.hunks = self.hunks, {each: self._source_hunks(each, by_line) for each in self.hunks}
        if self.hunks != coarse and (needed := self._search(guards)):
            return needed
        self.hunks = coarse
        return None

    def _search(self, guards: Sequence[Subject]) -> list[Hunk] | None:
        enough = next((hunks for hunks in self._guesses() if self._suffices(hunks, guards)), None)
        return enough and shrink(enough, lambda hunks: self._suffices(hunks, guards))

    def reversed_on(self, commit: str, hunks: Sequence[Hunk]) -> str:
        depth = {culprit: lineage.depth_of(self._repository, culprit) for culprit in self.hunks}
        return reverse(self._repository, sorted(hunks, key=lambda hunk: -depth[hunk.commit]), commit)

    def _source_hunks(self, culprit: str, cut: Cut) -> list[Hunk]:
        """Tests also live inside source files, as Rust's and doctests do."""
        hunks = sorted(hunks_of(self._repository, culprit, cut), key=self._rank)[:MAX_HUNKS]

        def files_with_changed_tests(some: list[Hunk]) -> set[str]:
            undone = reverse(self._repository, some, culprit)
            return {finding.file for finding in find_changed_tests(self._repository, culprit, undone)}

        mixed = files_with_changed_tests(hunks)
        source = [hunk for hunk in hunks if hunk.path not in mixed or not files_with_changed_tests([hunk])]
        return with_copies(self._repository, source, culprit, self._commit)

    def _rank(self, hunk: Hunk) -> tuple[bool, bool, bool, float]:
        """In scope first; a formatter's work last; changed lines before added ones, which old tests seldom reach."""
        path = hunk.moved_to or hunk.path
        refused = self._policy.refusal(path, "bug") is not None
        return refused, hunk.is_cosmetic, hunk.only_adds, -self._clues.lead(path).value

    def _all(self) -> list[Hunk]:
        return sorted((hunk for hunks in self.hunks.values() for hunk in hunks), key=self._rank)

    def _sweeping(self) -> list[list[Hunk]]:
        """Reversing everything may remove what the tests import, so additions are spared first."""
        changes = [hunk for hunk in self._all() if not hunk.only_adds]
        return [hunks for hunks in (changes, self._all()) if hunks]

    def _guesses(self) -> Iterator[list[Hunk]]:
        hunks = self._all()
        yield hunks[:1]
        yield from self._sweeping()
        few = [*combinations(hunks[:MAX_GUESSES], 1), *combinations(hunks[:MAX_GUESSES], 2)]
        yield from map(list, few[:MAX_GUESSES])

    def _suffices(self, hunks: Sequence[Hunk], guards: Sequence[Subject]) -> bool:
        candidate = self.reversed_on(self._commit, hunks)
        if candidate in self._useless:
            return False
        run = self._prober.run(candidate, as_targets([*self._to_run, *guards]))
        if self._unmended(run):
            self._useless.add(candidate)
            return False
        return all(verdict_on(guard, run) for guard in guards)

    def _unmended(self, run: CheckRun) -> list[Subject]:
        return [subject for subject in self._debts if not self._is_mended(subject, run)]

    def _is_mended(self, subject: Subject, run: CheckRun) -> bool:
        """Tests that fail once the code builds again are another cause."""
        now_builds = subject.test is None and _runs_tests(subject, run) > _runs_tests(subject, self._before)
        return now_builds or verdict_on(subject, run) is True

    def _next_culprit(self) -> str | None:
        """Traces what still fails, through a history from which the known culprits' changes are taken out."""
        hunks = next(iter(self._sweeping()), None)
        if hunks is None:
            return None

        def dress(commit: str) -> str:
            within = {each for each in self.hunks if lineage.contains(self._repository, commit, each)}
            return self.reversed_on(commit, [hunk for hunk in hunks if hunk.commit in within])

        left = self._unmended(self._prober.run(dress(self._commit), as_targets(self._to_run)))
        symptom = Symptom.reproduce(self._prober, left[0], dress(self._commit)) if left else None
        return Tracer(self._repository, symptom, dress).trace(self._commit, None).culprit if symptom else None


def _runs_tests(subject: Subject, run: CheckRun) -> bool:
    result = run.result(subject.check)
    return result is not None and any(case.outcome == "passed" for case in (result.tests or {}).values())
