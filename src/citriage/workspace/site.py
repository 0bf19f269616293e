"""One folder in which commands run: a checkout, a home and a temporary folder, over an image's layers."""

import os
import posixpath
import shlex
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from citriage.errors import InputError
from citriage.sandbox import Cancelled, Completed
from citriage.sandbox.model import Command, Mount
from citriage.sandbox.services import DID_NOT_START, ServiceUnavailable
from citriage.sandbox.toolbox import without_result_caches
from citriage.workspace import files
from citriage.workspace.bench import Bench
from citriage.workspace.checkout import Checkout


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
        """What set-up's steps left in `GITHUB_ENV` and `GITHUB_PATH`."""

    def clear(self) -> None:
        for name in ("root", "root.staging", "tmp", "index"):
            files.remove(self.folder / name)
        for folder in (self.work, self.tmp, self.scratch):
            folder.mkdir(parents=True, exist_ok=True)
        self.lower, self.exports = (), {}

    def furnish(self) -> None:
        home, origin = files.make_folder(self.root, "home"), self.bench.repository.origin
        self.bench.toolbox.furnish(home, self.home_inside, checkout=origin, work=self.work_inside)
        for path, text in self.bench.public.files.items():
            files.write(self.root, f"home/{path}", text.encode())

    def read(self, path: str) -> bytes | None:
        """From the topmost layer that has the path, which is relative to the root."""
        for layer in (self.root, *self.lower):
            if files.locate(layer, path) or _hides(layer, path):
                return files.read(layer, path)
        return None

    def hides_image_in(self, folders: Iterable[str]) -> bool:
        """A command deleted one of them and made it anew, without what set-up had put there."""
        found = (files.locate(self.root, folder) for folder in folders if self.lower)
        return any(folder and _is_opaque(folder) for folder in found)

    def run(
        self,
        script: str,
        directory: str,
        env: Mapping[str, str],
        *,
        network: bool,
        timeout: float | None = None,
    ) -> Completed:
        bench = self.bench
        if bench.cancelled.is_set():
            raise Cancelled
        services = "" if network else bench.toolbox.starting_services()
        command = Command(
            script=f"{services}cd -- {shlex.quote(posixpath.join(self.work_inside, directory))}; {script}",
            directory=self.root_inside,
            env=_checked(without_result_caches(self.variables(network=network) | dict(env))),
            mounts=self._mounts(),
            egress=bench.granted.egress() if network else None,
            hostnames=[service.hostname for service in bench.recipe.services],
        )
        with self._lending_logins(network), self._guarding():
            done = bench.run(command, timeout)
        if services and done.exit_code and done.output.startswith(DID_NOT_START):
            raise ServiceUnavailable(done.output.removeprefix("citriage: ").splitlines()[0])
        return done

    def variables(self, *, network: bool) -> dict[str, str]:
        return {
            **self.bench.toolbox.variables(self.home_inside),
            **(self.bench.granted if network else self.bench.public).variables,
            **dict.fromkeys(("TMPDIR", "RUNNER_TEMP"), self.tmp_inside),
            "GITHUB_WORKSPACE": self.work_inside,
            **{
                f"GITHUB_{name}": f"{self.tmp_inside}/.github-{name}"
                for name in ("ENV", "PATH", "OUTPUT", "STEP_SUMMARY")
            },
            **self.exports,
        }

    def _mounts(self) -> list[Mount]:
        for path in self.bench.visible:
            if path.is_relative_to("/tmp"):  # a link left at a mount point would redirect the mount
                *folders, name = path.parts[2:]
                point = files.make_folder(self.tmp, *folders) / name
                if files.kind_of(point) == stat.S_IFLNK:
                    point.unlink()
        return [
            Mount(self.root, self.root_inside, writable=True, lower=self.lower),
            Mount(self.tmp, self.tmp_inside, writable=True),
            Mount(self.tmp, "/dev/shm", writable=True),  # in memory, it would escape the limit on that
            Mount(self.scratch, self.scratch_inside, writable=True),
            *(Mount(path, str(path)) for path in self.bench.visible),
        ]

    @contextmanager
    def _lending_logins(self, network: bool) -> Iterator[None]:
        """Granted credentials are in the home folder only while a command with the network runs."""
        public = self.bench.public.files
        secret = {
            path: text
            for path, text in self.bench.granted.files.items()
            if network and text != public.get(path)
        }
        for path, text in secret.items():
            files.write(self.root, f"home/{path}", text.encode(), mode=0o600)
        try:
            yield
        finally:
            for path in secret:
                files.write(self.root, f"home/{path}", public.get(path, "").encode())

    @contextmanager
    def _guarding(self) -> Iterator[None]:
        """A command may lock us out of its folders, or put a link in place of the work tree."""
        try:
            yield
        finally:
            for folder in (self.root, self.tmp, self.scratch):
                files.make_folder(self.folder, folder.name).chmod(0o755)
            files.make_folder(self.root, "work").chmod(0o755)


def _hides(layer: Path, path: str) -> bool:
    """A command deleted a folder on the way, and perhaps made it anew, which an overlay marks as opaque."""
    folders = [
        found for parent in PurePosixPath(path).parents[:-1] if (found := files.locate(layer, str(parent)))
    ]
    return any(files.kind_of(folder) != stat.S_IFDIR or _is_opaque(folder) for folder in folders)


def _is_opaque(folder: Path) -> bool:
    return sys.platform == "linux" and "user.overlay.opaque" in os.listxattr(folder, follow_symlinks=False)


def _checked(variables: dict[str, str]) -> dict[str, str]:
    for name, value in variables.items():
        if not name or "=" in name or "\0" in name + value:
            raise InputError(f"the variable {name!r} has `=` in its name, or a NUL character, or no name")
    return variables
