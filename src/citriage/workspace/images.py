"""Finds the image that holds for a commit, and runs as little of set-up as is sound where none does."""

import itertools
import re
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from citriage.recipe.model import Step
from citriage.workspace import inputs
from citriage.workspace.downloads import Downloads
from citriage.workspace.image import Image
from citriage.workspace.setup import Setup
from citriage.workspace.site import Site

MAX_IMAGES = 8
# Commands that, run again over their own packages, end as a first run would. `cp -r src lib` does not,
# and nor does `pip install dist/*.whl`, which finds that version installed.
REPEATABLE = re.compile(
    r"(?!.*(\.whl|\.tgz|\.tar|dist/|\s(--target|-t|--prefix|pack|wheel)\b|\$\(|[`|]))\s*(\w+=\S*\s+)*"
    r"(|#.*|(\S*/)?(python[\d.]* -m )?"
    r"(cd|set|export|source|\.|echo|venv|pip[\d.]* install|uv (sync|pip install)|(poetry|pdm) install|tox"
    r"|npm|npx tsc|pnpm|yarn|bun|tsc|cargo|go|mvnw?|gradlew?)(\s((?!>>).)*(>>\W*GITHUB_\w+\W*)?)?)"
)


class Images:
    def __init__(self, steps: Sequence[Step], folder: Path) -> None:
        self.steps, self.folder = steps, folder
        self._made: list[Image] = []
        self._numbers = itertools.count()
        self._locks: defaultdict[object, threading.Lock] = defaultdict(threading.Lock)
        self._listing = threading.Lock()

    def provide(self, site: Site, commit: str) -> Image:
        """May use the site as a workshop. Trees with the same manifests wait for one set-up."""
        entries = site.bench.repository.entries(commit)
        manifests = tuple(entry for path, entry in entries.items() if inputs.MANIFEST.search(path))
        with self._listing:
            lock = self._locks[site.root_inside, manifests]
        with lock:
            image = self._find(site, commit) or self._derive(site, commit) or self._make(site, commit)
            # One that drops out of the list is deleted once no tree uses it. Bases are dearer, so go last.
            with self._listing:
                others = [other for other in self._made if other is not image]
                self._made = [image, *sorted(others, key=lambda other: other.is_derived)][:MAX_IMAGES]
            return image

    def _find(self, site: Site, commit: str) -> Image | None:
        return next((image for image in self._usable(site) if not outdated(image, site, commit)), None)

    def _usable(self, site: Site) -> list[Image]:
        return [image for image in self._made if image.place == site.root_inside]

    def _make(self, site: Site, commit: str) -> Image:
        setup, downloads = Setup(site, self.steps), Downloads(site)
        site.clear()
        site.furnish()
        is_whole = self.steps == site.bench.recipe.setup
        if is_whole:
            downloads.lend()
        setup.run_all(commit)
        if is_whole and not setup.failure:
            downloads.keep(commit)
        return setup.freeze(self._new_folder())

    def _derive(self, site: Site, commit: str) -> Image | None:
        """Where only source changed. The result counts only if the steps did read that source again."""
        for base in self._usable(site):
            stale = outdated(base, site, commit)
            if self._can_build_on(base, stale, set(site.bench.repository.files(commit))):
                setup = Setup(site, self.steps)
                setup.run_again(base, commit, first=min(stale.values()))
                if setup.failure or any(path in base.read and path not in setup.read for path in stale):
                    return None
                return setup.freeze(self._new_folder(), base)
        return None

    def _can_build_on(self, base: Image, stale: Mapping[str, int], present: set[str]) -> bool:
        if base.failure or base.is_derived or not self.steps:
            return False
        if any(path not in present or path in base.edits or inputs.MANIFEST.search(path) for path in stale):
            return False
        scripts = (step.command.replace("\\\n", " ") for step in self.steps[min(stale.values()) :])
        return all(REPEATABLE.fullmatch(part) for script in scripts for part in re.split(r"\n|&&|;", script))

    def _new_folder(self) -> Path:
        self.folder.mkdir(exist_ok=True)
        return self.folder / str(next(self._numbers))


def outdated(image: Image, site: Site, commit: str) -> dict[str, int]:
    if commit == image.commit:
        return {}
    changes = site.bench.repository.changes(image.commit, commit)
    if image.is_derived:  # made on an overlay, where some ways of copying a file do not show as a read
        return {change.path: 0 for change in changes}
    return inputs.outdated(image.read, changes, failed=image.failure is not None)
