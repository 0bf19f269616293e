"""Schedules, automations and the webhook receiver."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # at run time each loads only when it is asked for
    from . import children as children
    from . import service as service
