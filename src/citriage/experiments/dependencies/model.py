"""What a study of the dependencies found."""

from citriage.frozen import Frozen
from citriage.repairs.model import Proposal


class DependencyStudy(Frozen):
    culprit: str | None
    """`name==version` of the first release that breaks. None for a stale lock or a missing entry."""
    summary: str
    proposals: tuple[Proposal, ...] = ()
    """Best first. Each was set up afresh and cured the failure; none has been through the gate."""
    kept: bool = False
    """The only cure undoes a bump that must stay, so the code has to adapt."""
