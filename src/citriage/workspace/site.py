"""One folder in which commands run: a checkout, a home and a temporary folder, over an environment's layers."""

import os
import posixpath
import shlex
import stat
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from citriage.errors import InputError
from citriage.logs.redact import redact
from citriage.recipe.model import Recipe
from citriage.sandbox import Cancelled, Completed, Limits, Sandbox
from citriage.sandbox.model import Command, Mount
from citriage.sandbox.toolbox import Toolbox
from citriage.workspace import files
from citriage.workspace.checkout import Checkout
from citriage.workspace.repository import Repository


@dataclass(frozen=True)
class Bench:
    """What all sites of one lab share."""

    repository: Repository
    recipe: Recipe
    sandbox: Sandbox
    limits: Limits
    toolbox: Toolbox
    cancelled: Event


class Site:
    def __init__(self, bench: Bench, folder: Path) -> None:
        self.bench, self.folder = bench, folder
        # The work tree and the home share a mount, since pnpm and uv link from one into the other.
        self.root, self.tmp, self.scratch = folder / "root", folder / "tmp", folder / "scratch"
        self.work = self.root / "work"
        isolated = bench.sandbox.isolated
        self.root_inside = "/ci" if isolated else str(self.root)
        self.tmp_inside = "/tmp" if isolated else str(self.tmp)
        self.scratch_inside = "/scratch" if isolated else str(self.scratch)
        self.work_inside, self.home_inside = f"{self.root_inside}/work", f"{self.root_inside}/home"
        self.checkout = Checkout(bench.repository, self.work, folder / "index")
        self.lower: Sequence[Path] = ()
        self.exports: Mapping[str, str] = {}

    def clear(self) -> None:
        for name in ("root", "root.staging", "tmp", "index"):
            files.remove(self.folder / name)
        for folder in (self.work, self.tmp, self.scratch):
            folder.mkdir(parents=True, exist_ok=True)
        self.lower, self.exports = (), {}

    def furnish(self) -> None:
        self.bench.toolbox.furnish(files.make_folder(self.root, "home"), self.home_inside)

    def read(self, path: str) -> bytes | None:
        """From the topmost layer that has the path, which is relative to the root."""
        layer = next((layer for layer in (self.root, *self.lower) if files.locate(layer, path)), None)
        return files.read(layer, path) if layer else None

    def run(
        self, script: str, directory: str, env: Mapping[str, str], *, network: bool, timeout: float | None
    ) -> Completed:
        bench = self.bench
        if bench.cancelled.is_set():
            raise Cancelled
        variables = self.variables() | dict(env)
        if any("\0" in name + value or "=" in name or not name for name, value in variables.items()):
            raise InputError("a variable's name is empty or holds `=`, or a variable holds a NUL character")
        entering = f"cd -- {shlex.quote(posixpath.join(self.work_inside, directory))}; "
        command = Command(entering + script, self.root_inside, variables, self._mounts())
        limits = bench.limits.model_copy(update={"seconds": timeout}) if timeout else bench.limits
        try:
            done = bench.sandbox.run(command, limits, bench.cancelled)
        finally:
            self._reclaim()
        return done.model_copy(update={"output": redact(done.output)})

    def variables(self) -> dict[str, str]:
        places = {
            "TMPDIR": self.tmp_inside,
            "RUNNER_TEMP": self.tmp_inside,
            "GITHUB_WORKSPACE": self.work_inside,
        }
        return self.bench.toolbox.variables(self.home_inside) | places | dict(self.exports)

    def _mounts(self) -> list[Mount]:
        visible = [*self.bench.toolbox.visible, self.bench.repository.mirror / "objects"]
        for path in visible:
            if path.is_relative_to("/tmp"):  # a link left at a mount point would redirect the mount
                *folders, name = path.parts[2:]
                point = files.make_folder(self.tmp, *folders) / name
                if files.kind_of(point) == stat.S_IFLNK:
                    point.unlink()
        return [
            Mount(self.root, self.root_inside, writable=True, lower=self.lower),
            Mount(self.tmp, self.tmp_inside, writable=True),
            Mount(self.scratch, self.scratch_inside, writable=True),
            *(Mount(path, str(path)) for path in visible),
        ]

    def _reclaim(self) -> None:
        """The command may have put a link in place of the work tree."""
        os.chmod(self.root, 0o755)
        files.make_folder(self.root, "work")
