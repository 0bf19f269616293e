"""The secrets that guard `citriage serve`. There is no way to run it without them."""

import os
import secrets
import shlex
from collections.abc import Mapping
from pathlib import Path

from citriage.errors import InputError
from citriage.home import home
from citriage.state.folder import write_atomically

API_URL = "PREFECT_API_URL"
API_CREDENTIAL = "PREFECT_API_AUTH_STRING"
WEBHOOK_SECRET = "GITHUB_WEBHOOK_SECRET"
LOOPBACK = ("127.0.0.1", "localhost", "::1")
SHORTEST_SECRET = 20


def secrets_file() -> Path:
    """For a shell to source. Only its owner can read it."""
    return home() / "serve.env"


def secret(name: str, host: str) -> str:
    """The one in the environment, else the one from the last start, else a new one."""
    user = "citriage:" if name == API_CREDENTIAL else ""
    value = os.environ.get(name, "").strip() or _saved().get(name) or user + secrets.token_urlsafe()
    if host not in LOOPBACK and len(value) < SHORTEST_SECRET:
        raise InputError(
            f"to listen on {host!r}, {name} must have {SHORTEST_SECRET} characters or more: "
            f"unset it and take it out of {secrets_file()}, and one is made"
        )
    return value


def names_other_server() -> bool:
    """A shell that has sourced our file names our own."""
    return os.environ.get(API_URL, "") not in ("", _saved().get(API_URL))


def adopt(settings: Mapping[str, str]) -> None:
    """For this process and its children, and for the next start."""
    os.environ.update(settings)
    lines = [f"export {name}={shlex.quote(value)}\n" for name, value in settings.items()]
    write_atomically(secrets_file(), "".join(lines).encode())


def _saved() -> dict[str, str]:
    try:
        words = shlex.split(secrets_file().read_text(encoding="utf-8-sig"), comments=True)
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise InputError(
            f"{secrets_file()} cannot be read ({error}): mend it, or delete it for new secrets"
        ) from error
    return dict(word.split("=", 1) for word in words if "=" in word)
