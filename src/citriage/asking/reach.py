"""Which sources a question may use: the operator's file decides, and the asker can only narrow it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from citriage.errors import InputError
from citriage.hosting.targets import Target
from citriage.operator import (
    SOURCES,
    Asking,
    Operator,
    SourceName,
    has_operator_file,
    load_operator,
    operator_file,
)
from citriage.workspace.origins import LocalOrigin
from citriage.workspace.repository import Repository

REMOTE = re.compile(r"(?:\w+://)?(?:[^@/]+@)?([\w.-]+)(?::\d+)?[:/]([\w-]+/[\w.-]+?)(?:\.git)?/?")


class Reach(NamedTuple):
    sources: list[SourceName]
    settings: Asking
    github: Target | None


def reach_of(repository: Repository, hosted: Target | None, named: Sequence[SourceName] | None) -> Reach:
    """A clone has the settings of its `origin` where the operator lists that, and else the defaults."""
    operator = load_operator() if has_operator_file() else Operator()
    github = hosted or _origin_of(repository)
    listed = operator.repositories.get(github.repository) if github else None
    settings = (listed or operator.defaults).ask
    on_github = github and (listed or (not has_operator_file() and (hosted or "github" in (named or ()))))
    obstacles = {
        "github": "" if on_github else f"{repository.name} has no `origin` on GitHub that the operator lists",
        "slack": "" if settings.slack_channels else f"{operator_file()} names no ask.slack_channels",
    } | {
        name: f"{operator_file()} leaves it out of ask.sources"
        for name in SOURCES
        if name not in settings.sources
    }
    for name in named or ():
        if obstacles.get(name):
            raise InputError(f"{name} cannot be searched: {obstacles[name]}")
    if not (sources := [name for name in named or SOURCES if not obstacles.get(name)]):
        raise InputError(f"{operator_file()} leaves no source to search in ask.sources")
    return Reach(sources, settings, github)


def _origin_of(repository: Repository) -> Target | None:
    source = repository.source
    address = source.git.ask("config", "remote.origin.url") if isinstance(source, LocalOrigin) else None
    found = REMOTE.fullmatch(address or "")
    return Target(found[2].lower(), host=found[1].lower()) if found else None
