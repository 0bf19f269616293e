"""Credentials, and a narrow client for each outside service."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # at run time each loads only when it is asked for
    from . import anthropic as anthropic
    from . import github as github
    from . import results as results
    from . import saved as saved
    from . import slack as slack
    from . import slack_chat as slack_chat
    from . import vault as vault
