"""The state store, on Prefect's result persistence."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from prefect.filesystems import WritableFileSystem
from prefect.results import ResultStore
from prefect.serializers import JSONSerializer

from citriage.state.folder import local_folder, write_atomically
from citriage.state.store import SHARED_STORAGE, Store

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


class Results:
    def __init__(
        self, storage: WritableFileSystem, lock: Callable[..., AbstractContextManager[None]]
    ) -> None:
        self._results = ResultStore(result_storage=storage, serializer=JSON, cache_result_in_memory=False)
        self.lock = lock

    def get(self, key: str) -> object | None:
        # Not `exists`, which takes a damaged record for a missing one.
        try:
            document: object = self._results.read(key).result
        except FileNotFoundError:
            return None
        return document or {}  # so that a stored `null` counts as damaged too

    def put(self, key: str, document: object) -> None:
        self._results.write(document, key=key)


def open_store() -> Store:
    if block := os.environ.get(SHARED_STORAGE):
        from .bucket import open_bucket

        bucket = open_bucket(block)
        return Store(Results(bucket, bucket.lock))
    folder = local_folder()
    return Store(Results(AtomicFolder(basepath=folder.root), folder.lock))
