"""The record of each triage, from which `status` and `STATE.md` are drawn."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from citriage.frozen import Frozen
from citriage.home import home
from citriage.logs.redact import redact
from citriage.state.folder import write_atomically
from citriage.state.index import Index
from citriage.state.journal import Journal
from citriage.state.store import Store
from citriage.text import markdown
from citriage.triage.memory import Memory
from citriage.triage.report import Report
from citriage.workspace.repository import Repository

COLUMNS = ("classification", "fix", "gate", "output")


class RunRecord(Frozen):
    run: str
    repository: str
    repository_key: str
    commit: str
    started: datetime
    paths: dict[str, dict[str, str]] = {}
    """For each cause, the latest word in each of `COLUMNS`."""
    report: Report | None = None

    @property
    def status(self) -> str:
        if self.report and self.report.is_waiting:
            return "awaiting_approval"
        return self.report.status if self.report else "unfinished"


class RunLog:
    def __init__(self, journal: Journal, repository: Repository, commit: str) -> None:
        self._store, self._key = journal.store, _key(journal.run)
        self._first = RunRecord(
            run=journal.run,
            repository=repository.name,
            repository_key=repository.key,
            commit=commit,
            started=datetime.now(UTC),
        )
        self._update(lambda record: record)
        Index(self._store, "runs").add(journal.run)

    def note(self, path: str, **columns: str) -> None:
        words = {column: redact(word) for column, word in columns.items()}
        self._update(lambda old: old.but(paths=old.paths | {path: old.paths.get(path, {}) | words}))

    def conclude(self, report: Report) -> None:
        outputs = {failure.name: {"output": failure.outcome} for failure in report.failures}

        def concluded(old: RunRecord) -> RunRecord:
            paths = old.paths | {path: old.paths.get(path, {}) | output for path, output in outputs.items()}
            return old.but(report=report, paths=paths)

        self._update(concluded)

    def _update(self, change: Callable[[RunRecord], RunRecord]) -> None:
        with self._store.lock(self._key):
            record = change(self._store.read(self._key, RunRecord) or self._first)
            self._store.write(self._key, record)
            write_atomically(home() / "STATE.md", _state_page(self._store, record).encode())


def recent_runs(store: Store) -> Iterator[RunRecord]:
    return filter(None, (store.read(_key(run), RunRecord) for run in Index(store, "runs").newest_first()))


def revise_report(store: Store, report: Report) -> None:
    """For what is learnt after a run has ended, such as that CI disproved its fix."""
    with store.lock(_key(report.run)):
        if (record := store.read(_key(report.run), RunRecord)) and record.report:
            store.write(_key(report.run), record.but(report=report))


def _key(run: str) -> str:
    return f"reports/{run}"


def _state_page(store: Store, record: RunRecord) -> str:
    report = record.report
    rows = [[path, *(words.get(column, "") for column in COLUMNS)] for path, words in record.paths.items()]
    table = [["cause", *COLUMNS], ["---"] * 5, *([markdown(cell) for cell in row] for row in rows)]
    lessons = Memory(store, record.repository_key).lessons().sentences()
    return "\n".join([
        "# citriage\n\nDrawn from the state store after each step; edits here are lost.\n\n## Last run\n",
        f"- Repository: {markdown(record.repository)} at {record.commit[:10]}",
        f"- Run: {record.run}, started {record.started:%F %R} UTC",
        f"- Status: {record.status}",
        *([f"- Branch: {report.branch or 'none'}", f"- Spend: ${report.spend_usd:.4f}"] if report else []),
        "",
        *(f"| {' | '.join(row)} |" for row in table if rows),
        "\n## Lessons\n",
        *(f"- {markdown(lesson)}" for lesson in lessons or ["None yet."]),
        "",
    ])  # fmt: skip
