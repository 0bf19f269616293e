"""Reads and writes typed records, wherever they are kept."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, TypeAdapter

from citriage.errors import CitriageError, StateError

T = TypeVar("T")

FORMAT = 1
SHARED_STORAGE = "CITRIAGE_STORAGE_BLOCK"
"""The variable that names a Prefect storage block, where several machines share the state."""


class Busy(CitriageError):
    """Someone else holds the lock."""


class Shelf(Protocol):
    """Keeps JSON documents by key. A write is all or nothing."""

    def get(self, key: str) -> object | None:
        """None only where nothing was ever put; any fault raises."""

    def put(self, key: str, document: object) -> None: ...

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[None]:
        """Raises `Busy` where it is held and `wait` is false."""


class Envelope(BaseModel):
    format: int
    record: Any


class Store:
    """Keys are paths made by code, from fixed words and digests."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def read(self, key: str, kind: type[T]) -> T | None:
        """A damaged record stops the run: read as "none", it could repeat a payment or an effect."""
        try:
            if (document := self._shelf.get(f"{key}.json")) is None:
                return None
            envelope = Envelope.model_validate(document)
            if envelope.format != FORMAT:
                raise StateError(
                    f"the record {key} has format {envelope.format}: upgrade citriage to read it"
                )
            record: T = _adapter(kind).validate_python(envelope.record)  # type: ignore[arg-type]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise StateError(
                f"the record {key}.json cannot be read ({type(error).__name__}): restore it, or delete it to forget it"
            ) from error
        return record

    def write(self, key: str, record: object) -> None:
        value = _adapter(Any).dump_python(record, mode="json")
        try:
            self._shelf.put(f"{key}.json", {"format": FORMAT, "record": value})
        except OSError as error:
            raise StateError(f"the record {key} cannot be written: {error.strerror or error}") from error

    def update(self, key: str, kind: type[T], change: Callable[[T | None], T]) -> T:
        """Safe against other threads, processes and workers."""
        with self.lock(key):
            record = change(self.read(key, kind))
            self.write(key, record)
        return record

    def once(self, key: str, kind: type[T], compute: Callable[[], T]) -> T:
        """The stored record, or else a new one, which is stored."""
        if (record := self.read(key, kind)) is None:
            record = compute()
            self.write(key, record)
        return record

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[None]:
        return self._shelf.lock(name, wait=wait)

    def is_locked(self, name: str) -> bool:
        try:
            with self.lock(name, wait=False):
                return False
        except Busy:
            return True


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
