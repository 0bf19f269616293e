"""The graphs: wiring and edges. Each flow is the function named as its file."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # at run time each loads only when it is asked for
    from . import approval as approval
    from . import triage as triage
    from . import build as build
