"""Runs one job on many commits, or many times on one, in several trees at once where that pays."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TypeVar

from citriage.workspace.lab import Lab, Tree

T = TypeVar("T")

MOST_LANES = min(4, os.cpu_count() or 1)
QUICK_SECONDS, HEAVY_SECONDS = 1, 10


def lanes_for(seconds: Sequence[float]) -> int:
    """By how long the jobs in one tree took. What the first cost beyond the others, each new tree would cost again."""
    if not seconds:
        return 1
    first, *later = seconds
    pays = first <= 2 * min(later) if later else first <= QUICK_SECONDS
    return MOST_LANES if pays and first <= HEAVY_SECONDS else 1


class Lanes:
    """`tree` is new. It takes one job of each batch."""

    def __init__(self, lab: Lab, tree: Tree) -> None:
        self.lab, self.tree = lab, tree
        self._seconds: list[float] = []

    def run(self, job: Callable[[Tree], T], commit: str) -> T:
        self.tree.move_to(commit)
        began = time.monotonic()
        result = job(self.tree)
        self._seconds.append(time.monotonic() - began)
        return result

    def map(self, job: Callable[[Tree], T], commits: Iterable[str]) -> Iterator[T]:
        """In order, and a batch at a time, so `commits` may be endless."""
        waiting = iter(commits)
        while batch := list(islice(waiting, lanes_for(self._seconds) if self.lab.sandbox.overlays else 1)):
            with self.lab.alongside([partial(self._beside, job, each) for each in batch[1:]]) as others:
                results = [self.run(job, batch[0]), *(other() for other in others)]
            yield from results

    def _beside(self, job: Callable[[Tree], T], commit: str) -> T:
        with self.lab.tree(commit, recycled=True) as tree:
            return job(tree)
