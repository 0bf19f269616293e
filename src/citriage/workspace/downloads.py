"""Keeps a branch's downloads from one run to the next."""

import stat

from citriage.frozen import digest
from citriage.home import home
from citriage.workspace import files
from citriage.workspace.leases import Lease, exclusively
from citriage.workspace.site import Site

# Entries that are found by a hash, or that their tool asks the index about again: never a resolution.
CACHES = (
    *(".cache/pip/http", ".cache/pip/http-v2", ".npm/_cacache/content-v2"),
    *(".cargo/registry/cache", "go/pkg/mod/cache/download", ".cache/go-build"),
)


class Downloads:
    """Set-up gets a copy. Only the set-up of a branch's own head writes back, never that of a patch."""

    def __init__(self, site: Site) -> None:
        self.site, self.repository = site, site.bench.repository
        self.lease = Lease(home() / "downloads" / digest(self.repository.key, self.repository.branch))
        self.cache = self.lease.folder / "home"

    def lend(self) -> None:
        with exclusively(self.cache):
            if self.cache.exists():
                files.copy_into(self.cache, self.site.root / "home")

    def keep(self, commit: str) -> None:
        if commit != self.repository.head or not self.repository.is_own_code:
            return
        with exclusively(self.cache):
            draft = self.cache.with_suffix(".draft")
            files.remove(draft)
            draft.mkdir()
            for path in CACHES:
                source = files.locate(self.site.root, f"home/{path}")
                if source and files.kind_of(source) == stat.S_IFDIR:
                    files.copy_into(source, files.make_folder(draft, *files.parts_of(path)))
            files.remove(self.cache)
            draft.rename(self.cache)
