"""Records on this machine's disk, for commands that start no Prefect."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from citriage.errors import StateError
from citriage.frozen import digest
from citriage.home import home
from citriage.state.store import Busy, Store

# How Prefect's `ResultStore` describes a JSON result, so that each reads what the other wrote.
RESULT_METADATA = {"serializer": {"type": "json", "object_encoder": None, "object_decoder": None}}


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root

    def get(self, key: str) -> object | None:
        try:
            return json.loads(json.loads((self.root / key).read_bytes())["result"])  # type: ignore[no-any-return]
        except FileNotFoundError:
            return None

    def put(self, key: str, document: object) -> None:
        result = {"metadata": RESULT_METADATA, "result": json.dumps(document)}
        write_atomically(self.root / key, json.dumps(result).encode())

    @contextmanager
    def lock(self, name: str, *, wait: bool = True) -> Iterator[None]:
        """The kernel frees it when its holder dies."""
        file = self.root / "locks" / digest(name)
        try:
            held = FileLock(file).acquire(blocking=wait, poll_interval=0.005)
        except Timeout:
            raise Busy(name) from None
        except OSError as error:
            raise StateError(f"no lock can be made in {file.parent}: {error.strerror}") from error
        with held:
            try:
                yield
            finally:
                file.unlink(missing_ok=True)  # `filelock` notices this, where it waits for the same file


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def local_folder() -> Folder:
    return Folder(home() / "state")


def local_store() -> Store:
    return Store(local_folder())
