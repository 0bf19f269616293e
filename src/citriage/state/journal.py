"""The finished steps of one run, so that a killed run goes on from the last of them."""

from collections.abc import Callable
from datetime import UTC, datetime
from secrets import token_hex
from typing import TypeVar

from citriage.frozen import Frozen, digest
from citriage.state.room import require_room
from citriage.state.store import Store

T = TypeVar("T")


class Latest(Frozen):
    run: str
    finished: bool = False


class Journal:
    def __init__(self, store: Store, *subject: object) -> None:
        """Takes up the unfinished run on this subject, or starts a new one."""
        require_room()
        self.store = store
        self._subject = f"subjects/{digest(*subject)}"
        self.run = store.update(self._subject, Latest, _unfinished_or_new).run
        self.key = f"runs/{self.run}"

    def step(self, name: str, kind: type[T], compute: Callable[[], T]) -> T:
        def with_room() -> T:
            try:
                return compute()
            finally:
                require_room()  # on a full disk, a check may have failed for that reason alone

        return self.store.once(f"{self.key}/steps/{name}", kind, with_room)

    def finish(self) -> None:
        """The next run on this subject starts afresh."""
        mine = Latest(run=self.run, finished=True)
        self.store.update(self._subject, Latest, lambda last: last if last and last.run != self.run else mine)


def _unfinished_or_new(last: Latest | None) -> Latest:
    if last and not last.finished:
        return last
    return Latest(run=f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{token_hex(3)}")
