"""Stores that write nothing to the disk."""

from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from citriage.state.store import Store

T = TypeVar("T")


class Memory:
    """A shelf for one thread."""

    def __init__(self) -> None:
        self._documents: dict[str, object] = {}

    def get(self, key: str) -> object | None:
        return self._documents.get(key)

    def put(self, key: str, document: object) -> None:
        self._documents[key] = document

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[None]:
        return nullcontext()


class Sketch(Store):
    """Reads through to the real store and takes its locks, but keeps its own writes in memory."""

    def __init__(self, real: Store) -> None:
        self._real = real
        super().__init__(Memory())

    def read(self, key: str, kind: type[T]) -> T | None:
        record = super().read(key, kind)
        return self._real.read(key, kind) if record is None else record

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[None]:
        return self._real.lock(name, wait=wait)
