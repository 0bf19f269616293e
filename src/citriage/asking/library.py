"""The sources that one question may use, searched together so that their scores compare."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, zip_longest
from threading import Lock
from typing import Protocol

from citriage.asking import ranking
from citriage.asking.index import Index
from citriage.asking.model import Passage
from citriage.asking.sources.history import HistorySource
from citriage.asking.sources.repository import RepositorySource
from citriage.errors import ServiceError
from citriage.home import home
from citriage.operator import SourceName
from citriage.progress import say
from citriage.state.store import Store
from citriage.text import counted
from citriage.workspace.repository import Repository

LISTED = 10


class Source(Protocol):
    shelves: Sequence[str]

    def refresh(self, index: Index) -> int:
        """Brings its shelves up to date, and says how many documents that indexed."""


class Library:
    """Safe to share between threads. A source is refreshed once, when it is first searched."""

    __slots__ = ("_index", "_locks", "indexed", "notes", "sources")

    def __init__(self, repository: Repository, sources: Mapping[SourceName, Source]) -> None:
        self._index = Index(home() / "search" / repository.key)
        self._locks = {name: Lock() for name in sources}
        self.sources = sources
        self.indexed: dict[SourceName, int] = {}
        self.notes: list[str] = []

    def hold(self, suggested: Iterable[str]) -> list[SourceName]:
        """Those of the suggested sources that are here; all, where none is."""
        named = {name.strip().lower() for name in suggested}
        return [name for name in self.sources if name in named] or list(self.sources)

    def search(
        self, queries: Sequence[str], suggested: Iterable[str] = (), most: int = LISTED, around: int = 0
    ) -> list[Passage]:
        names = self.hold(suggested)
        shelves = [shelf for name in names for shelf in self.sources[name].shelves]
        with ThreadPoolExecutor() as pool:
            list(pool.map(self._refresh, names))
            found = pool.map(lambda query: ranking.search(self._index, shelves, query, most, around), queries)
            return interleaved(found)[:most]

    def _refresh(self, name: SourceName) -> None:
        with self._locks[name]:
            if name in self.indexed:
                return
            try:
                self.indexed[name] = self.sources[name].refresh(self._index)
            except ServiceError as error:
                self.indexed[name] = 0
                self.notes.append(f"Of {name}, only what was indexed before was searched: {error}")
            if self.indexed[name]:
                say(name, f"indexed {counted(self.indexed[name], 'document')}", done=True)


def local_sources(store: Store, repository: Repository) -> dict[SourceName, Source]:
    return {"repository": RepositorySource(repository), "history": HistorySource(store, repository.key)}


def interleaved(rankings: Iterable[Sequence[Passage]]) -> list[Passage]:
    """The best of each, then the second best of each, with no passage twice."""
    return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*rankings)))))
