"""The folder through which one run of a check is steered, and through which its runners report.

It is new for each run and lies outside the tree, so no old or committed file can pass for a report.
"""

import json
import os
import shlex
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from citriage.checks.ecosystems import RUNNERS
from citriage.checks.model import CheckResult
from citriage.ecosystems.testing import Selection
from citriage.errors import CitriageError
from citriage.recipe.model import Step
from citriage.sandbox import Completed
from citriage.workspace.files import remove
from citriage.workspace.lab import Tree

REPORT_LIMIT = 64 * 2**20
"""Bytes, for all the reports of one run together."""

LONGEST_VARIABLE = 100_000
"""Bytes. Linux starts no program with one much longer, and so wide a selection runs the whole check."""

SHARED = Path(__file__).parent / "injected"
_FINISH = 'for script in "$CITRIAGE_PROBE"/*.finish; do bash "$script" || true; rm "$script"; done'


class ReportTooLarge(CitriageError):
    def __init__(self) -> None:
        super().__init__(f"the reports of one check are over the limit of {REPORT_LIMIT // 2**20} MiB")


@dataclass(frozen=True)
class Probe:
    tree: Tree
    inside: str
    selection: Selection
    folder: Path

    def run(
        self,
        step: Step,
        env: Mapping[str, str] | None = None,
        *,
        before: str = "",
        timeout: float | None = None,
    ) -> Completed:
        """Then runs whatever the scripts left in `*.finish` files, even after a time-out."""
        scripts = [f"{self.inside}/{name}/activate.sh" for name in RUNNERS]
        activation = "".join(f"source {shlex.quote(script)}; " for script in scripts)
        variables = {**step.env, **(env or {}), **self._variables()}
        script = activation + before + step.command
        done = self.tree.run(script, directory=step.directory, env=variables, timeout=timeout)
        if self._list(".finish"):
            self.tree.run(_FINISH, env=self._variables())
        return done

    def _variables(self) -> dict[str, str]:
        return {"CITRIAGE_PROBE": self.inside, "CITRIAGE_ROOT": self.tree.inside} | _steering(self.selection)

    def files(self, *suffixes: str) -> Iterator[tuple[str, str]]:
        """The suffix and text of each plain file of these kinds, in the order of their names."""
        room = REPORT_LIMIT
        for file in self._list(*suffixes):
            room -= file.lstat().st_size
            if room < 0:
                raise ReportTooLarge
            yield file.suffix, (self.tree.read(f"{self.inside}/{file.name}") or b"").decode(errors="replace")

    def _list(self, *suffixes: str) -> list[Path]:
        if self.folder.is_symlink() or not os.access(f"{self.folder}/", os.R_OK | os.X_OK):
            return []
        return sorted(file for file in self.folder.iterdir() if file.suffix in suffixes)


@contextmanager
def open_probe(tree: Tree, selection: Selection) -> Iterator[Probe]:
    if any(len(value.encode()) > LONGEST_VARIABLE for value in _steering(selection).values()):
        selection = selection.but(tests=None)
    folder = Path(tempfile.mkdtemp(prefix="probe-", dir=tree.scratch))
    try:
        _furnish(folder)
        request = {"root": tree.inside, "tests": selection.tests, "serial": selection.serial}
        (folder / "request.json").write_text(json.dumps(request))
        yield Probe(tree, f"{tree.scratch_inside}/{folder.name}", selection, folder)
    finally:
        remove(folder)


def _steering(selection: Selection) -> dict[str, str]:
    variables = {}
    if selection.tests is not None:
        variables["CITRIAGE_PARTIAL"] = "1"
    if selection.serial:
        variables["CITRIAGE_SERIAL"] = "1"
    if selection.hash_seed is not None:
        variables |= {"CITRIAGE_SEEDED": "1", "PYTHONHASHSEED": str(selection.hash_seed)}
    for runners in RUNNERS.values():
        variables |= runners.variables(selection)
    return variables


def _furnish(folder: Path) -> None:
    for name, content in _injected().items():
        file = folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        file.chmod(0o755)


@cache
def _injected() -> dict[Path, bytes]:
    """By their place in the probe. Stand-ins for programs lie in `bin/`, and lose their suffix."""
    sources = {"": SHARED} | {name: runners.injected for name, runners in RUNNERS.items()}
    files = {}
    for name, source in sources.items():
        for file in source.rglob("*.*"):
            place = name / file.relative_to(source)
            if file.suffix != ".pyc":
                files[place.with_suffix("") if file.parent.name == "bin" else place] = file.read_bytes()
    return files


def result_of(name: str, completed: Completed) -> CheckResult:
    return CheckResult(
        name=name,
        exit_code=completed.exit_code,
        output=completed.output,
        seconds=completed.seconds,
        timed_out=completed.timed_out,
    )
