"""Prefect's embedded server, for a command that is given no other."""

import asyncio

from filelock import FileLock
from prefect.server.api import server
from prefect.server.database import provide_database_interface
from prefect.settings import get_current_settings
from starlette.types import ASGIApp


def create_app() -> ASGIApp:
    with FileLock(get_current_settings().home / "migration.lock"):  # two first runs would race
        asyncio.run(provide_database_interface().create_db())
    return server.create_app(ephemeral=True, final=True)
