"""Where one repository's commits are set up and tried."""

import itertools
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Self, TypeVar

from citriage.home import home
from citriage.recipe.model import Recipe
from citriage.sandbox import Cancelled, Limits, NoSandbox, Sandbox
from citriage.workspace import files
from citriage.workspace.bench import Bench
from citriage.workspace.images import Images
from citriage.workspace.leases import Lease
from citriage.workspace.repository import GitError, Repository
from citriage.workspace.site import Site
from citriage.workspace.sweeping import sweep
from citriage.workspace.tree import Tree

__all__ = ["Lab", "Tree"]

T = TypeVar("T")

DEFAULT_LIMITS = Limits()


class Lab:
    """Safe to share between threads. Once it is left, none of its processes or folders remains."""

    def __init__(
        self, repository: Repository, recipe: Recipe, sandbox: Sandbox, limits: Limits = DEFAULT_LIMITS
    ) -> None:
        if not sandbox.isolated and not repository.is_local:
            raise NoSandbox(f"{repository.name} is a remote repository, and those run only in the sandbox")
        self.repository, self.recipe, self.sandbox, self.limits = repository, recipe, sandbox, limits
        self._bench = Bench(repository, recipe, sandbox, limits)
        sweep()
        self._lease = Lease(home() / "labs" / uuid.uuid4().hex[:12])
        self._set_up = Images(recipe.setup, self._lease.folder / "set-up")
        self._bare = Images((), self._lease.folder / "bare") if recipe.setup else self._set_up
        self._taken: set[Path] = set()
        self._spare: list[Site] = []
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()
        files.remove(self._lease.folder)
        self._lease.release()

    @contextmanager
    def tree(self, commit: str, *, setup: bool = True, recycled: bool = False) -> Iterator[Tree]:
        """A `recycled` tree takes over the tracked files of an earlier one, and so writes only what differs."""
        with self._site(recycled and self.sandbox.overlays) as site:
            yield Tree(site, self._set_up if setup else self._bare, self.repository.resolve(commit))

    @contextmanager
    def alongside(self, jobs: Sequence[Callable[[], T]]) -> Iterator[Sequence[Callable[[], T]]]:
        """A call for each job's result. Jobs start now where sandboxes keep their ports apart, else when called."""
        with ThreadPoolExecutor(max(1, len(jobs))) as pool:
            try:
                yield [pool.submit(job).result for job in jobs] if self.sandbox.isolated else jobs
            except KeyboardInterrupt:
                self.cancel()  # or the pool would wait for them
                raise

    def cancel(self) -> None:
        """Returns once every command has ended; each of them, and any later one, raises `Cancelled`."""
        self._bench.cancel()

    @contextmanager
    def _site(self, recycled: bool) -> Iterator[Site]:
        if self._bench.cancelled.is_set():
            raise Cancelled
        with self._lock:
            site = self._spare.pop() if recycled and self._spare else self._new_site()
        is_spare = False
        try:
            yield site
            is_spare = recycled
        except (OSError, GitError) as error:
            if self._bench.cancelled.is_set():  # the lab was left, and took this thread's folder with it
                raise Cancelled from error
            raise
        finally:
            if is_spare:
                self._spare.append(site)
            else:
                files.remove(site.folder)
                self._taken.remove(site.folder)

    def _new_site(self) -> Site:
        """The lowest free number, since with no sandbox an environment works only where it was made."""
        folders = (self._lease.folder / f"tree-{number}" for number in itertools.count())
        folder = next(folder for folder in folders if folder not in self._taken)
        self._taken.add(folder)
        return Site(self._bench, folder)
