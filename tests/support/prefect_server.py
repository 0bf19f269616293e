"""One real Prefect server for many runs, and the `citriage` command as a user calls it."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

from citriage.deployments import children

CITRIAGE = str(Path(sys.executable).with_name("citriage"))


class PrefectServer:
    """Making one aims this process and its children at it, so do that before Prefect is imported.

    Entering it starts it.
    """

    def __init__(self):
        self._socket = socket.socket()
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # for `restart`
        self._socket.bind(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}/api"
        self._credential = f"tests:{secrets.token_hex()}"
        os.environ.update(PREFECT_API_URL=self.url, PREFECT_API_AUTH_STRING=self._credential)

    def __enter__(self):
        self._socket.listen()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", children.__name__, children.EMBEDDED, str(self._socket.fileno())],
            env=os.environ | {"PREFECT_SERVER_API_AUTH_STRING": self._credential},
            pass_fds=[self._socket.fileno()],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self._socket.close()
        urlopen(f"{self.url}/health", timeout=300).close()
        return self

    def restart(self, seconds):
        """Killed, and for this long every connection is refused."""
        self._process.kill()
        self._process.communicate()
        time.sleep(seconds)
        self._socket = socket.create_server(("127.0.0.1", urlsplit(self.url).port))
        self.__enter__()

    def __exit__(self, *_):
        if "prefect" in sys.modules:
            from prefect.events.worker import EventsWorker
            from prefect.logging.handlers import APILogWorker

            # Left until exit, they would retry against a server that has gone.
            APILogWorker.drain_all()
            EventsWorker.drain_all()
        self._process.kill()
        self._process.communicate()


def citriage(*arguments, cwd=None, env=None, timeout=900):
    """Runs the command. With `--json`, the result has the parsed output as `.json`."""
    done = subprocess.run(
        [CITRIAGE, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    if "--json" in arguments and done.stdout:
        done.json = json.loads(done.stdout)
    return done
