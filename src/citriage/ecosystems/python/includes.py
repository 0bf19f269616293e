"""Follows `-r` and `-c` from a project's commands through its requirements files."""

import posixpath
import re
from collections.abc import Iterable

from citriage.ecosystems.packages import Project

_INCLUDE = re.compile(
    r"(?<!\S)(?:-([rc])\s*|--(?:(r)equirement|(c)onstraint)s?[\s=]+)['\"]?([\w./-]+\.(?:txt|in))"
)


def included(project: Project, texts: Iterable[tuple[str, str]]) -> dict[str, bool]:
    """Each file that these texts, given with their folders, lead to, and whether it only constrains."""
    waiting = list(texts)
    found: dict[str, bool] = {}
    while waiting:
        folder, text = waiting.pop(0)
        for *kind, name in _INCLUDE.findall(text):
            file = posixpath.normpath(posixpath.join(folder, name))
            if file in project.files and file not in found:
                found[file] = "c" in kind
                waiting.append((posixpath.dirname(file), project.text(file)))
    return found
