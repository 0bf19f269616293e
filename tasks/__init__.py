"""The nodes: one verb each, a slice of state in and a typed result out."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # at run time each loads only when it is asked for
    from . import alarms as alarms
    from . import asking as asking
    from . import building as building
    from . import delivery as delivery
    from . import github as github
    from . import handing as handing
    from . import kit as kit
    from . import ordering as ordering
    from . import origins as origins
    from . import repairs as repairs
    from . import reviewing as reviewing
    from . import rounds as rounds
    from . import starting as starting
    from . import triage as triage
