"""The state store, on Prefect's result persistence."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from typing import Protocol

from httpx import HTTPStatusError
from prefect.client.orchestration import get_client
from prefect.concurrency.sync import concurrency
from prefect.exceptions import ObjectAlreadyExists
from prefect.filesystems import WritableFileSystem
from prefect.results import ResultStore, resolve_result_storage
from prefect.serializers import JSONSerializer

from citriage.frozen import digest
from citriage.state.folder import local_folder, write_atomically
from citriage.state.store import SHARED_STORAGE, Busy, Store

LEASE_SECONDS = 60  # Prefect's shortest; a dead worker keeps its locks this long
SHORTEST_PAUSE, LONGEST_PAUSE = 0.02, 1.0
JSON = JSONSerializer(object_encoder=None, object_decoder=None)  # plain data: no class is ever imported


class AtomicFolder(WritableFileSystem):
    """A local folder in which a crash never leaves half a file, as it can in `LocalFileSystem`."""

    _block_type_name = "citriage Atomic Folder"

    basepath: Path

    def read_path(self, path: str, _sync: bool = True) -> bytes:  # type: ignore[override]
        return (self.basepath / path).read_bytes()

    def write_path(self, path: str, content: bytes, _sync: bool = True) -> None:  # type: ignore[override]
        write_atomically(self.basepath / path, content)

    def _resolve_path(self, path: str) -> Path:
        """`ResultStore` asks an unsaved block for this."""
        return self.basepath / path


class Locks(Protocol):
    def __call__(self, name: str, *, wait: bool = True) -> AbstractContextManager[None]: ...


class Results:
    def __init__(self, storage: WritableFileSystem, locks: Locks) -> None:
        self._results = ResultStore(result_storage=storage, serializer=JSON, cache_result_in_memory=False)
        self.lock: Callable[..., AbstractContextManager[None]] = locks

    def get(self, key: str) -> object | None:
        # Not `exists`, which takes a damaged record for a missing one.
        try:
            document: object = self._results.read(key).result
        except FileNotFoundError:
            return None
        return document or {}  # so that a stored `null` counts as damaged too

    def put(self, key: str, document: object) -> None:
        self._results.write(document, key=key)


@contextmanager
def server_lock(name: str, *, wait: bool = True) -> Iterator[None]:
    """A mutex for all the workers of one Prefect server."""
    limit = f"citriage-{digest(name)}"
    with get_client(sync_client=True) as client, suppress(ObjectAlreadyExists):  # another worker was first
        client.upsert_global_concurrency_limit_by_name(limit, limit=1)
    with ExitStack() as held:
        pause = SHORTEST_PAUSE
        while not _took(held, limit):
            if not wait:
                raise Busy(name)
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE)
        yield


def _took(held: ExitStack, limit: str) -> bool:
    """One try: left to wait, Prefect would sleep for up to 30 seconds between tries."""
    try:
        held.enter_context(concurrency(limit, max_retries=0, lease_duration=LEASE_SECONDS, strict=True))
    except Exception as error:
        if (
            isinstance(error.__cause__, HTTPStatusError)
            and error.__cause__.response.status_code == HTTPStatus.LOCKED
        ):
            return False
        raise
    return True


def open_store() -> Store:
    if block := os.environ.get(SHARED_STORAGE):
        return Store(Results(resolve_result_storage(block, _sync=True), server_lock))  # type: ignore[call-arg,arg-type]
    folder = local_folder()
    return Store(Results(AtomicFolder(basepath=folder.root), folder.lock))
