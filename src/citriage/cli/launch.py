"""Prepares this process to run a flow. Nothing here may follow the first import of Prefect."""

import atexit
import os
import secrets
import signal
import socket
import tomllib
from contextlib import suppress
from pathlib import Path

from citriage.deployments import children
from citriage.errors import ServiceError
from citriage.home import home

PREFECT_DEFAULTS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",  # the commands draw their own progress
    "PREFECT_CLIENT_RETRY_EXTRA_CODES": "500",  # a server under load can fail one request
}
START_SECONDS = 180


def enter_home() -> None:
    """Prefect reads settings from the current folder, which must never be a checkout under repair.

    Make every path that the user gave absolute first.
    """
    os.environ["CITRIAGE_HOME"] = str(home())
    if given := os.environ.get("PREFECT_HOME"):
        os.environ["PREFECT_HOME"] = str(Path(given).expanduser().resolve())
    os.chdir(home())
    for name, value in PREFECT_DEFAULTS.items():
        os.environ.setdefault(name, value)


def connect() -> str:
    """Waits for the Prefect server that is configured, or else an embedded one, and says which it is."""
    enter_home()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    embedded = not (os.environ.get("PREFECT_API_URL") or _profile_url())
    if embedded:
        _start_embedded()
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True, httpx_settings={"timeout": START_SECONDS}) as client:
        try:
            client.hello()
        except Exception as error:
            where = (
                f"see {_server_log()}" if embedded else "check PREFECT_API_URL and PREFECT_API_AUTH_STRING"
            )
            raise ServiceError(
                f"the Prefect server does not answer ({type(error).__name__}): {where}"
            ) from error
    return "the embedded server" if embedded else "the configured server"


def _profile_url() -> str | None:
    folder = Path(os.environ.get("PREFECT_HOME") or "~/.prefect").expanduser()
    with suppress(OSError, ValueError, KeyError):
        saved = tomllib.loads(
            Path(os.environ.get("PREFECT_PROFILES_PATH") or folder / "profiles.toml").read_text()
        )
        return str(saved["profiles"][os.environ.get("PREFECT_PROFILE") or saved["active"]]["PREFECT_API_URL"])
    return None


def _start_embedded() -> None:
    """The socket listens at once, so the server loads while this process does, and no one polls."""
    credential = f"citriage:{secrets.token_urlsafe()}"
    settings = {"PREFECT_SERVER_API_AUTH_STRING": credential, "PREFECT_SERVER_UI_ENABLED": "false"}
    with socket.create_server(("127.0.0.1", 0)) as listener, _server_log().open("w") as log:
        server = children.Child("the embedded server", children.EMBEDDED, listener, settings, log).__enter__()
        os.environ["PREFECT_API_URL"] = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
    os.environ["PREFECT_API_AUTH_STRING"] = credential
    atexit.register(server.__exit__)  # registered before Prefect's own, so it runs after their last requests


def _server_log() -> Path:
    return home() / "embedded-server.log"
