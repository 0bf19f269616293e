"""Agents for commands that start no flow."""

import os
from secrets import token_hex

from citriage.agents.budget import Budget, Cap
from citriage.agents.loop import Agents
from citriage.state.folder import local_store
from citriage.state.journal import Journal

SPEND_CAP_USD = 1


def standalone_agents() -> Agents | None:
    """None where there is no key."""
    if not (key := os.environ.get("ANTHROPIC_API_KEY")):
        return None
    from citriage.agents.claude import Claude  # the SDK takes a second to load

    journal = Journal(local_store(), token_hex())
    budget = Budget(journal.store, [Cap("this command's", f"{journal.key}/spend", SPEND_CAP_USD)])
    return Agents(Claude(key), budget, journal.store, journal.key)
