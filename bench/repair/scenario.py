"""What a scenario is: a broken repository, and the outcome that would be right for it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from support.repos import Repo

Ecosystem = Literal["python", "node", "rust", "go", "java"]


@dataclass(frozen=True)
class Expect:
    """One entry of the report's `failures`."""

    category: str
    outcome: str = "fixed"
    culprit: str | None = None
    """None: not judged."""
    says: str = ""
    """A pattern that the summary or the next steps must match."""


@dataclass(frozen=True)
class Case:
    repo: Repo
    verify: str
    """Set-up and checks as one bash script. The judge runs it in fresh clones of the head and of the branch."""
    failures: Sequence[Expect]
    status: str = "fixed"
    arguments: Sequence[str] = ()
    """For `citriage run`, such as `--last-green`."""
    env: Mapping[str, str] = field(default_factory=dict)
    """For both citriage and the judge."""
    keeps: Mapping[str, str] = field(default_factory=dict)
    """By path, text that the branch must hold: good work that a fix may not take away."""
    red_here: bool = True
    """False where only CI's log shows the failure."""


@dataclass(frozen=True)
class Workshop:
    folder: Path
    """Empty, and this scenario's own."""
    downloads: Path
    """Shared by all scenarios."""
    cleanup: ExitStack
    """Closed after the judging: the place for a server that the scenario starts."""


@dataclass(frozen=True)
class Scenario:
    name: str
    ecosystem: Ecosystem
    needs: tuple[str, ...]
    build: Callable[[Workshop], Case]


SCENARIOS: list[Scenario] = []


def scenario(ecosystem: Ecosystem, *needs: str):
    """Registers a function of any `*_scenarios.py` module here. `needs` names programs."""

    def register(build):
        SCENARIOS.append(Scenario(f"{ecosystem}-{build.__name__.replace('_', '-')}", ecosystem, needs, build))
        return build

    return register
