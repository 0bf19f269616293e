"""Opens the state for a command that starts no flow."""

import os

from citriage.state.folder import local_store
from citriage.state.store import SHARED_STORAGE, Store


def open_store() -> Store:
    """Prefect is loaded only where the state is in shared storage."""
    if not os.environ.get(SHARED_STORAGE):
        return local_store()
    from citriage.cli.launch import enter_home

    enter_home()
    from citriage.blocks import results

    return results.open_store()
