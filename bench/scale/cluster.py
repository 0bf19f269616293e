"""What docs/scaling.md sets up, on loopback: PostgreSQL, S3 storage, a Prefect server, a receiver and two workers."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil
from s3fs import S3FileSystem

from citriage.recipe.model import Service
from citriage.sandbox.services import program_folder
from citriage.state.store import Store
from support.approvals import eventually
from support.docs import example
from support.service import Served

ROOT = Path(__file__).parents[2]
PREFECT = str(Path(sys.executable).with_name("prefect"))
PATIENCE = 600
WORKERS = ("worker-1", "worker-2")
STATE = "citriage/state"
GRPC_OFFSET = 10_000  # SeaweedFS listens this far above each port too


class Cluster(Served):
    """Each process has a home of its own, so they share only the server and the bucket."""

    def __init__(self, folder, operator, env):
        super().__init__(folder / "receiver", operator, env)
        self._folder, self._operator, self._held, self.parts = folder, operator, ExitStack(), {}
        self.options = ["--receiver-only"]

    def __enter__(self):
        with ExitStack() as self._held:
            self._start_storage()
            self._start_server(self._start_database())
            self._deploy()
            for name in WORKERS:
                self._start(name, PREFECT, "worker", "start", "--pool", "citriage", "--limit", "2")
            self._held.push(super().__exit__)
            super().__enter__()
            self._held = self._held.pop_all()
        self.parts["receiver"] = self._process
        return self

    def __exit__(self, *_):
        self._held.close()

    @property
    def store(self):
        return Store(_Bucket(self.s3))

    def cpu_seconds(self):
        """Of each part, with its children, whether they live or have ended."""
        return {name: sum(map(_cpu_seconds, _family(part))) for name, part in self.parts.items()}

    def largest_flow(self):
        """In bytes, just now."""
        sizes = [0]
        for process in (each for name in WORKERS for each in _family(self.parts[name])[1:]):
            with suppress(psutil.Error):
                sizes.append(process.memory_info().rss)
        return max(sizes)

    def stored_bytes(self):
        self.s3.invalidate_cache()
        return self.s3.du(STATE)

    def workers_that_cloned(self):
        return [name for name in WORKERS if (self._folder / name / "citriage/mirrors").exists()]

    def kill_part(self, name):
        for process in _family(self.parts[name]):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.parts[name].wait()

    def _start(self, name, *command, env=None, **options):
        (home := self._folder / name / "citriage").mkdir(parents=True)
        (home / "operator.toml").write_text(self._operator)
        own = {"CITRIAGE_HOME": str(home), "PREFECT_HOME": str(home.with_name("prefect"))}
        log = self._held.enter_context(home.with_name("log").open("w"))
        self.parts[name] = subprocess.Popen(
            command, env=self.env | own | (env or {}), stdout=log, stderr=log, **{"cwd": home} | options
        )
        self._held.callback(self.kill_part, name)

    def _start_storage(self):
        key, secret = secrets.token_hex(8), secrets.token_hex()
        ports = {part: _free_port(GRPC_OFFSET) for part in ("master", "volume", "filer", "s3")}
        address = f"http://127.0.0.1:{ports['s3']}"
        self.env |= {"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret, "AWS_ENDPOINT_URL": address}
        self.env |= {"AWS_DEFAULT_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}
        self._start(
            "storage", "weed", "server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
            "-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=16", "-s3.port.iceberg=0",
            *(f"-{part}.port={port}" for part, port in ports.items()),
        )  # fmt: skip
        eventually(lambda: _listens(ports["s3"]), PATIENCE)
        self.s3 = S3FileSystem(
            key=key, secret=secret, endpoint_url=address, client_kwargs={"region_name": "us-east-1"}
        )
        self.s3.mkdir(STATE.partition("/")[0])

    def _start_database(self):
        programs, password = program_folder(Service(kind="postgres", port=0), []), secrets.token_hex()
        data, port = self._held.enter_context(tempfile.TemporaryDirectory()), _free_port()
        owner = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
        if owner:
            shutil.chown(data, **owner)
        initdb = (
            f'{programs}/initdb -D db -U prefect -E UTF8 --auth=scram-sha-256 --pwfile=<(echo "$PASSWORD")'
        )
        postgres = f"exec {programs}/postgres -D db -h 127.0.0.1 -p {port} -k ''"
        env = {"PASSWORD": password, "LC_ALL": "C"}
        self._start("database", "bash", "-c", f"{initdb} && {postgres}", env=env, cwd=data, **owner)
        eventually(lambda: _listens(port), PATIENCE)
        return f"postgresql+asyncpg://prefect:{password}@127.0.0.1:{port}/postgres"

    def _start_server(self, database):
        port, credential = _free_port(), f"citriage:{secrets.token_hex()}"
        settings = {
            "PREFECT_SERVER_DATABASE_CONNECTION_URL": database,
            "PREFECT_SERVER_API_AUTH_STRING": credential,
        }
        self._start("server", PREFECT, "server", "start", "--no-ui", "--port", str(port), env=settings)
        url = f"http://127.0.0.1:{port}/api"
        self.env |= {"PREFECT_API_URL": url, "PREFECT_API_AUTH_STRING": credential}
        self.env |= {
            "CITRIAGE_STORAGE_BLOCK": "remote-file-system/citriage",
            "PREFECT_WORKER_QUERY_SECONDS": "2",
        }
        eventually(lambda: _listens(port), PATIENCE)
        # `prefect work-pool create` would have the server ask the internet for templates.
        pool = {"name": "citriage", "type": "process"}
        httpx.post(
            f"{url}/work_pools/", json=pool, auth=tuple(credential.split(":")), timeout=60
        ).raise_for_status()

    def _deploy(self):
        save_the_block = [sys.executable, "-c", example("docs/scaling.md", "python")]
        for command in (save_the_block, [PREFECT, "--no-prompt", "deploy", "--all"]):
            subprocess.run(command, env=self.env, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)


class _Bucket:
    """Enough of a shelf to read the state."""

    def __init__(self, s3):
        self._s3 = s3

    def get(self, key):
        with suppress(FileNotFoundError):
            return json.loads(json.loads(self._s3.cat_file(f"{STATE}/{key}"))["result"])
        return None


def _family(part):
    with suppress(psutil.NoSuchProcess):
        if part.poll() is None:
            return [parent := psutil.Process(part.pid), *parent.children(recursive=True)]
    return []


def _cpu_seconds(process):
    with suppress(psutil.NoSuchProcess):
        return sum(process.cpu_times()[:4])
    return 0


def _free_port(also_above=0):
    while True:
        with socket.create_server(("127.0.0.1", 0)) as first, suppress(OSError, OverflowError):
            port = first.getsockname()[1]
            if also_above:
                socket.create_server(("127.0.0.1", port + also_above)).close()
            return port


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
