"""Prefect's embedded server, as a child that ends when its parent does, even on SIGKILL."""

import asyncio
import gc
import os
import socket
import sys
import threading

from filelock import FileLock


def serve(listener: socket.socket) -> None:
    gc.disable()  # loading Prefect makes only objects that stay
    import uvicorn
    from prefect.server.api.server import create_app

    _migrate()
    server = uvicorn.Server(uvicorn.Config(create_app(ephemeral=True, final=True), log_level="error"))
    gc.freeze()
    gc.enable()

    def stop_with_parent() -> None:
        sys.stdin.read()
        server.should_exit = True

    threading.Thread(target=stop_with_parent, daemon=True).start()
    server.run([listener])


def _migrate() -> None:
    """Under a lock, since two first runs would race."""
    from prefect.server.database import provide_database_interface
    from prefect.settings import get_current_settings

    with FileLock(get_current_settings().home / "migration.lock"):
        asyncio.run(provide_database_interface().create_db())


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)  # unloading Prefect takes a second
