"""A trial for each deployment, from its creation to its end, on what `citriage serve` starts."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

from bench.speed.inputs import QUESTION, Inputs, Job, Trial
from support.approvals import eventually
from support.github import FakeGitHub
from support.github_shop import SHOP
from support.repos import Repo
from support.service import Served, operator_text
from support.slack import FakeSlack

PATIENCE, PAUSE = 900, 0.15
RUNS_A_REPOSITORY = 10
EMPTY = "from prefect import flow\n\n@flow\ndef empty():\n    pass\n"
RUNNER = """
import asyncio
from prefect.runner import Runner
runner = Runner(query_seconds=1)
runner.add_flow(__import__("empty").empty, name="empty")
print(flush=True)
asyncio.run(runner.start())
"""


@contextmanager
def started(call: list[object], **options: object) -> Iterator[subprocess.Popen]:
    with subprocess.Popen(call, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class Team:
    """Green repositories on the GitHub stand-in, and a service that watches them."""

    def __init__(self, inputs: Inputs, held: ExitStack) -> None:
        self.inputs, self._held = inputs, held
        github, slack = held.enter_context(FakeGitHub()), held.enter_context(FakeSlack())
        names = [f"acme/shop{number}" for number in range(inputs.size.repositories)]
        for name in names:
            repository = github.add_repository(name, Repo(inputs.folder(), SHOP))
            for _ in range(RUNS_A_REPOSITORY):
                repository.add_green_run()
        self.size = f"{len(names)} {'repositories' if names[1:] else 'repository'}"
        self.served = Served(inputs.folder(), operator_text(names), github.env | slack.env)

    def start(self) -> None:
        self._held.enter_context(self.served)

    def settle(self) -> None:
        """Waits for the first poll, and adds an empty deployment with a runner like the service's own."""
        eventually(lambda: self.served.ended("poll"), PATIENCE)
        folder = self.inputs.folder()
        (folder / "empty.py").write_text(EMPTY)
        server = {
            "PREFECT_API_URL": f"{self.served.ui}/api",
            "PREFECT_API_AUTH_STRING": self.served.credential,
        }
        runner = started(
            [sys.executable, "-c", RUNNER], cwd=folder, env=self.served.env | server, stdout=subprocess.PIPE
        )
        self._held.enter_context(runner).stdout.readline()
        self.run("empty/empty")

    def run(self, deployment: str, **parameters: object) -> str:
        run = self.served.start(deployment, **parameters)
        while run["state_type"] not in ("COMPLETED", "FAILED", "CRASHED"):
            time.sleep(PAUSE)
            (run,) = self.served.post("/flow_runs/filter", flow_runs={"id": {"any_": [run["id"]]}})
        if run["state_type"] != "COMPLETED":
            raise SystemExit(f"{deployment} did not complete: {run['state']['message']}")
        return run["id"]

    def trial(self, size: str, deployment: str, work: dict[str, Job], **parameters: object) -> Trial:
        floor = {"empty deployment": partial(self.run, "empty/empty")} | work
        return Trial(size, partial(self.run, deployment, **parameters), floor)


def serve(inputs: Inputs, held: ExitStack) -> Trial:
    """A first start, until it listens."""
    team = Team(inputs, held)
    return Trial(
        team.size, team.start, {"prefect server start": partial(prefect_server, inputs.folder(), held)}
    )


def prefect_server(home: Path, held: ExitStack) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"PREFECT_HOME": str(home), "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui")}
    call = [
        Path(sys.executable).with_name("prefect"),
        "server",
        "start",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    env = os.environ | settings | {"PREFECT_API_URL": f"http://127.0.0.1:{port}/api"}
    held.enter_context(started(call, cwd=home, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL))

    def answers() -> bool:
        with suppress(URLError, ConnectionError), urlopen(f"{env['PREFECT_API_URL']}/health"):
            return True
        return False

    eventually(answers, PATIENCE)


def triage(team: Team) -> Trial:
    repo, size = team.inputs.project(), f"green: {team.inputs.project_size}"
    return team.trial(
        size, "triage/by-hand", {"green checks": team.inputs.checks(repo)}, target=str(repo.path)
    )


def review(team: Team) -> Trial:
    size, repo, work = team.inputs.change()
    return team.trial(size, "review/by-hand", work, target=str(repo.path), change="HEAD~..HEAD")


def ask(team: Team) -> Trial:
    size, repo, work = team.inputs.question()
    return team.trial(size, "ask/by-hand", work, target=str(repo.path), question=QUESTION)


def build(team: Team) -> Trial:
    size, place, work = team.inputs.plan()
    return team.trial(
        size, "build/by-hand", work, target=f"{place}/repo", plan=f"{place}/plan.toml", yes=True
    )


def on_the_clock(team: Team, deployment: str) -> Trial:
    return team.trial(team.size, deployment, {})


def alarm(team: Team) -> Trial:
    return team.trial("", "alarm/on-breakdown", {}, run=team.run("empty/empty"))
