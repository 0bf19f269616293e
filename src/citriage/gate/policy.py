"""Which paths each kind of fix may touch."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import re2
from pathspec import GitIgnoreSpec

from citriage.config import load_config
from citriage.errors import InputError
from citriage.frozen import Frozen
from citriage.gate import paths
from citriage.gate.model import Kind
from citriage.gate.wording import listed
from citriage.text import encodable
from citriage.workspace.repository import Repository

SOURCE_FOLDERS = ("src/", "lib/")
PROTECTED_FOLDERS = ("auth/", "billing/")
MAX_FILES = 3

_NEVER_IN_A_BUG_FIX = (
    (paths.is_test, "is a test, or something that tests compare with"),
    (paths.is_start_up_hook, "is loaded by the interpreter or the test runner in place of the source"),
    (paths.is_manifest, "is a manifest, which only a dependency fix may change"),
    (paths.is_lock, "is a lock file, which only a dependency fix may change"),
    (paths.is_settings, "holds the settings of a tool"),
)


class Policy(Frozen):
    writable: tuple[str, ...] | None = SOURCE_FOLDERS
    """What a bug fix may touch, as in `.gitignore`. None: all source, wherever it lies."""
    protected: tuple[str, ...] = PROTECTED_FOLDERS
    """What no fix may touch."""
    max_files: int = MAX_FILES
    """For a bug fix."""

    def refusal(self, path: str, kind: Kind) -> str | None:
        """Why this kind of fix may not touch the path without a person."""
        if self.protects(path):
            return f"{path} is protected"
        if paths.is_ci(path):
            return f"{path} is CI configuration, which needs approval"
        if kind == "bug":
            return self._bug_refusal(path)
        if kind == "dependency" and not (paths.is_manifest(path) or paths.is_lock(path)):
            return f"{path} is neither a manifest nor a lock file"
        return None

    def protects(self, path: str) -> bool:
        # On macOS and Windows, `src/Auth/` is `src/auth/`.
        return matches(tuple(map(fold, self.protected)), fold(path))

    def _bug_refusal(self, path: str) -> str | None:
        for applies, reason in _NEVER_IN_A_BUG_FIX:
            if applies(path):
                return f"{path} {reason}"
        if self.writable is None:
            return None if paths.is_source(path) else f"{path} is not source code"
        if not matches(self.writable, path):
            return f"{path} is outside the writable paths ({', '.join(self.writable) or 'there are none'})"
        return None


def load_policy(repository: Repository, commit: str) -> Policy:
    """The policy as of a trusted commit: never pass the patched one."""
    config = load_config(repository, commit)
    writable = _default_writable(repository.files(commit)) if config.writable is None else config.writable
    return Policy(
        writable=writable,
        protected=PROTECTED_FOLDERS if config.protected is None else config.protected,
        max_files=MAX_FILES if config.max_files is None else config.max_files,
    )


def matches(patterns: tuple[str, ...], path: str) -> bool:
    """As in `.gitignore`. Raises `InputError` for a pattern that is none."""
    return _spec(patterns).match_file(encodable(path))


def fold(path: str) -> str:
    """The path as a file system that ignores letter case sees it."""
    return unicodedata.normalize("NFKC", path).casefold()


def _default_writable(files: Sequence[str]) -> tuple[str, ...] | None:
    source = [path for path in files if paths.is_product(path)]
    elsewhere = sum(not paths.in_source_folder(path) for path in source)
    return None if 2 * elsewhere > len(source) else SOURCE_FOLDERS


@cache
def _spec(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    lines = (pattern.removeprefix(".") if pattern.startswith("./") else pattern for pattern in patterns)
    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error, re2.error) as error:
        raise InputError(
            f"{listed(patterns)!r:.200} must be patterns as in .gitignore: {error!s:.100}"
        ) from error
