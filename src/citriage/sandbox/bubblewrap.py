"""The sandbox for Linux: namespaces in which only what is mounted by name exists."""

import json
import os
import select
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Event

from citriage.home import home
from citriage.sandbox import bridge
from citriage.sandbox.egress import OFFLINE, THROUGH_THE_PROXY
from citriage.sandbox.model import SHELL, Command, Completed, Limits, Mount, NoSandbox
from citriage.sandbox.overlays import OVERLAYERS, Overlay, Overlayer
from citriage.sandbox.proxy import Proxy
from citriage.sandbox.supervision import Supervisor

# Never root inside: PostgreSQL refuses to run as root, and CI's own user is not root either.
USER, USER_ID = "runner", 1001
SCRIPT, BRIDGE = "/run/citriage/script", "/run/citriage/bridge.py"
THREADS_PER_PROCESS = 16
STARTED = "started\n"
"""Printed before the command, so that a sandbox that fails is never taken for a red check."""
CONFINEMENT = (
    *("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--new-session", "--die-with-parent"),
    *("--uid", str(USER_ID), "--gid", str(USER_ID), "--hostname", USER),
    *("--proc", "/proc", "--dev", "/dev", "--symlink", "/tmp", "/var/tmp"),
)
SYSTEM = ("bin", "sbin", "lib", "lib32", "lib64", "nix/store", "sys/devices/system/cpu")
USR = ("bin", "sbin", "lib*", "include", "share", "*-linux-*")
# /etc and /usr/local/etc also hold passwords and keys, which root reads with no capability at all.
ETC = (
    *("alternatives", "ld.so.*", "localtime", "timezone", "os-release", "lsb-release", "debian_version"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "crypto-policies"),
    *("pki/tls/certs", "pki/tls/cert.pem", "pki/ca-trust", "pki/java"),
    *("protocols", "services", "mime.types", "magic", "fonts", "terminfo", "locale.alias", "perl"),
    *("python3*", "java*", ".java", "maven/m2.conf", "maven/logging"),
)
MEND = "Install bubblewrap and allow it user namespaces, or pass --no-sandbox for a repository that you trust"


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    overlayer: Overlayer | None
    isolated = True

    @property
    def overlays(self) -> bool:
        return self.overlayer is not None

    @staticmethod
    def find() -> "Bubblewrap":
        program = shutil.which("bwrap")
        if program is None:
            raise NoSandbox(f"there is no sandbox: bwrap is not on PATH. {MEND}")
        return _probe(program, home())

    def run(self, command: Command, limits: Limits, cancelled: Event) -> Completed:
        with ExitStack() as stack:
            proxy = stack.enter_context(Proxy(command.egress)) if command.egress else None
            process, init = self._start(command, limits, proxy, stack)
            done = Supervisor(process, limits, cancelled).finish(lambda: _end_all(process, init))
        if done.exit_code and not done.timed_out and not done.output.startswith(STARTED):
            raise NoSandbox(f"the sandbox does not start ({' '.join(done.output.split())}). {MEND}")
        # Few clients show what a proxy answered.
        refusals = "".join(f"{line}\n" for line in sorted(proxy.refusals)[:10]) if proxy else ""
        return done.but(output=done.output.removeprefix(STARTED) + refusals)

    def _start(
        self, command: Command, limits: Limits, proxy: Proxy | None, stack: ExitStack
    ) -> tuple[subprocess.Popen[bytes], int | None]:
        files = _Files(stack)
        wrapper, mounting = self._mounting(command.mounts)
        options = [*_system(), *mounting, *_options(command)]
        for target, content in _made_files(command).items():
            options += ["--ro-bind-data", str(files.holding(content)), target]
        info, info_inside = files.pipe()
        options += ["--info-fd", str(info_inside), "--remount-ro", "/", "--remount-ro", "/dev"]
        # In a file, so that no variable shows in the list of processes.
        arguments = files.holding("".join(f"{option}\0" for option in options))
        process = subprocess.Popen(
            [*wrapper, self.program, "--args", str(arguments), "/bin/bash", "-pc", _launcher(limits, proxy)],
            env={},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[*files.passed, *([proxy.channel.fileno()] if proxy else [])],
            start_new_session=True,
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        files.close_passed()
        return process, _init_process(info, stack)

    def _mounting(self, mounts: Sequence[Mount]) -> Overlay:
        wrapper: list[str] = []
        options: list[str] = []
        for mount in sorted(mounts, key=lambda mount: mount.target):
            if mount.lower and self.overlayer:
                overlay = self.overlayer(mount)
                wrapper += overlay.wrapper
                options += overlay.options
            else:
                options += ["--bind" if mount.writable else "--ro-bind-try", str(mount.source), mount.target]
        return Overlay(wrapper, options)


class _Files:
    """Descriptors for bwrap to inherit."""

    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.passed: list[int] = []
        stack.callback(self.close_passed)

    def holding(self, content: str) -> int:
        self.passed.append(os.memfd_create("citriage"))
        os.pwrite(self.passed[-1], os.fsencode(content), 0)
        return self.passed[-1]

    def pipe(self) -> tuple[int, int]:
        ours, theirs = os.pipe()
        self.stack.callback(os.close, ours)
        self.passed.append(theirs)
        return ours, theirs

    def close_passed(self) -> None:
        while self.passed:
            os.close(self.passed.pop())


def _init_process(info: int, stack: ExitStack) -> int | None:
    """A handle on process 1 of the sandbox, which the kernel lets end only after all the others."""
    report = b"".join(iter(lambda: os.read(info, 4096), b""))
    try:
        handle = os.pidfd_open(json.loads(report)["child-pid"])
    except (ValueError, OSError):  # it never started, or is over already
        return None
    stack.callback(os.close, handle)
    return handle


def _end_all(process: subprocess.Popen[bytes], init: int | None) -> None:
    process.kill()
    if init is not None:
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(init, signal.SIGKILL)
        ended = select.poll()
        ended.register(init, select.POLLIN)
        ended.poll()


def _options(command: Command) -> Iterator[str]:
    yield from ("--ro-bind", bridge.__file__, BRIDGE)
    yield "--clearenv"
    for name, value in {**(THROUGH_THE_PROXY if command.egress else OFFLINE), **command.env}.items():
        yield from ("--setenv", name, value)
    yield from ("--chdir", command.directory)


def _launcher(limits: Limits, proxy: Proxy | None) -> str:
    """The kernel's own limits back up the supervisor, and the command goes first if memory runs out."""
    threads = THREADS_PER_PROCESS * limits.processes
    bounds = f"ulimit -c 0; ulimit -f {limits.file_bytes // 1024}; ulimit -u {threads}"
    steps = [f"{{ {bounds}; echo 1000 >/proc/self/oom_score_adj; true; }} 2>/dev/null"]
    if proxy:
        channel = proxy.channel.fileno()
        bridging = [os.path.realpath(sys.executable), "-IS", BRIDGE, str(channel), *map(str, proxy.ports)]
        steps += [shlex.join(bridging), f"exec {channel}>&-"]
    return " && ".join([*steps, f"printf '{STARTED}'", f"exec {shlex.join([*SHELL, SCRIPT])}"])


def _made_files(command: Command) -> dict[str, str]:
    names = " ".join(["localhost", USER, *command.hostnames])
    return {
        SCRIPT: command.script,
        "/etc/passwd": f"{USER}:x:{USER_ID}:{USER_ID}::{command.env.get('HOME', '/')}:/bin/bash\n",
        "/etc/group": f"{USER}:x:{USER_ID}:\n",
        "/etc/nsswitch.conf": "hosts: files\n",
        "/etc/hosts": f"127.0.0.1 {names}\n::1 localhost\n",
    }


@cache
def _system() -> tuple[str, ...]:
    root = Path("/")
    patterns = [*SYSTEM, *(f"{top}/{name}" for top in ("usr", "usr/local") for name in USR)]
    options = list(CONFINEMENT)
    for path in (
        path for pattern in [*patterns, *(f"etc/{name}" for name in ETC)] for path in root.glob(pattern)
    ):
        is_alias = path.is_symlink() and path.resolve().is_relative_to("/usr")
        options += ["--symlink", str(path.resolve())] if is_alias else ["--ro-bind-try", str(path)]
        options.append(str(path))
    return tuple(options)


@cache
def _probe(program: str, folder: Path) -> Bubblewrap:
    """Overlays need Linux 5.11, and a file system under `folder` that bears them."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        upper, lower = Path(scratch, "upper"), Path(scratch, "lower")
        upper.mkdir()
        (lower / "folder").mkdir(parents=True)
        mount = Mount(upper, "/probe", writable=True, lower=[lower])
        for overlayer in OVERLAYERS:
            with suppress(NoSandbox, FileNotFoundError):
                sandbox, trial = (
                    Bubblewrap(program, overlayer),
                    Command("rmdir folder; mkdir folder", "/probe", {}, [mount]),
                )
                if sandbox.run(trial, Limits(), Event()).exit_code == 0:
                    return sandbox
    sandbox = Bubblewrap(program, overlayer=None)
    sandbox.run(Command("true", "/", {}), Limits(), Event())
    return sandbox
