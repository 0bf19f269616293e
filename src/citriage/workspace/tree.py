"""A work tree with a private copy of the environment."""

import posixpath
import threading
from collections.abc import Collection, Mapping
from pathlib import Path

from citriage.sandbox import Completed
from citriage.workspace import files
from citriage.workspace.images import Image, Images
from citriage.workspace.site import Site


class Tree:
    """Made by `Lab.tree`. It does one thing at a time, so no command runs while we touch its files."""

    commit: str

    def __init__(self, site: Site, images: Images | None) -> None:
        self.path, self.inside = site.work, site.work_inside
        self.scratch, self.scratch_inside = site.scratch, site.scratch_inside
        self._site, self._images = site, images
        self._image: Image | None = None
        self._lock = threading.Lock()

    @property
    def setup_failure(self) -> Completed | None:
        return self._image.failure if self._image else None

    @property
    def setup_output(self) -> str:
        return self._image.output if self._image else ""

    def run(
        self,
        script: str,
        *,
        directory: str = ".",
        env: Mapping[str, str] | None = None,
        network: bool = False,
        timeout: float | None = None,
    ) -> Completed:
        with self._lock:
            return self._site.run(script, directory, env or {}, network=network, timeout=timeout)

    def read(self, path: str) -> bytes | None:
        """A plain file of the tree, or one under `scratch_inside`. A link is never followed."""
        with self._lock:
            root, relative = self._split(path)
            if root == self.scratch:
                return files.read(root, relative)
            return self._site.read(posixpath.join("work", *files.parts_of(relative)))

    def write(self, path: str, content: bytes | None) -> None:
        with self._lock:
            files.write(*self._split(path), content)

    def move_to(self, commit: str) -> None:
        with self._lock:
            site, commit = self._site, self._site.bench.repository.resolve(commit)
            if self._images:
                self._image = self._images.provide(site, commit)
                self._images.install(self._image, site, commit)
            else:
                site.clear()
                site.furnish()
                site.checkout.switch(commit)
                site.checkout.offer_git()
            self.commit = commit

    def snapshot(self, message: str, paths: Collection[str] | None = None) -> str:
        with self._lock:
            edits = self._site.checkout.edits(paths or ())
            return (
                self._site.bench.repository.commit_entries(self.commit, edits, message)
                if edits
                else self.commit
            )

    def _split(self, path: str) -> tuple[Path, str]:
        if path.startswith(f"{self.scratch_inside}/"):
            return self.scratch, path.removeprefix(f"{self.scratch_inside}/")
        return self.path, path.removeprefix(f"{self.inside}/")
