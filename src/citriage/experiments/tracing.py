"""Follows one failure back through history to the commit that brought it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from citriage.experiments import lineage
from citriage.experiments.probing import Sighting, Symptom
from citriage.experiments.searching import Boundary, Mark, find_boundary
from citriage.experiments.suspicion import Clues
from citriage.gate.paths import is_test
from citriage.workspace.repository import Repository

Marks = Mapping[Sighting, Mark]

AS_IT_WAS: Marks = {"green": "good", "absent": "good", "same": "bad", "similar": "skip", "other": "skip"}
# On a commit that never existed, values may differ, and a missing test only means that carrying it failed.
WHEN_CARRIED: Marks = {"green": "good", "absent": "skip", "same": "bad", "similar": "bad", "other": "skip"}


@dataclass(frozen=True)
class Trace:
    culprit: str | None
    green: str | None = None
    """Where the failing test was last seen to pass."""
    test_added_by: str | None = None
    """The commit whose new or changed test the code before it fails too."""
    untestable: tuple[str, ...] = ()
    """Commits just before the culprit that fail for another reason, and might hide the real one."""


@dataclass(frozen=True)
class Tracer:
    repository: Repository
    symptom: Symptom
    dress: Callable[[str], str] = str
    """Turns a commit of the history into the one to run."""
    carried: bool = False

    def trace(self, tip: str, floor: str | None) -> Trace:
        """`floor` is a commit thought to be green."""
        found = self._search(tip, floor)
        parents = lineage.parents_of(self.repository, found.bad)
        if not parents or (found.good is None and not found.skipped):
            return Trace(None)
        if self.sighting(parents[0]) not in ("green", "absent") and not self._brings_the_test(found.bad):
            return self._behind_other_failures(found)
        if self._test_is_sound(found.bad, parents[0]):
            return Trace(found.bad, parents[0])
        earlier = self._carrying(found.bad, parents[0], None)
        return replace(earlier or Trace(found.bad), test_added_by=found.bad)

    def sighting(self, commit: str) -> Sighting:
        return self.symptom.on(self.dress(commit))

    def _mark(self, commit: str) -> Mark:
        return (WHEN_CARRIED if self.carried else AS_IT_WAS)[self.sighting(commit)]

    def _search(self, tip: str, floor: str | None) -> Boundary[str]:
        floor = floor if floor and self._mark(floor) == "good" else None
        line = lineage.line_to(self.repository, tip, floor)
        suspicion = Clues(self.symptom.text, [self.symptom.subject.test or ""]).suspicion(line)
        commits = [commit.id for commit in line]
        found = find_boundary(commits, self._mark, first_is_good=floor is not None, suspicion=suspicion)
        return self._into_merged_branch(found) if found.good else found

    def _into_merged_branch(self, found: Boundary[str]) -> Boundary[str]:
        """A merge is the culprit only if no parent of it fails."""
        parents = lineage.parents_of(self.repository, found.bad)
        red = next((parent for parent in parents if self._mark(parent) == "bad"), None)
        if red is None or found.good is None:
            return found
        fork = lineage.fork_point(self.repository, red, found.good)
        if fork and self._mark(fork) == "bad":
            return found  # mended since the branch began, and brought back by the merge
        inside = self._search(red, fork)
        return inside if inside.good else found

    def _brings_the_test(self, commit: str) -> bool:
        paths = lineage.paths_changed_by(self.repository, commit)
        return self.symptom.subject.test is not None and (
            self.symptom.test_file in paths or all(map(is_test, paths))
        )

    def _test_is_sound(self, commit: str, parent: str) -> bool:
        """Whether the code before `commit` passes the test as `commit` has it."""
        if self.sighting(parent) == "green" and not self._brings_the_test(commit):
            return True
        return self.sighting(lineage.carry_tests(self.repository, commit, parent)) == "green"

    def _behind_other_failures(self, found: Boundary[str]) -> Trace:
        """The first commit to show our failure may only have mended what hid it."""
        parent = lineage.parents_of(self.repository, found.bad)[0]
        if found.good is None:
            return self._carrying(found.bad, parent, None) or Trace(None)
        green = found.good if self.sighting(found.good) == "green" else None
        if self._with(found.bad)._mark(found.good) == "bad":
            return Trace(found.bad, green)
        return self._carrying(found.bad, parent, found.good) or Trace(found.bad, green, None, found.skipped)

    def _carrying(self, change: str, tip: str, floor: str | None) -> Trace | None:
        """Searches before `change`, with that change made on every commit tried."""
        found = self._with(change)._search(tip, floor)
        return Trace(found.bad, found.good, untestable=found.skipped) if found.good else None

    def _with(self, change: str) -> "Tracer":
        def dress(commit: str) -> str:
            return self.dress(lineage.carry(self.repository, change, commit))

        return replace(self, dress=dress, carried=True)
