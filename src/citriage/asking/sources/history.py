"""What citriage's own runs on this repository found, fixed and learnt."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from citriage.asking.index import Document, Index
from citriage.frozen import digest
from citriage.state.index import Index as Listing
from citriage.state.store import Store

if TYPE_CHECKING:
    from citriage.triage.report import Failure
    from citriage.triage.runs import RunRecord

LATEST_RUNS = 1_000
"""Older ones stay in the index, but are not read again."""


class HistorySource:
    shelves: Sequence[str] = ("history",)

    def __init__(self, store: Store, repository_key: str) -> None:
        self._store, self._key = store, repository_key

    def refresh(self, index: Index) -> int:
        if not any(Listing(self._store, "runs").newest_first()):
            return 0
        known = index.versions("history")
        documents = [Document(name, digest(text), "triage", text) for name, text in self._texts() if text]
        return index.update("history", [new for new in documents if known.get(new.name) != new.version])

    def _texts(self) -> Iterator[tuple[str, str]]:
        # These take longer to load than a search takes, so they wait until there is a run to read.
        from citriage.triage.memory import Memory
        from citriage.triage.runs import recent_runs

        for run in islice(recent_runs(self._store), LATEST_RUNS):
            if run.repository_key == self._key and run.report:
                yield (
                    f"triage {run.run}",
                    "\n\n".join(_account(run, failure) for failure in run.report.failures),
                )
        yield "triage lessons", "\n".join(Memory(self._store, self._key).lessons().sentences())


def _account(run: "RunRecord", failure: "Failure") -> str:
    fix = failure.fix
    lines = [
        f"# {failure.name} failed on {run.started:%F}, at commit {run.commit[:12]}",
        f"Class: {failure.category}. Outcome: {failure.outcome}. {failure.summary}",
        f"Culprit: {failure.culprit}" if failure.culprit else "",
        f"{'Fixed by' if failure.outcome == 'fixed' else 'Proposed'}: {fix.title}. {fix.explanation}"
        if fix
        else "",
        *(evidence.text for evidence in failure.evidence),
        *(f"Failed test: {test}" for test in failure.failed_tests if test != failure.name),
        *(f"Next step: {step}" for step in failure.next_steps),
    ]
    return "\n".join(filter(None, lines))
