"""Object storage that several machines share, such as S3."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from prefect.blocks.core import Block
from prefect.filesystems import RemoteFileSystem, WritableFileSystem
from pydantic import PrivateAttr

from citriage.errors import InputError, StateError
from citriage.state.store import SHARED_STORAGE

from .locks import ServerLocks


class Bucket(WritableFileSystem):
    """Each object whole. `RemoteFileSystem` opens one first, and then fails if a worker has replaced it."""

    _block_type_name = "citriage Bucket"

    remote: RemoteFileSystem
    _locks: ServerLocks = PrivateAttr(default_factory=ServerLocks)

    def read_path(self, path: str, _sync: bool = True) -> bytes:  # type: ignore[override]
        with self._reaching(path) as address:
            return bytes(self.remote.filesystem.cat_file(address, start=0))  # as a range, it is one request

    def write_path(self, path: str, content: bytes, _sync: bool = True) -> None:  # type: ignore[override]
        self._locks.check()
        with self._reaching(path) as address:
            self.remote.filesystem.pipe_file(address, content)

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[None]:
        return self._locks.hold(name, wait=wait)

    def _resolve_path(self, path: str) -> Path:
        """`ResultStore` asks an unsaved block for this."""
        return Path("/", path)

    @contextmanager
    def _reaching(self, path: str) -> Iterator[str]:
        try:
            yield f"{self.remote.basepath.rstrip('/')}/{path.lstrip('/')}"
        except FileNotFoundError:
            raise
        except Exception as error:  # each kind of storage has errors of its own
            raise StateError(f"the storage at {self.remote.basepath} cannot be used: {error}") from error


def open_bucket(name: str) -> Bucket:
    try:
        block = Block.load(name)
    except ValueError:  # how Prefect says that there is no such block
        block = None
    if not isinstance(block, RemoteFileSystem):
        raise InputError(f"{SHARED_STORAGE} must name a saved block remote-file-system/NAME, not {name!r}")
    return Bucket(remote=block)
