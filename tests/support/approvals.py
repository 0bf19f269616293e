import time
from datetime import UTC, datetime, timedelta

from citriage.state.approvals import Continuation, Request


def request(seconds=3600, **changes):
    fields = {
        "action": "Change CI configuration",
        "target": "ci.yml",
        "impact": "every later run",
        "rollback": "delete the branch",
        "base": "a" * 40,
        "change": "-A\n+B\n",
        "expires": datetime.now(UTC) + timedelta(seconds=seconds),
        "continuation": Continuation(flow="triage", parameters={}),
    }
    return Request(**fields | changes)


def eventually(look, seconds=120):
    """The first true value that `look` gives."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found
