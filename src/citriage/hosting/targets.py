"""The ways to name a hosted repository or one of its runs. Quick to import."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from citriage.errors import InputError

NAME = r"(?P<repository>[A-Za-z0-9][\w-]{0,38}/(?!\.\.?(?:/|$))[\w.-]{1,100}?)(?:\.git)?"
RUN = r"/actions/runs/(?P<run>\d{1,18})(?:/attempts/(?P<attempt>\d{1,4}))?(?:/jobs?/\d+|/workflow|/usage)?"
SHORT = re.compile(NAME, re.ASCII)
URL = re.compile(
    rf"https?://(?:www\.)?(?P<host>[\w.-]+)(?::\d+)?/{NAME}(?:{RUN})?/?(?:[?#]\S*)?", re.ASCII | re.I
)


class Target(NamedTuple):
    repository: str
    run: int | None = None
    attempt: int | None = None
    host: str | None = None


def hosted_target(text: str) -> Target | None:
    """None for a local repository. A folder that exists comes first."""
    return None if Path(text).is_dir() else parse_target(text)


def parse_target(text: str) -> Target | None:
    """None for what can only be a path."""
    if found := SHORT.fullmatch(text.strip()):
        return Target(found["repository"].lower())
    if found := URL.fullmatch(text.strip()):
        run, attempt = (int(found[name]) if found[name] else None for name in ("run", "attempt"))
        return Target(found["repository"].lower(), run, attempt, found["host"].lower())
    if "://" in text:
        raise InputError(
            "a URL must be that of a repository or a run: https://HOST/OWNER/REPO/actions/runs/ID"
        )
    return None


def refuse_local_options(given: Mapping[str, object]) -> None:
    for name in ("log", "passing", "last_green", "no_sandbox"):
        if given.get(name):
            raise InputError(f"--{name.replace('_', '-')} is for a local repository, not one on GitHub")
