"""The credentials that the operator lets one repository's set-up use."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from citriage.errors import InputError
from citriage.frozen import Frozen
from citriage.home import home


class Grant(Frozen):
    hosts: tuple[str, ...] = ()
    """`NAME` or `NAME:PORT`. The operator's logins for these, wherever their tools keep them, go along."""
    variables: tuple[str, ...] = ()
    """Passed on from citriage's own environment."""

    def covers(self, host: str | None) -> bool:
        return (host or "").lower() in {name.lower().partition(":")[0] for name in self.hosts}


def grant_for(origin: str) -> Grant:
    """From `grants.toml`, which has a table for each repository, named by its URL or its folder."""
    file = home() / "grants.toml"
    if not file.exists():
        return Grant()
    try:
        tables = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        grants = {_plain(name): Grant.model_validate(table) for name, table in tables.items()}
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{file}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{file}: {error}") from error
    return grants.get(_plain(origin), Grant())


def _plain(origin: str) -> str:
    if origin.startswith(("/", "~")):
        return str(Path(origin).expanduser().resolve())
    return origin.lower().rstrip("/").removesuffix(".git")
