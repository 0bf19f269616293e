"""Runs set-up, and keeps what it made for every commit that it also holds for."""

import itertools
import threading
from dataclasses import dataclass
from pathlib import Path

from citriage.sandbox import Completed
from citriage.workspace import files
from citriage.workspace.site import Bench, Site


@dataclass(frozen=True)
class Image:
    """All that set-up left behind, without the tracked files."""

    commit: str
    place: str
    """Where commands saw it; what they installed may work only there."""
    folder: Path
    failure: Completed | None
    output: str


class Images:
    def __init__(self, bench: Bench, folder: Path) -> None:
        self.bench, self.folder = bench, folder
        self.made: list[Image] = []
        self.lock = threading.Lock()
        self.numbers = itertools.count()

    def serves(self, image: Image, commit: str) -> bool:
        changes = self.bench.repository.changes(image.commit, commit) if commit != image.commit else []
        return not any(c.path.endswith((".toml", ".txt", ".json", ".lock", ".mod", ".xml")) for c in changes)

    def provide(self, site: Site, commit: str) -> Image:
        with self.lock:
            for image in self.made:
                if image.place == site.root_inside and self.serves(image, commit):
                    return image
            self.made.append(self._make(site, commit))
            return self.made[-1]

    def _make(self, site: Site, commit: str) -> Image:
        site.clear()
        site.furnish()
        site.checkout.switch(commit)
        site.checkout.offer_git()
        output, failure = "", None
        for step in self.bench.recipe.setup:
            done = site.run(step.command, step.directory, step.env, network=True, timeout=None)
            output += done.output
            if done.exit_code:
                failure = done
                break
        for path in [*site.checkout.tracked(), ".git"]:
            files.write(site.work, path, None)
        folder = self.folder / f"image-{next(self.numbers)}"
        site.root.rename(folder)
        return Image(commit, site.root_inside, folder, failure, output)

    def install(self, image: Image, site: Site, commit: str) -> None:
        site.clear()
        if self.bench.sandbox.overlays:
            site.lower = [image.folder]
        else:
            files.copy_into(image.folder, site.root)
        site.checkout.switch(commit)
        site.checkout.offer_git()
