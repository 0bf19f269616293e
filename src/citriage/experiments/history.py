"""Finds the last green commit, and the one after it that broke the failing tests."""

from collections.abc import Callable, Sequence
from threading import Lock

from citriage.checks.model import SETUP, CheckRun, Target
from citriage.experiments import lineage
from citriage.experiments.probing import Prober, Symptom, as_subjects, as_targets, case_of
from citriage.experiments.tracing import Trace, Tracer
from citriage.frozen import Frozen
from citriage.gate.comparison import Subject
from citriage.gate.paths import is_lock, is_manifest
from citriage.workspace.lab import Lab
from citriage.workspace.repository import Repository

LONG_HISTORY = 10


class HistoryStudy(Frozen):
    summary: str
    last_green: str | None = None
    """Where the failing test was last seen to pass here. With none, the cause may lie outside the code."""
    culprit: str | None = None
    subject: str | None = None
    """Of the culprit."""
    red_at_green: bool = False
    """The commit given as green fails here in the same way, so the cause is outside the code."""
    manifests_changed: bool = False
    """The culprit changed a manifest or a lock file."""
    test_is_new: bool = False
    """The test was added or changed after the code that fails it was written."""
    probes: int = 0
    may_be_noise: bool = False
    """No commit was seen to pass it steadily, as happens with a test that seldom passes anywhere."""
    never_sets_up: bool = False
    fails_alone: bool = False
    """The failure showed in a run of that one test."""


class Searches:
    """Lets causes share a bisection: of each check one goes first, and the others start from what was found."""

    def __init__(self) -> None:
        self._first: dict[str, Lock] = {}
        self._searched: set[str] = set()
        self._found: list[HistoryStudy] = []

    def run(self, check: str, search: Callable[[Sequence[HistoryStudy]], HistoryStudy]) -> HistoryStudy:
        with self._first.setdefault(check, Lock()):
            if check not in self._searched:
                self._searched.add(check)
                return self._after_the_others(search)
        return self._after_the_others(search)

    def _after_the_others(self, search: Callable[[Sequence[HistoryStudy]], HistoryStudy]) -> HistoryStudy:
        self._found.append(study := search(tuple(self._found)))
        return study


def study_history(
    lab: Lab,
    commit: str,
    targets: Sequence[Target],
    *,
    last_green: str | None,
    seen: CheckRun,
    siblings: Sequence[HistoryStudy] = (),
) -> HistoryStudy:
    """Follows the quickest failure of the targets, which `seen` shows on `commit`.

    `siblings` are the studies of other failures of that run, whose culprits are tried first.
    """
    subject = _quickest(as_subjects(targets), seen)
    with lab.tree(commit) as tree:
        prober = Prober(lab, tree, seen)
        symptom = Symptom(prober, subject, seen, as_targets([subject]))
        study = _as_a_sibling(lab.repository, symptom, siblings) or _study(
            lab.repository, symptom, commit, last_green
        )
        # Perhaps the test fails only among the others, or only by chance.
        if not symptom.recurred and symptom.on(commit) != "same":
            again = Symptom.reproduce(prober, subject, commit)
            gone = HistoryStudy(
                summary=f"{subject} did not fail again, so there is nothing to bisect.", may_be_noise=True
            )
            study = _study(lab.repository, again, commit, last_green) if again else gone
        return study.but(probes=prober.probes, fails_alone=symptom.recurred)


def _quickest(subjects: Sequence[Subject], seen: CheckRun) -> Subject:
    """Among equals the first, which tends to be the oldest test."""

    def cost(subject: Subject) -> tuple[bool, float]:
        timed = case_of(subject, seen) or seen.result(subject.check)
        return subject.test is None, round(timed.seconds if timed else 0, 1)

    return min(subjects, key=cost)


def _as_a_sibling(
    repository: Repository, symptom: Symptom, siblings: Sequence[HistoryStudy]
) -> HistoryStudy | None:
    boundaries = ((each.last_green, each.culprit) for each in siblings if not each.may_be_noise)
    for green, culprit in dict.fromkeys(boundaries):
        if green and culprit and symptom.on(culprit) == "same" and symptom.on(green) == "green":
            trace = Tracer(repository, symptom).trace(culprit, green)
            return _blaming(repository, symptom.subject, trace, culprit) if trace.culprit == culprit else None
    return None


def _study(repository: Repository, symptom: Symptom, commit: str, last_green: str | None) -> HistoryStudy:
    if last_green and symptom.on(last_green) in ("same", "similar"):
        summary = f"It fails at the last green commit, {last_green[:10]}, too: the cause is outside the code."
        return HistoryStudy(summary=summary, last_green=last_green, red_at_green=True, may_be_noise=True)
    trace = Tracer(repository, symptom).trace(commit, last_green)
    if trace.culprit is None and _never_sets_up(repository, symptom, commit):
        summary = "Set-up fails on every commit tried, however old: the cause is outside the code."
        return HistoryStudy(summary=summary, never_sets_up=True)
    if trace.culprit is None:
        return HistoryStudy(summary=_nothing_green(repository), may_be_noise=True)
    study = _blaming(repository, symptom.subject, trace, trace.culprit)
    return study.but(may_be_noise=symptom.subject.test is not None and not symptom.passes_steadily())


def _blaming(repository: Repository, subject: Subject, trace: Trace, culprit: str) -> HistoryStudy:
    paths = lineage.paths_changed_by(repository, culprit)
    return HistoryStudy(
        summary=_account(repository, subject, trace, culprit),
        last_green=trace.green,
        culprit=culprit,
        subject=lineage.subject_of(repository, culprit),
        manifests_changed=any(is_manifest(path) or is_lock(path) for path in paths),
        test_is_new=trace.test_added_by is not None,
    )


def _never_sets_up(repository: Repository, symptom: Symptom, commit: str) -> bool:
    """In a short history, it may simply have been broken from the start."""
    return symptom.subject.check == SETUP and lineage.depth_of(repository, commit) >= LONG_HISTORY


def _nothing_green(repository: Repository) -> str:
    if lineage.is_shallow(repository):
        return "No commit of this shallow clone is green; `git fetch --unshallow` would let the search go on."
    return f"No green commit was found, looking up to {lineage.HORIZON} commits back."


def _account(repository: Repository, subject: Subject, trace: Trace, culprit: str) -> str:
    named = lineage.describe(repository, culprit)
    if trace.test_added_by == culprit:
        return f"{subject} has failed ever since {named} added or changed it."
    sentences = [f"{named} broke {subject}."]
    if len(lineage.parents_of(repository, culprit)) > 1:
        sentences.append("It is a merge, and neither side fails so by itself.")
    if trace.test_added_by:
        sentences.append(f"The test came later, with {lineage.describe(repository, trace.test_added_by)}.")
    if trace.untestable:
        first, count = trace.untestable[0][:10], len(trace.untestable)
        sentences.append(
            f"The {count} before it, from {first}, fail for another reason and may share the blame."
        )
    return " ".join(sentences)
