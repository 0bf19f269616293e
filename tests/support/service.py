"""`citriage serve` as an operator starts it, and webhooks as GitHub sends them."""

import hmac
import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil

from citriage.state.folder import Folder
from citriage.state.store import Store
from support.github_shop import BROKEN_CART, BROKEN_TAX, SHOP, WORKFLOW
from support.prefect_server import CITRIAGE
from support.repos import Repo

SECRET = "a-webhook-secret-for-the-tests"
OTHER_SERVER = ("PREFECT_API_URL", "PREFECT_API_AUTH_STRING")
MODULES = ("cart", "tax")
# The server drops a connection after a 503, and after five idle seconds, which the next request would race.
NO_KEEP_ALIVE = httpx.Limits(max_keepalive_connections=0)


def delivery(payload, event="workflow_run", secret=SECRET):
    """The body and headers."""
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    signature = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    return body, {"X-GitHub-Event": event, "X-Hub-Signature-256": signature}


def send(url, body, headers):
    """On a connection of its own, as GitHub does. Returns the status."""
    address = urlsplit(url)
    connection = HTTPConnection(address.netloc, timeout=120)
    try:
        connection.request("POST", address.path, body, headers)
        return connection.getresponse().status
    finally:
        connection.close()


def operator_text(repositories, extra=""):
    listed = "".join(f'[repositories."{name}"]\n' for name in repositories)
    return f'{extra}\n[defaults]\nmode = "fix"\n{listed}'


class TwiceBroken:
    """A repository with two workflows, each red on the default branch for a cause of its own."""

    def __init__(self, github, name, folder):
        test = "python -m unittest tests.test_{}".format
        workflows = {
            self._path(module): WORKFLOW.replace("name: CI", f"name: {module}").partition("- run:")[0]
            + f"- run: {test(module)}\n"
            for module in MODULES
        }
        files = {path: text for path, text in SHOP.items() if not path.startswith(".github")}
        self.fake = github.add_repository(name, Repo(folder, files | workflows))
        for module in MODULES:
            self.fake.add_green_run(workflow=module, path=self._path(module))
        self.fake.repo.commit("Skip the first price", BROKEN_CART)
        self._commit = self.fake.repo.commit("Use the rate", BROKEN_TAX)
        self._logs = {module: self._log(folder, module) for module in MODULES}

    def fail(self, module):
        """The webhook of one more red run."""
        run = self.fake.add_run(
            self._logs[module], commit=self._commit, workflow=module, path=self._path(module)
        )
        return delivery(self.fake.webhook(run))

    @staticmethod
    def _path(module):
        return f".github/workflows/{module}.yml"

    @staticmethod
    def _log(folder, module):
        call = [sys.executable, "-B", "-m", "unittest", f"tests.test_{module}"]
        log = subprocess.run(call, cwd=folder, capture_output=True, text=True).stderr
        return log.replace(str(folder), "/home/runner/work/shop/shop")


def _words(process):
    with suppress(psutil.NoSuchProcess):
        return process.cmdline()
    return []


class Served:
    """With its own Prefect server and its own state, on free loopback ports. It can be entered again."""

    def __init__(self, folder, operator, env):
        self.home, self.log = folder / "citriage", folder / "serve.log"
        self.home.mkdir(parents=True)
        (self.home / "operator.toml").write_text(operator)
        own = {"CITRIAGE_HOME": str(self.home), "PREFECT_HOME": str(folder / "prefect")}
        inherited = {name: value for name, value in os.environ.items() if name not in OTHER_SERVER}
        self.env = inherited | own | {"GITHUB_WEBHOOK_SECRET": SECRET} | env
        self.options = []

    @property
    def store(self):
        return Store(Folder(self.home / "state"))

    def __enter__(self):
        with self.log.open("a") as log:
            call = [CITRIAGE, "serve", "--port", "0", "--webhook-port", "0", *self.options]
            self._process = subprocess.Popen(
                call, env=self.env, stdout=subprocess.PIPE, stderr=log, text=True
            )
        try:
            said = [self._process.stdout.readline().partition(" ")[2].strip() for _ in range(3)]
            assert all(said), self.log.read_text()
        except BaseException:
            self.kill()
            raise
        self.ui, self.webhooks, secrets_file = said
        words = shlex.split(Path(secrets_file).read_text())
        self.settings = dict(word.split("=", 1) for word in words if "=" in word)
        self.credential = (self.env | self.settings)["PREFECT_API_AUTH_STRING"]
        self._client = httpx.Client(
            limits=NO_KEEP_ALIVE,
            base_url=f"{self.ui}/api",
            auth=tuple(self.credential.split(":")),
            timeout=120,
        )
        return self

    def __exit__(self, *_):
        self._client.close()
        self.kill()

    def processes(self):
        return psutil.Process(self._process.pid).children(recursive=True)

    def kill_server(self):
        """Prefect's alone."""
        (server,) = (
            each for each in self.processes() if any("prefect.server" in word for word in _words(each))
        )
        server.kill()

    def stop(self):
        """As a service manager does. Returns the exit status."""
        self._process.terminate()
        return self._process.wait(timeout=180)

    def kill(self):
        """As a power cut does."""
        if self._process.poll() is None:
            children = self.processes()
            self._process.kill()
            for child in children:
                try:
                    child.kill()
                except psutil.NoSuchProcess:
                    continue
        self._process.stdout.close()
        self._process.wait()

    def post(self, path, **body):
        return self._call("POST", path, body)

    def _call(self, method, path, body=None):
        """SQLite answers 503 while it is busy."""
        replies = (self._client.request(method, path, json=body) for _ in range(20))
        return next(reply for reply in replies if reply.status_code != 503).raise_for_status().json()

    def start(self, deployment, **parameters):
        found = self._call("GET", f"/deployments/name/{deployment}")
        return self.post(f"/deployments/{found['id']}/create_flow_run", parameters=parameters)

    def runs(self, flow):
        """Those that are not waiting for their hour, oldest first."""
        listed = self.post(
            "/flow_runs/filter", flows={"name": {"any_": [flow]}}, sort="EXPECTED_START_TIME_ASC"
        )
        return [run for run in listed if not run["auto_scheduled"]]

    def ended(self, flow):
        time.sleep(0.3)  # this is asked in a loop, and must not keep the server busy
        return [run for run in self.runs(flow) if run["state_type"] in ("COMPLETED", "FAILED", "CRASHED")]

    def artifacts(self, key):
        return self.post("/artifacts/filter", artifacts={"key": {"any_": [key]}}, sort="CREATED_DESC")

    def waiting_letters(self):
        return len(list(self.home.glob("inbox/*.json")))
