"""What a run is doing now, for whoever watches: the terminal, and Prefect's log."""

import logging

from citriage.logs.redact import redact

log = logging.getLogger("citriage.progress")
log.setLevel(logging.INFO)
log.propagate = False


def say(path: str, message: str, *, done: bool = False, approval: str | None = None) -> None:
    """`path` names one of the run's parallel paths; `approval` is the id of a request that now waits."""
    log.info("%s: %s", path, redact(message), extra={"done": done, "approval": approval})
