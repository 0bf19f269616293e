"""What a report keeps of an experiment. Reading one then loads no sandbox."""

from citriage.frozen import Frozen


class FlakyTest(Frozen):
    name: str
    failures: int
    runs: int
    cause: str
    """One sentence."""
    command: str
    """Shows the failure, from the repository's root."""
