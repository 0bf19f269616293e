"""A web application in a process of its own, which ends when its parent does, even on SIGKILL."""

import gc
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from typing import IO, Self

from citriage.errors import ServiceError

SERVER = "prefect.server.api.server:create_app"
EMBEDDED = "citriage.deployments.embedded:create_app"
RECEIVER = "citriage.deployments.receiver:create_app"
SHORTEST_LIFE = 5
STOP_SECONDS = 5


class Child:
    """The parent holds the socket, so callers wait and are not refused while the child starts again."""

    def __init__(
        self,
        name: str,
        factory: str,
        listener: socket.socket,
        env: Mapping[str, str],
        log: IO[str] | None = None,
    ) -> None:
        self._log = log
        self.name, self._factory, self._listener, self._env = name, factory, listener, env

    def __enter__(self) -> Self:
        self._started = time.monotonic()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, self._factory, str(self._listener.fileno())],
            env={**os.environ, **self._env},
            pass_fds=[self._listener.fileno()],
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,  # it must outlive Ctrl-C, to record how the runs ended
        )
        return self

    def revive(self) -> bool:
        """Whether it had ended. One that ended by a fault of its own, or at once, would only do so again."""
        if (status := self._process.poll()) is None:
            return False
        self._process.communicate()
        if status > 0 or time.monotonic() - self._started < SHORTEST_LIFE:
            raise ServiceError(f"{self.name} has ended, with the status {status}")
        self.__enter__()
        return True

    def __exit__(self, *_: object) -> None:
        if self._process.returncode is None:
            try:
                self._process.communicate(timeout=STOP_SECONDS)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()


def _serve(factory: str, listener: socket.socket) -> int:
    gc.disable()  # loading makes only objects that stay
    import uvicorn

    config = uvicorn.Config(factory, factory=True, log_level="error", timeout_graceful_shutdown=2)
    config.load()
    gc.freeze()
    gc.enable()
    server = uvicorn.Server(config)

    def stop_with_parent() -> None:
        sys.stdin.read()
        server.should_exit = True
        time.sleep(2 * STOP_SECONDS)
        os._exit(0)

    threading.Thread(target=stop_with_parent, daemon=True).start()
    server.run([listener])
    return 0 if server.started else 1


if __name__ == "__main__":
    os._exit(_serve(sys.argv[1], socket.socket(fileno=int(sys.argv[2]))))  # unloading Prefect takes a second
