"""Tells what commands left lying about from the packages and compiler caches that are worth keeping."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from citriage.workspace import files

# Installed packages, and caches that their tools key by content or by the nanosecond.
KEPT = re.compile(
    r"work/(.*/)?(node_modules|\.tox|\.nox|\.yarn/(cache|unplugged))"
    r"|home/(\.cargo|\.rustup|go|\.m2|\.gradle|\.npm|\.bun|\.yarn)"
    r"|home/\.local/(bin|lib|python|python-seed|services|share/(uv|pnpm|pipx|virtualenvs|hatch))"
    r"|home/\.cache/(go-build|pip|uv|pypoetry|pre-commit|node|yarn|pnpm|ms-playwright|Cypress)",
    re.DOTALL,
)
KEPT_IF_IT_HOLDS = ("pyvenv.cfg", ".rustc_info.json")


def is_kept(path: str, layers: Sequence[Path]) -> bool:
    """For a folder, by its path from a site's root."""
    marks = (f"{layer}/{path}/{mark}" for layer in layers for mark in KEPT_IF_IT_HOLDS)
    return bool(KEPT.fullmatch(path)) or any(map(os.path.lexists, marks))


def untracked(
    layers: Sequence[Path], tracked: Collection[str], *, kept_too: bool = False
) -> Iterator[tuple[str, bool]]:
    """The other paths in the topmost layer, each with whether it is a folder. Links are always listed."""
    folders = folders_of(tracked)
    pending = ["home", "work"]
    while pending:
        parent = pending.pop()
        for entry in _entries(layers[0] / parent):
            path, is_folder = f"{parent}/{entry.name}", entry.is_dir(follow_symlinks=False)
            if is_folder and not kept_too and path not in folders and is_kept(path, layers):
                continue
            if is_folder:
                pending.append(path)
            if path not in (folders if is_folder else tracked) or not (
                is_folder or entry.is_file(follow_symlinks=False)
            ):
                yield path, is_folder


def folders_of(paths: Collection[str]) -> set[str]:
    parents = {path[: path.rfind("/") + 1] for path in paths}
    return {parent[: slash.start()] for parent in parents for slash in re.finditer("/", parent)}


def sweep(layers: Sequence[Path], tracked: Collection[str], *, kept_too: bool = False) -> None:
    root = layers[0]
    for entry in _entries(root):
        if entry.name not in ("home", "work") or not entry.is_dir(follow_symlinks=False):
            files.remove(Path(entry))
    for path, is_folder in reversed(list(untracked(layers, tracked, kept_too=kept_too))):
        if is_folder:
            with suppress(OSError):  # it holds something that is kept
                (root / path).rmdir()
        else:
            (root / path).unlink()


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    if not folder.is_dir() or folder.is_symlink():
        return []
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        folder.chmod(0o755)
    return list(os.scandir(folder))
