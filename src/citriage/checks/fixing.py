"""Runs the fixers that belong to the linters and formatters of some checks.

A check is first run with those tools standing aside and noting how they were called. That finds them
behind any wrapper, with the version, settings, paths and variables that the check gives them.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from citriage.checks.ecosystems import FIXERS
from citriage.checks.probe import Probe, open_probe
from citriage.ecosystems.fixers import Fixer, Kind, Stage
from citriage.ecosystems.testing import Selection
from citriage.recipe.model import Step
from citriage.workspace.lab import Tree

_NATIVE = sorted({fixer.program for fixer in FIXERS if Kind.NATIVE in fixer.kind})
_BY_FULL_PATH = re.compile(rf"(?:^|(?<=[\s;&|(]))/[\w./+-]*/({'|'.join(_NATIVE)})(?=\s)")
_STAND_IN = f'source "$CITRIAGE_PROBE/standins.sh"; citriage_stand_in {" ".join(_NATIVE)}; set +e; '
_WATCHED = {
    "CITRIAGE_NATIVE_FIXERS": " ".join(
        f"{f.program}:{f.subcommand or ''}" for f in FIXERS if Kind.NATIVE in f.kind
    ),
    "CITRIAGE_PYTHON_FIXERS": " ".join(f.program for f in FIXERS if Kind.PYTHON in f.kind),
    "CITRIAGE_NODE_FIXERS": " ".join(f.program for f in FIXERS if Kind.NODE in f.kind),
}


@dataclass(frozen=True)
class Fixed:
    commit: str
    """The tree's own commit where nothing changed."""
    fixers: tuple[str, ...]
    """The names of those that ran."""


@dataclass(frozen=True)
class _Call:
    fixer: Fixer
    variables: str
    """A file that exports those of the call."""
    directory: str
    words: tuple[str, ...]


def run_fixers(tree: Tree, checks: Sequence[Step], others: Sequence[Step] = ()) -> Fixed:
    """Applies the fixers of `checks`, then the formatters of `others`, since a lint fix may be untidy."""
    with open_probe(tree, Selection(tests=())) as probe:
        session = _Session(probe)
        calls = session.record(checks)
        if any(call.fixer.stage < Stage.FORMAT for call in calls):
            calls += [call for call in session.record(others) if call.fixer.stage > Stage.LINT]
        # What else a check writes, such as a lock file or generated code, is no fixer's work.
        tree.run("git update-index -q --refresh; git checkout -q HEAD -- .")
        ran = tuple(dict.fromkeys(session.fix(calls)))
    return Fixed(tree.snapshot("Apply the repository's fixers"), ran)


class _Session:
    def __init__(self, probe: Probe) -> None:
        self.probe = probe
        self.seen: set[str] = set()

    def record(self, checks: Sequence[Step]) -> list[_Call]:
        for check in checks:
            command = _BY_FULL_PATH.sub(r'bash "$CITRIAGE_PROBE/native.sh" \1 \g<0>', check.command)
            self._watch(check.but(command=command))
        return list(self._new_calls())

    def fix(self, calls: list[_Call]) -> Iterator[str]:
        for call in [call for call in calls if call.fixer.stage == Stage.HOOKS]:
            # Hooks that only ever fix run as they are. The known tools among them are noted.
            inner = _WATCHED["CITRIAGE_PYTHON_FIXERS"].replace(call.fixer.program, "")
            self._watch(_step(call, f"export CITRIAGE_PYTHON_FIXERS={shlex.quote(inner)}"))
            calls = [*calls, *self._new_calls()]
            yield call.fixer.name
        for call in sorted(calls, key=lambda call: call.fixer.stage):
            if call.fixer.stage != Stage.HOOKS:
                self.probe.tree.run(_step(call, f"unset {' '.join(_WATCHED)}").command)
                yield call.fixer.name

    def _watch(self, step: Step) -> None:
        self.probe.run(step, _WATCHED, before=_STAND_IN)

    def _new_calls(self) -> Iterator[_Call]:
        for _, text in self.probe.files(".call"):
            if text not in self.seen:
                self.seen.add(text)
                yield from _parse(text)


def _parse(text: str) -> Iterator[_Call]:
    match text.split("\0")[:-1]:
        case [variables, directory, program, "1" | "2" | "3" as length, *words]:
            launcher = [word.replace("/.citriage/", "/") for word in words[: int(length)]]
            for fixer in (fixer for fixer in FIXERS if fixer.program == program):
                if (arguments := fixer.fixing(words[int(length) :])) is not None:
                    yield _Call(fixer, variables, directory, (*launcher, *arguments))
                    return


def _step(call: _Call, adjustment: str) -> Step:
    lines = [f"source {shlex.quote(call.variables)}", adjustment, f"cd {shlex.quote(call.directory)}"]
    return Step(name=call.fixer.name, command="\n".join([*lines, shlex.join(call.words)]))
