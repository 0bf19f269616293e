"""Touches folders that untrusted code has written to, and never follows a link there."""

import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path, PurePosixPath

from citriage.errors import CitriageError, InputError

MAX_READ_BYTES = 256 * 2**20


def parts_of(path: str) -> tuple[str, ...]:
    parts = PurePosixPath(os.path.normpath(path)).parts
    if not parts or parts[0] in ("/", "//", "..") or "\0" in path:
        raise InputError(f"{path!r} is not a path inside the work tree")
    return parts


def kind_of(path: Path) -> int | None:
    """`stat.S_IFREG` or the like, of the link itself where it is one."""
    try:
        return stat.S_IFMT(path.lstat().st_mode)
    except OSError:
        return None


def locate(root: Path, path: str) -> Path | None:
    """The entry, if it exists and only real folders lead to it."""
    *folders, name = parts_of(path)
    for folder in folders:
        root = root / folder
        if kind_of(root) != stat.S_IFDIR:
            return None
    return root / name if kind_of(root / name) else None


def read(root: Path, path: str) -> bytes | None:
    """None for anything but a plain file: a link leads anywhere, and a pipe would block."""
    file = locate(root, path)
    if file is None or kind_of(file) != stat.S_IFREG or not os.access(file, os.R_OK):
        return None
    if file.stat().st_size > MAX_READ_BYTES:
        raise InputError(f"{path} is larger than {MAX_READ_BYTES // 2**20} MiB")
    return file.read_bytes()


def write(root: Path, path: str, content: bytes | None, mode: int | None = None) -> None:
    """Replaces whatever is in the way. None deletes."""
    present = locate(root, path)
    if mode is None:
        mode = present.lstat().st_mode & 0o777 if present and kind_of(present) == stat.S_IFREG else 0o644
    if present:
        remove(present)
    if content is not None:
        *folders, name = parts_of(path)
        file = make_folder(root, *folders) / name
        file.write_bytes(content)
        file.chmod(mode)


def make_folder(root: Path, *names: str) -> Path:
    for name in names:
        root = root / name
        if kind_of(root) != stat.S_IFDIR:
            remove(root)
            root.mkdir()
    return root


def remove(path: Path) -> None:
    """Also what was made read-only, as Go's module cache is."""
    if kind_of(path) != stat.S_IFDIR:
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):
        subprocess.run(["chmod", "-R", "u+rwx", path], capture_output=True)
        subprocess.run(["rm", "-rf", path], capture_output=True)


def copy_into(source: Path, target: Path) -> None:
    """Keeps links and times, and shares blocks where the file system can."""
    sharing = "-c" if sys.platform == "darwin" else "--reflink=auto"
    copied = subprocess.run(["cp", "-a", sharing, f"{source}/.", target], capture_output=True, text=True)
    if copied.returncode:
        raise CitriageError(f"cannot copy the environment: {copied.stderr.splitlines()[-1]}")
