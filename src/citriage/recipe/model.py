"""The commands that set a repository up and check it."""

from typing import Literal

from citriage.frozen import Frozen


class Step(Frozen):
    name: str
    """Unique within its recipe."""
    command: str
    """A script for `bash -eo pipefail`."""
    directory: str = "."
    env: dict[str, str] = {}


class Service(Frozen):
    """A server that is started afresh inside the sandbox for each check."""

    kind: Literal["postgres", "redis"]
    port: int
    hostname: str = "localhost"
    env: dict[str, str] = {}
    """The settings of the job's container, such as `POSTGRES_PASSWORD`."""


class NotRun(Frozen):
    """A step or job of the workflow that cannot be repeated here."""

    name: str
    reason: str


class Recipe(Frozen):
    origin: str
    """Where it came from, in words for a report."""
    setup: tuple[Step, ...] = ()
    """May use the network."""
    checks: tuple[Step, ...]
    """Loopback only."""
    toolchains: dict[str, str] = {}
    """The versions that the job asks for, such as `{"python": "3.12"}`."""
    services: tuple[Service, ...] = ()
    not_run: tuple[NotRun, ...] = ()
    withheld: tuple[str, ...] = ()
    """Variables that CI fills from its secrets or settings, and that the sandbox therefore lacks."""
