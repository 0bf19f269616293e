"""What `citriage serve` says of the faults that it outlives."""

import logging
import threading

from citriage.errors import CitriageError, StateError
from citriage.hosting.model import Topic
from citriage.logs.redact import redact
from citriage.state.store import Store
from citriage.tasks import alarms

log = logging.getLogger("citriage.serve")


class Faults:
    def __init__(self, store: Store) -> None:
        self._store, self._turn = store, threading.Lock()
        self._alarmed: set[tuple[Topic, str]] = set()

    def tell(self, subject: str, fault: Exception) -> None:
        """Most pass by themselves. One in the state waits for a person, so it is an alert too."""
        reason = _logged(subject, fault)
        if isinstance(fault, StateError):
            title, place = "citriage cannot use its state", "the output of `citriage serve`"
            try:
                self._alarm(alarms.Breakdown(title=title, error=reason, place=place))
            except Exception as further:
                _logged("the alarm", further)

    def _alarm(self, breakdown: alarms.Breakdown) -> None:
        """Not by a flow, which Prefect could not record on a full disk."""
        with self._turn:
            if (breakdown.topic, breakdown.kind) not in self._alarmed:
                alarms.tell(self._store, breakdown)
                self._alarmed.add((breakdown.topic, breakdown.kind))


def _logged(subject: str, fault: Exception) -> str:
    reason = redact(str(fault) if isinstance(fault, CitriageError) else repr(fault))
    log.warning("%s: %s", subject, reason)
    return reason
