"""The ledger that makes each outside effect happen once, across crashes, retries and workers."""

import time
from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from citriage.errors import ServiceError
from citriage.frozen import Frozen, digest
from citriage.logs.redact import redact
from citriage.progress import say
from citriage.state.sketch import Sketch
from citriage.state.store import Store

T = TypeVar("T")

PAUSES = (1.0, 3.0, 9.0)
"""After each unclear failure, so that a write still under way has landed before we look for it."""
LONGEST_WAIT = 90


class Unclear(ServiceError):
    """The write may have happened or not: a 5xx, a dropped connection, a reply that cannot be read."""


class Gone(ServiceError):
    """What was to be revised has been deleted, so it is made again."""


class RateLimited(ServiceError):
    """Nothing was done, and the wait is too long to sit out."""


class Write(Frozen):
    """One outside effect, as a dry run shows it."""

    action: str
    """Such as "open a draft pull request in acme/shop"."""
    content: str = ""


class Made(Frozen, Generic[T]):
    result: T
    content: str
    """The digest of what was last written."""


class Effects:
    """A key is any JSON-like value, made by code, that names the effect and no other."""

    __slots__ = ("dry_run", "store", "writes")

    def __init__(self, store: Store, *, dry_run: bool = False) -> None:
        self.dry_run = dry_run
        self.store = Sketch(store) if dry_run else store
        """Keep records that tell of effects here: after a dry run they are gone."""
        self.writes: list[Write] = []
        """What this object has made or, in a dry run, would have."""

    def once(
        self,
        key: object,
        write: Write,
        kind: type[T],
        *,
        find: Callable[[], T | None],
        make: Callable[[], T],
        revise: Callable[[T], object] | None = None,
    ) -> T | None:
        """What was made, now or earlier; None only in a dry run.

        `make` sends one request, and raises `Unclear` where it cannot tell what came of it. `find` asks
        the service for the result, which covers a crash before the record, and lost state too.
        With `revise`, something made earlier is brought up to date if its content differs.
        """
        name, content = _name(key), digest(write.content)
        with self.store.lock(name):
            made = self.store.read(name, Made[kind])  # type: ignore[valid-type]
            result: T | None = made.result if made else find()
            if result is not None and revise and not (made and made.content == content):
                result = self._revised(write, result, revise)
            if result is None:
                result = self._perform(write, make, find)
            if result is not None and not (made and (made.result, made.content) == (result, content)):
                self.store.write(name, {"result": result, "content": content})
            return result

    def _revised(self, write: Write, earlier: T, revise: Callable[[T], object]) -> T | None:
        try:
            self._perform(
                write.but(action=f"{write.action}, by editing the earlier one"), lambda: revise(earlier)
            )
        except Gone:
            return None
        return earlier

    def repeatable(self, key: object, write: Write, make: Callable[[], object]) -> None:
        """For a write that does no harm twice, such as closing an issue."""
        self.once(key, write, bool, find=lambda: None, make=lambda: (make(), True)[1])

    def recall(self, key: object, kind: type[T]) -> T | None:
        made = self.store.read(_name(key), Made[kind])  # type: ignore[valid-type]
        return made.result if made else None

    def _perform(
        self, write: Write, make: Callable[[], T], find: Callable[[], T | None] | None = None
    ) -> T | None:
        result = None if self.dry_run else _persist(make, find)
        self.writes.append(Write(action=redact(write.action), content=redact(write.content)))
        say("deliver", f"would {write.action}" if self.dry_run else write.action, done=True)
        return result


def _persist(make: Callable[[], T], find: Callable[[], T | None] | None) -> T:
    for pause in PAUSES:
        try:
            return make()
        except Unclear as error:
            unclear = error
        time.sleep(pause)
        if find and (found := find()) is not None:
            return found
    raise unclear


def _name(key: object) -> str:
    return f"effects/{digest(key)}"


class Pace:
    """Keeps all our workers together under a service's limits on writing."""

    def __init__(self, store: Store, service: str, limits: Mapping[float, int]) -> None:
        """`limits` maps a span in seconds to the most writes in it."""
        self._store, self._service, self._limits = store, service, limits

    def wait_turn(self) -> None:
        turn = self._store.update(f"pace/{digest(self._service)}", list[float], self._book)[-1]
        time.sleep(max(0, turn - time.time()))

    def _book(self, turns: list[float] | None) -> list[float]:
        turns, now = turns or [], time.time()
        turn = max([now, *(turns[-most] + span for span, most in self._limits.items() if len(turns) >= most)])
        if turn - now > LONGEST_WAIT:
            raise RateLimited(f"our own limit on writes to {self._service} holds for {turn - now:.0f} s more")
        return [*turns, turn][-max(self._limits.values()) :]
