"""The graphs: wiring and edges. Each flow is the function named as its file."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # at run time each loads only when it is asked for
    from . import alarm as alarm
    from . import approval as approval
    from . import ask as ask
    from . import build as build
    from . import poll as poll
    from . import review as review
    from . import summary as summary
    from . import triage as triage
