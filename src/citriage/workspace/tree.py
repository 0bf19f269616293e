"""A work tree with a private copy of the environment."""

import posixpath
import threading
from collections.abc import Collection, Mapping
from pathlib import Path

from citriage.sandbox import Completed
from citriage.sandbox.toolbox import NOTE
from citriage.workspace import files
from citriage.workspace.checkout import Edits
from citriage.workspace.image import Image
from citriage.workspace.images import Images, outdated
from citriage.workspace.inputs import MANIFEST
from citriage.workspace.site import Site


class Tree:
    """Made by `Lab.tree`. It does one thing at a time, so no command runs while we touch its files."""

    def __init__(self, site: Site, images: Images, commit: str) -> None:
        self.path, self.inside = site.work, site.work_inside
        self.scratch, self.scratch_inside = site.scratch, site.scratch_inside
        self.commit = commit
        self._site, self._images, self._repository = site, images, site.bench.repository
        self._lock = threading.Lock()
        self._written: set[str] = set()
        self._has_unbuilt_writes = False
        self._image: Image = images.provide(site, commit)
        self._image.move_in(site, commit)

    @property
    def setup_failure(self) -> Completed | None:
        return self._image.failure

    @property
    def setup_output(self) -> str:
        return self._image.output

    @property
    def notes(self) -> list[str]:
        """How this environment differs from the job's, for a report."""
        return [line.removeprefix(NOTE) for line in self.setup_output.splitlines() if line.startswith(NOTE)]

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
            if self._has_unbuilt_writes and not network and (failure := self._build_writes()):
                return failure
            return self._site.run(script, directory, env or {}, network=network, timeout=timeout)

    def read(self, path: str) -> bytes | None:
        """A plain file of the tree, or one under `scratch_inside`. A link is never followed."""
        with self._lock:
            root, relative = self._split(path)
            return files.read(root, relative) if root == self.scratch else self._site.read(f"work/{relative}")

    def write(self, path: str, content: bytes | None) -> None:
        """None deletes. Where set-up built on the file, the next check runs on a new build."""
        with self._lock:
            root, relative = self._split(path)
            files.write(root, relative, content)
            if root == self.path:
                # Bytecode is taken for current if the source has the same size and second.
                files.write(root, posixpath.join(posixpath.dirname(relative), "__pycache__"), None)
                self._written.add(relative)
                self._has_unbuilt_writes = bool(self._image.read)

    def move_to(self, commit: str) -> None:
        """As a new tree of that commit would be, but for the installed packages and compilers' caches."""
        with self._lock:
            commit = self._repository.resolve(commit)
            if outdated(self._image, self._site, commit):
                self._image = self._images.provide(self._site, commit)
                self._image.lay_out(self._site, commit)
            else:
                self._image.restore(self._site, commit)
            self.commit, self._written, self._has_unbuilt_writes = commit, set(), False

    def snapshot(self, message: str, paths: Collection[str] | None = None) -> str:
        """A commit of the tracked files as they now are, and of these other paths."""
        with self._lock:
            return self._commit(self._own_edits([self._split(path)[1] for path in paths or ()]), message)

    def _own_edits(self, paths: Collection[str]) -> Edits:
        """Without what set-up changed, unless it is asked for by name."""
        by_setup = {edit for edit in self._image.edits.items() if edit[0] not in paths}
        return dict(edit for edit in self._site.checkout.edits(paths).items() if edit not in by_setup)

    def _commit(self, edits: Edits, message: str) -> str:
        return self._repository.commit_entries(self.commit, edits, message) if edits else self.commit

    def _build_writes(self) -> Completed | None:
        """Whoever writes a manifest also installs from it, so manifests alone start no set-up."""
        edits = self._own_edits(self._written)
        draft = self._commit(edits, "Draft")
        stale = outdated(self._image, self._site, draft)
        if not all(MANIFEST.search(path) for path in stale):
            self._image = self._images.provide(self._site, draft)
            self._image.lay_out(self._site, self.commit)
            self._site.checkout.make(edits)
            if self._image.failure:
                return self._image.failure
        self._has_unbuilt_writes = False
        return None

    def _split(self, path: str) -> tuple[Path, str]:
        in_scratch = path.startswith(f"{self.scratch_inside}/")
        relative = path.removeprefix(f"{self.scratch_inside if in_scratch else self.inside}/")
        return self.scratch if in_scratch else self.path, "/".join(files.parts_of(relative))
