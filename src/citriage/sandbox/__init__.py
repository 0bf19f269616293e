"""Runs someone else's code where it can reach nothing of the user's."""

from citriage.errors import Cancelled
from citriage.sandbox.bubblewrap import Bubblewrap
from citriage.sandbox.host import Host
from citriage.sandbox.model import Completed, Limits, NoSandbox, Sandbox

__all__ = ["Cancelled", "Completed", "Limits", "NoSandbox", "Sandbox", "choose_sandbox"]


def choose_sandbox(*, allow_host: bool) -> Sandbox:
    """Bubblewrap where it works; else the host itself, if the user has allowed that."""
    try:
        return Bubblewrap.find()
    except NoSandbox:
        if allow_host:
            return Host()
        raise
