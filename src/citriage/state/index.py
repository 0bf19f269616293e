"""An ordered list of keys, since result storage cannot list."""

from collections.abc import Iterator

from citriage.frozen import Frozen
from citriage.state.store import Store

PAGE_SIZE = 100


class Page(Frozen):
    number: int = 0
    entries: tuple[str, ...] = ()


class Index:
    """Adding, and reading the newest, cost the same however long it has grown."""

    def __init__(self, store: Store, name: str) -> None:
        self._store = store
        self._folder = f"indexes/{name}"

    def add(self, entry: str) -> None:
        self._store.update(f"{self._folder}/newest", Page, lambda page: self._with(page or Page(), entry))

    def newest_first(self) -> Iterator[str]:
        page = self._store.read(f"{self._folder}/newest", Page)
        while page:
            yield from reversed(page.entries)
            page = self._store.read(f"{self._folder}/{page.number - 1}", Page) if page.number else None

    def _with(self, page: Page, entry: str) -> Page:
        if entry in page.entries:
            return page
        if len(page.entries) < PAGE_SIZE:
            return Page(number=page.number, entries=(*page.entries, entry))
        self._store.write(f"{self._folder}/{page.number}", page)
        return Page(number=page.number + 1, entries=(entry,))
