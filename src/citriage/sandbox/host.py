"""No sandbox at all: commands run on the machine itself, with an environment and a home of their own."""

import os
import signal
import subprocess
import tempfile
import uuid
from contextlib import suppress
from threading import Event

import psutil

from citriage.sandbox.model import SHELL, Command, Completed, Limits
from citriage.sandbox.supervision import Supervisor, descendants

MARK = "CITRIAGE_COMMAND"
# The watcher reads a pipe that only citriage holds open, so the group ends even if citriage is killed.
WATCHED = 'exec 3<&0; (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-'


class Host:
    isolated = False
    overlays = False

    def run(self, command: Command, limits: Limits, cancelled: Event) -> Completed:
        mark = uuid.uuid4().hex
        proxies = command.egress.proxies if command.egress else {}
        env = {**{f"{scheme}_proxy": url for scheme, url in proxies.items()}, **command.env, MARK: mark}
        with tempfile.NamedTemporaryFile(suffix=".sh", buffering=0) as script:
            script.write(os.fsencode(command.script))
            with subprocess.Popen(
                ["/bin/sh", "-c", WATCHED, "sh", *SHELL, script.name],
                cwd=command.directory,
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            ) as process:
                return Supervisor(process, limits, cancelled).finish(lambda: _end_all(process, mark))


def _end_all(process: subprocess.Popen[bytes], mark: str) -> None:
    """A daemon leaves its parent and its group, but seldom its environment."""
    family = descendants(process.pid) if process.returncode is None else []
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    marked = [other for other in psutil.process_iter() if _is_marked(other, mark)]
    for member in family + marked:
        with suppress(psutil.Error):
            member.kill()


def _is_marked(process: psutil.Process, mark: str) -> bool:
    try:
        return process.environ().get(MARK) == mark
    except (psutil.Error, OSError):
        return False
