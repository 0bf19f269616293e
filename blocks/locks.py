"""Locks for all the workers of one Prefect server. A lock is a variable there, since no two can have one name.

Not a concurrency limit: that leaves a row for each name, and by default the server keeps its lease in memory,
so a restart would leave the slot taken for good.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from secrets import token_hex
from typing import Any, Literal

from httpx import HTTPError, HTTPStatusError, Response
from prefect.client.orchestration import get_client

from citriage.errors import StateError
from citriage.frozen import digest
from citriage.state.store import Busy

TIMEOUT_SECONDS = 15
RENEW_SECONDS = 15
TRUSTED_SECONDS = 100
"""A holder that could not renew for this long stops, well before anyone else may take its lock."""
STALE_SECONDS = 120
SHORTEST_PAUSE, LONGEST_PAUSE = 0.02, 0.5


class Lease:
    def __init__(self, name: str) -> None:
        self.name, self.variable, self.holder = name, f"citriage_lock_{digest(name)}", token_hex()
        self.id, self.renewed, self.over = "", time.monotonic(), threading.Event()

    @property
    def has_lapsed(self) -> bool:
        return time.monotonic() - self.renewed > TRUSTED_SECONDS


class ServerLocks:
    def __init__(self) -> None:
        # With settings of its own it is not the flow run's client, which closes when the run ends.
        self._client = get_client(sync_client=True, httpx_settings={"timeout": TIMEOUT_SECONDS})
        self._held: set[Lease] = set()

    @contextmanager
    def hold(self, name: str, *, wait: bool = True) -> Iterator[None]:
        lease, pause = Lease(name), SHORTEST_PAUSE
        while not self._take(lease):
            if not wait:
                raise Busy(name)
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE)
        self._held.add(lease)
        threading.Thread(target=self._keep, args=(lease,), daemon=True).start()
        try:
            yield
        finally:
            lease.over.set()
            self._held.discard(lease)
            with suppress(StateError):  # it then goes stale
                self._ask("DELETE", lease.id)

    def check(self) -> None:
        """Call it before each write: another worker may be at work under a lock that has lapsed."""
        if lapsed := next((lease for lease in list(self._held) if lease.has_lapsed), None):
            raise StateError(f"the lock on {lapsed.name} is lost: the Prefect server has not renewed it")

    def _take(self, lease: Lease) -> bool:
        while True:
            lease.renewed = time.monotonic()
            reply = self._ask("POST", "", name=lease.variable, value=lease.holder)
            if not (reply := reply or self._ask("GET", f"name/{lease.variable}")):
                continue  # it was freed in between
            held = reply.json()
            if held["value"] == lease.holder:  # also where the client sent the POST twice
                lease.id = held["id"]
                return True
            # Both times are the server's, so the workers' clocks need not agree.
            age = parsedate_to_datetime(reply.headers["date"]) - datetime.fromisoformat(held["updated"])
            if age.total_seconds() < STALE_SECONDS:
                return False
            self._ask("DELETE", held["id"])  # by its id, so never a later holder's

    def _keep(self, lease: Lease) -> None:
        while not lease.over.wait(RENEW_SECONDS) and not lease.has_lapsed:
            began = time.monotonic()
            with suppress(StateError):
                if not self._ask("PATCH", lease.id, value=lease.holder):
                    lease.renewed = -float("inf")
                elif not lease.has_lapsed:
                    lease.renewed = began

    def _ask(
        self, verb: Literal["GET", "POST", "PATCH", "DELETE"], path: str, **body: Any
    ) -> Response | None:
        """None where the variable is taken, or gone."""
        try:
            return self._client.request(verb, f"/variables/{path}", json=body or None)  # type: ignore[arg-type]
        except HTTPError as error:
            status = error.response.status_code if isinstance(error, HTTPStatusError) else None
            if status in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):
                return None
            fault = status or type(error).__name__
            raise StateError(
                f"the Prefect server, which keeps the locks, does not answer ({fault})"
            ) from error
