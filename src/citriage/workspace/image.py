"""All that set-up left behind, from which any number of trees start."""

import shutil
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from citriage.sandbox import Completed
from citriage.workspace import files, litter
from citriage.workspace.checkout import Edits
from citriage.workspace.site import Site


@dataclass(frozen=True, eq=False)
class Image:
    """Never changed once made. It holds no tracked file, so it serves more commits than its own."""

    folder: Path
    base: "Image | None"
    """The image that this one was derived from, by running only the later steps again."""
    commit: str
    place: str
    """Where commands saw it; what they installed may work only there."""
    read: Mapping[str, int]
    """The tracked files that set-up read, each with the first step that did."""
    times: Mapping[str, int]
    """When each of those was last changed, which build tools compare with their own products."""
    products: Mapping[str, int]
    """What it made in the work tree, apart from installed packages, each with the step that did."""
    edits: Edits
    """What it changed in tracked files."""
    exports: Mapping[str, str]
    output: str
    failure: Completed | None

    def __post_init__(self) -> None:
        weakref.finalize(self, files.remove, self.folder)

    @property
    def is_derived(self) -> bool:
        return self.base is not None

    @property
    def layers(self) -> list[Path]:
        return [self.folder / "root", *(self.base.layers if self.base else [])]

    def lay_out(self, site: Site, commit: str) -> None:
        site.clear()
        if site.bench.sandbox.overlays:
            site.lower = self.layers
        else:
            files.copy_into(self.folder / "root", site.root)
        site.checkout.switch(commit)
        changes = site.bench.repository.changes(self.commit, commit) if commit != self.commit else []
        changed = {change.path for change in changes}
        site.checkout.set_times({path: time for path, time in self.times.items() if path not in changed})
        self._finish(site)

    def move_in(self, site: Site, commit: str) -> None:
        """As `lay_out`. Of an earlier tree on this image, the tracked files stay that need no change."""
        if site.lower != self.layers:
            return self.lay_out(site, commit)
        files.remove(site.root / "home")
        files.remove(site.scratch)
        site.scratch.mkdir()
        return self.restore(site, commit, packages_too=True)

    def restore(self, site: Site, commit: str, *, packages_too: bool = False) -> None:
        """As `lay_out`, for a site that has this image already: packages and compiler caches may stay."""
        tracked = {f"work/{path}" for path in site.bench.repository.files(site.checkout.commit)}
        try:
            litter.sweep([site.root, *self.layers], tracked, kept_too=packages_too)
            if site.hides_image_in({"work", *litter.folders_of(tracked)}):
                return self.lay_out(site, commit)
            if not site.bench.sandbox.overlays:
                self._copy_products(site)
        except OSError:  # a command left something in the way
            return self.lay_out(site, commit)
        site.checkout.switch(commit)
        files.remove(site.tmp)
        site.tmp.mkdir()
        return self._finish(site)

    def _copy_products(self, site: Site) -> None:
        """Before the switch, while the site holds no link that could lead a copy astray."""
        source = self.folder / "root"

        def kept(folder: str, names: list[str]) -> list[str]:
            paths = {name: str(Path(folder, name).relative_to(source)) for name in names}
            return [
                name
                for name, path in paths.items()
                if litter.is_kept(path, [source, site.root]) and files.locate(site.root, path)
            ]

        shutil.copytree(source, site.root, symlinks=True, ignore=kept, dirs_exist_ok=True)

    def _finish(self, site: Site) -> None:
        site.checkout.make(self.edits)
        site.checkout.offer_git()
        site.exports = self.exports
        if any((self.folder / "tmp").iterdir()):
            files.copy_into(self.folder / "tmp", site.tmp)
