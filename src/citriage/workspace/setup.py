"""Runs a recipe's set-up in a site, and turns the site into an image."""

import os
import re
import shlex
import time
from collections.abc import Collection, Sequence
from pathlib import Path

from citriage.recipe.model import Step
from citriage.sandbox import Completed
from citriage.sandbox.services import DID_NOT_START, ServiceUnavailable
from citriage.workspace import files, litter
from citriage.workspace.image import Image
from citriage.workspace.inputs import Watch
from citriage.workspace.site import Site

# Some tools compare times by the second, so the source must be plainly older than what is built from it.
HEAD_START_NANOSECONDS = 3 * 10**9
EXPORT = re.compile(r"^(\w+)(?:=(.*)|<<(.+)\n((?s:.*?))\n?^\3)$", re.MULTILINE)
# As in CI, where a checkout leaves submodules empty unless asked, a failure here stops nothing.
FETCH_SUBMODULES = (
    "GIT_TERMINAL_PROMPT=0 git -c url.https://github.com/.insteadOf=git@github.com: "
    "submodule update --init --recursive -- {paths} || true; "
)
# Else each tree would compile Go's standard library anew. Go keys its cache by content, so this is no read.
# Where the project does not build before its set-up, a standard package's tests warm the same parts.
WARM_GO = (
    "for p in ./... errors; do go test {race} -run '^$' -exec true $p >/dev/null 2>&1 && break; done; true; "
)


class Setup:
    def __init__(self, site: Site, steps: Sequence[Step]) -> None:
        self.site, self.steps = site, steps
        self.repository = site.bench.repository
        self.output = ""
        self.failure: Completed | None = None
        self.products: dict[str, int] = {}
        self.read: dict[str, int] = {}
        self.times: dict[str, int] = {}

    def run_all(self, commit: str) -> None:
        """In a site that has just been furnished."""
        site, checkout = self.site, self.site.checkout
        checkout.commit = commit
        if self._uses_checkout():
            checkout.switch(commit)
            earlier = time.time_ns() - HEAD_START_NANOSECONDS
            checkout.set_times(dict.fromkeys(self.repository.files(commit), earlier))
            checkout.offer_git()
        missing = checkout.add_submodules()
        fetching = FETCH_SUBMODULES.format(paths=shlex.join(missing)) if missing else ""
        self._prepare(fetching + site.bench.toolbox.preparation)
        self._prepare(self._warming())
        self._run_from(0)

    def run_again(self, base: Image, commit: str, first: int) -> None:
        """The steps from `first` on, over the base's packages, but with nothing else that they made."""
        base.lay_out(self.site, commit)
        self.output = base.output
        self.products = {path: step for path, step in base.products.items() if step < first}
        stale = "".join(f"{path}\0" for path in base.products if path not in self.products)
        files.write(self.site.scratch, "stale", os.fsencode(stale))
        # From inside, where a deletion also hides the lower layer. A folder stays if packages lie in it.
        removal = 'xargs -0 sh -c \'for path; do rm -f "$path" || rmdir "$path"; done 2>/dev/null; true\' sh'
        self._prepare(f"cd ..; {removal} <{shlex.quote(self.site.scratch_inside)}/stale")
        files.write(self.site.scratch, "stale", None)
        self._run_from(first)

    def freeze(self, folder: Path, base: Image | None = None) -> Image:
        site, checkout = self.site, self.site.checkout
        edits = checkout.edits(trust_times=True) if self.steps else {}
        if self._uses_checkout():
            self._strip()
        folder.mkdir()
        site.root.rename(folder / "root")
        site.tmp.rename(folder / "tmp")
        return Image(
            folder=folder,
            base=base,
            commit=checkout.commit,
            place=site.root_inside,
            read=self.read,
            times=self.times,
            products=self.products,
            edits=edits,
            exports=site.exports,
            output=self.output,
            failure=self.failure,
        )

    def _uses_checkout(self) -> bool:
        return bool(self.steps or self._warming() or self.repository.submodules(self.site.checkout.commit))

    def _warming(self) -> str:
        recipe = self.site.bench.recipe
        if self.steps != recipe.setup or "go.mod" not in self.repository.entries(self.site.checkout.commit):
            return ""
        return WARM_GO.format(
            race="-race" if any("-race" in check.command for check in recipe.checks) else ""
        )

    def _prepare(self, script: str) -> None:
        if script:
            done = self._run(Step(name="prepare", command=script))
            if done.exit_code and DID_NOT_START in done.output:
                raise ServiceUnavailable(done.output.rpartition("citriage: ")[2].strip())

    def _run_from(self, first: int) -> None:
        if not self.steps:
            return
        work, tracked = self.site.work, self.repository.files(self.site.checkout.commit)
        present = [path for path in tracked if files.kind_of(work / path)]
        times = {path: (work / path).lstat().st_mtime_ns for path in present}
        watch = Watch(work, present)
        self._note_products(-1, tracked)
        for number, step in list(enumerate(self.steps))[first:]:
            done = self._run(step)
            watch.note(number, step.command)
            self._note_products(number, tracked)
            if done.exit_code:
                self.failure = done
                break
        self.read = watch.first_read
        self.times = {path: times[path] for path in self.read}

    def _run(self, step: Step) -> Completed:
        done = self.site.run(step.command, step.directory, step.env, network=True)
        self.output += done.output
        self._take_exports()
        return done

    def _take_exports(self) -> None:
        """As in GitHub Actions, a step passes variables and folders of PATH on to the later ones."""
        exported, folders = self._take(".github-ENV"), self._take(".github-PATH").splitlines()
        exports = {
            **self.site.exports,
            **{found[1]: found[2] or found[4] or "" for found in EXPORT.finditer(exported)},
        }
        if folders:
            path = exports.get("PATH") or self.site.variables(network=False)["PATH"]
            exports["PATH"] = os.pathsep.join([*filter(None, reversed(folders)), path])
        self.site.exports = exports

    def _take(self, name: str) -> str:
        content = files.read(self.site.tmp, name) or b""
        files.write(self.site.tmp, name, None)
        return os.fsdecode(content.replace(b"\0", b""))

    def _note_products(self, step: int, tracked: Collection[str]) -> None:
        """Listed deepest first, which is the order in which they can be removed."""
        found = litter.untracked([self.site.root, *self.site.lower], {f"work/{path}" for path in tracked})
        made = [path for path, _ in found if path.startswith("work/") and not path.startswith("work/.git/")]
        self.products = dict.fromkeys(reversed(made), step) | self.products

    def _strip(self) -> None:
        """A folder that stayed behind would still import, as a namespace package, after a commit removed it."""
        for path in self.products:
            if path.endswith("/__pycache__") and (folder := files.locate(self.site.root, path)):
                files.remove(folder)
        self.site.checkout.remove_tracked()
        inner = files.make_folder(self.site.work, ".git")
        for entry in inner.iterdir():
            if entry.name != "modules":
                files.remove(entry)
