"""What all the trees of one lab share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Condition, Event, get_ident

from citriage.logs.redact import redact
from citriage.recipe.model import Recipe
from citriage.sandbox import Cancelled, Completed, Limits, Sandbox
from citriage.sandbox.grants import Grant, grant_for
from citriage.sandbox.indexes import IndexSettings
from citriage.sandbox.model import Command
from citriage.sandbox.programs import outermost
from citriage.sandbox.toolbox import Toolbox
from citriage.workspace.repository import Repository


class Bench:
    def __init__(self, repository: Repository, recipe: Recipe, sandbox: Sandbox, limits: Limits) -> None:
        self.repository, self.recipe, self.sandbox, self.limits = repository, recipe, sandbox, limits
        self.cancelled = Event()
        self._running: set[int] = set()
        self._changed = Condition()
        self.toolbox = Toolbox(recipe)
        self.public = IndexSettings.read(Grant())
        """For checks, whose tools would take other settings for a reason to download again."""
        grant = grant_for(repository.origin) if repository.is_own_code else Grant()
        self.granted = self.public if grant == Grant() else IndexSettings.read(grant)
        """For commands that may use the network."""
        shown = outermost([*self.toolbox.visible(), *self.public.local_paths()])
        self.visible: list[Path] = [*shown, repository.mirror / "objects"]

    def run(self, command: Command, timeout: float | None) -> Completed:
        limits = self.limits.but(seconds=timeout) if timeout else self.limits
        with self._counted():
            done = self.sandbox.run(command, limits, self.cancelled)
        return done.but(output=self._without_secrets(done.output))

    def cancel(self) -> None:
        with self._changed:
            self.cancelled.set()
            self._changed.wait_for(lambda: self._running <= {get_ident()})

    @contextmanager
    def _counted(self) -> Iterator[None]:
        with self._changed:
            if self.cancelled.is_set():
                raise Cancelled
            self._running.add(get_ident())
        try:
            yield
        finally:
            with self._changed:
                self._running.discard(get_ident())
                self._changed.notify_all()

    def _without_secrets(self, output: str) -> str:
        for secret in sorted(self.granted.secrets(), key=len, reverse=True):
            output = output.replace(secret, "[redacted]")
        return redact(output)
