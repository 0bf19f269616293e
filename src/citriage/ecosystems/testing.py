"""How an ecosystem's test runners are made to report, and to run chosen tests only.

A check's command is never rewritten to reach its runner, which may lie behind any wrapper. Instead the
files in the ecosystem's `injected/` folder are copied beside the tree, and their `activate.sh` is sourced first.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from citriage.checks.model import CaseResult, RunnerCall
from citriage.frozen import Frozen

STOPPED = "The runner stopped while this test was running."


class Selection(Frozen):
    """Which tests to run, and how."""

    tests: tuple[str, ...] | None = None
    """Tests or groups by name. None: all that the check runs."""
    serial: bool = False
    """One test at a time, not shuffled, and in the order of `tests` where the runner allows."""
    hash_seed: int | None = None


@dataclass
class Report:
    """What one runner call said."""

    call: RunnerCall
    cases: list[tuple[str, CaseResult]] = field(default_factory=list)
    finished: bool = True
    loaded: list[str] = field(default_factory=list)


Reader = Callable[[str, str], Iterable[Report]]
"""From a report's text and the tree's root as commands see it."""

Rerun = Callable[[RunnerCall, Sequence[str], Selection], list[str]]
"""The words of a command, for the call's directory, that runs these tests."""


@dataclass(frozen=True)
class Runners:
    injected: Path
    reruns: Mapping[str, Rerun]
    """By runner."""
    readers: Mapping[str, Reader] = field(default_factory=dict)
    """By file suffix, for runners that cannot be made to write citriage's own events."""
    variables: Callable[[Selection], Mapping[str, str]] = lambda selection: {}
    """What the shell scripts need to know of a selection. Other injected code reads `request.json`."""


def from_directory(call: RunnerCall, name: str) -> str:
    """A name that starts with a path from the root, as seen from the call's directory."""
    here = Path(call.directory).parts
    parts = name.split("/")
    shared = next((n for n, part in enumerate(here) if parts[n : n + 1] != [part]), len(here))
    return "/".join([".."] * (len(here) - shared) + parts[shared:])


def numbered(cases: Iterable[tuple[str, CaseResult]]) -> Iterator[tuple[str, CaseResult]]:
    """The second test of one name becomes `name #2`."""
    seen: Counter[str] = Counter()
    for name, case in cases:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} #{seen[name]}", case
