"""Shows a run's progress on standard error, and asks for approvals in a terminal."""

import getpass
import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.prompt import Prompt
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from citriage import progress
from citriage.cli.drawing import coloured_diff
from citriage.cli.storage import open_store
from citriage.errors import InputError
from citriage.logs.redact import redact
from citriage.state.approvals import Answer, Approvals, Request
from citriage.text import printable

ANSWERS: dict[str, Answer] = {"approve": "approve", "reject": "reject", "amend": "amend"}


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


class Watcher(logging.Handler):
    """A row for each path in a terminal; elsewhere a line for each step."""

    def __init__(self) -> None:
        super().__init__()
        self.console = Console(stderr=True, highlight=False)
        self.live = Live(console=self.console, transient=True, redirect_stdout=False, redirect_stderr=False)
        self._rows: dict[str, tuple[Spinner | Text, Text]] = {}

    def emit(self, record: logging.LogRecord) -> None:
        path, message = (printable(str(part)) for part in record.args or ())
        if not self.console.is_terminal:
            self.console.print(Text(f"{path}: {message}"), soft_wrap=True)
            return
        mark = Text("•", "dim") if vars(record)["done"] else Spinner("dots", style="cyan")
        self._rows[path] = mark, Text(message, no_wrap=True, overflow="ellipsis")
        self.live.update(self._table())
        if (approval := vars(record)["approval"]) and has_terminal():
            threading.Thread(target=self._ask, args=(approval,), daemon=True).start()

    def _table(self) -> Table:
        table = Table.grid(padding=(0, 1))
        for path, (mark, message) in self._rows.items():
            table.add_row(mark, Text(path, "bold"), message)
        return table

    def _ask(self, request_id: str) -> None:
        """In a thread, since the answer may come from elsewhere first."""
        approvals = Approvals(open_store())
        self.live.stop()
        show_request(self.console, approvals.get(request_id).request)
        try:
            answer, note = ANSWERS[Prompt.ask("Your answer", choices=list(ANSWERS), console=self.console)], ""
            while answer == "amend" and not note.strip():
                note = Prompt.ask("What should change?", console=self.console)
            self.live.start()
            approvals.decide(request_id, answer, getpass.getuser(), note)
        except (InputError, EOFError) as error:
            self.console.print(Text(str(error) or f"Still waiting: citriage approve {request_id}"))


def show_request(console: Console, request: Request) -> None:
    facts = Table.grid(padding=(0, 2))
    for name, value in request.facts().items():
        facts.add_row(Text(name, "bold"), Text(printable(value)))
    console.rule(Text(f"Approval {request.id}"), align="left")
    console.print(facts, coloured_diff(redact(request.change)))


@contextmanager
def live_progress() -> Iterator[None]:
    watcher = Watcher()
    progress.log.addHandler(watcher)
    try:
        with watcher.live:
            yield
    finally:
        progress.log.removeHandler(watcher)
