"""What every kind of sandbox is asked, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Protocol

from citriage.errors import InputError
from citriage.frozen import Frozen
from citriage.sandbox.egress import Egress

SHELL = ("bash", "--noprofile", "--norc", "-eo", "pipefail")


class NoSandbox(InputError):
    """This machine cannot confine commands."""


class Limits(Frozen):
    """For each command."""

    seconds: float = 1800
    memory_bytes: int = 8 * 2**30
    processes: int = 1024
    output_bytes: int = 16 * 2**20
    """What is kept: of longer output, the start and the end."""
    flood_bytes: int = 2**30
    """A command that prints more is stopped."""
    file_bytes: int = 16 * 2**30


class Completed(Frozen):
    exit_code: int
    output: str
    """Standard output and standard error, in the order written."""
    seconds: float
    timed_out: bool = False


@dataclass(frozen=True)
class Mount:
    source: Path
    target: str
    writable: bool = False
    lower: Sequence[Path] = ()
    """Folders that show through `source` and are never written, the topmost first."""


@dataclass(frozen=True)
class Command:
    script: str
    directory: str
    env: Mapping[str, str] = field(repr=False)
    """The whole environment."""
    mounts: Sequence[Mount] = ()
    egress: Egress | None = None
    """None: a private loopback and nothing else."""
    hostnames: Sequence[str] = ()
    """Further names for the loopback."""


class Sandbox(Protocol):
    @property
    def isolated(self) -> bool:
        """Each command has a file system and a loopback of its own."""

    @property
    def overlays(self) -> bool:
        """A mount may have `lower` folders."""

    def run(self, command: Command, limits: Limits, cancelled: Event) -> Completed:
        """Returns once every process that the command started has ended."""
