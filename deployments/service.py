"""The parts of `citriage serve` that need Prefect: the deployments and their runners, the sorter and Slack's socket."""

import asyncio
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from prefect.deployments import run_deployment
from prefect.runner import Runner
from pydantic import ValidationError

from citriage.blocks import anthropic, github, results, slack, slack_chat, vault
from citriage.chat.clicks import Click
from citriage.errors import ServiceError
from citriage.unattended.inbox import Clicked, Inbox

from .catalogue import deployments
from .children import RECEIVER, Child
from .faults import log
from .sorter import Sorter

CLOCK_RUNS = 2
QUERY_SECONDS = 1
STOP_SECONDS = 45  # a runner gives its flows 30
BLOCKS = (
    anthropic.AnthropicCredentials,
    github.GitHubCredentials,
    slack.SlackCredentials,
    vault.VaultAccess,
    vault.HashiCorpVault,
)


class Service:
    """All that it starts ends with `held`."""

    def __init__(self, held: ExitStack, children: list[Child]) -> None:
        self._held, self._children = held, children
        self._threads: list[threading.Thread] = []
        self._sorter = Sorter(results.open_store())
        for block in BLOCKS:  # so that the UI offers a form for each
            block.register_type_and_schema()

    def listen(self, listener: socket.socket) -> None:
        app = slack.find_credentials()
        secrets = (
            {"SLACK_SIGNING_SECRET": app.signing_secret.get_secret_value()}
            if app and app.signing_secret
            else {}
        )
        self._children.append(self._held.enter_context(Child("the receiver", RECEIVER, listener, secrets)))
        if app and app.app_token:
            chat = slack_chat.SlackChat(app.bot_token.get_secret_value(), app.api_url)
            try:
                self._held.enter_context(chat.listening(app.app_token.get_secret_value(), hear_click))
            except ServiceError as fault:
                log.warning("%s: Slack's buttons will not work until citriage is started again", fault)

    def run_deployments(self, parallel: int) -> None:
        limits = {"events": parallel, "clock": CLOCK_RUNS, "people": None}
        runners = {
            queue: Runner(queue, query_seconds=QUERY_SECONDS, limit=limit, pause_on_shutdown=False)
            for queue, limit in limits.items()
        }
        for queue, deployment in deployments():
            runners[queue].add_deployment(deployment)
        for runner in runners.values():
            self._run(runner)

    def _run(self, runner: Runner) -> None:
        def stop() -> None:
            if runner.started:
                runner.execute_in_background(runner.astop)

        self._held.enter_context(
            self._thread(f"the runner for {runner.name}", lambda: asyncio.run(runner.start()), stop)
        )

    def sort(self) -> None:
        """It begins with a poll, for what happened while nothing listened."""
        run_deployment("poll/every-half-hour", timeout=0)
        stop = threading.Event()
        self._held.enter_context(self._thread("the sorter", lambda: self._sorter.run(stop), stop.set))

    def check(self) -> None:
        """Starts a child again that was killed, and raises where anything else has ended."""
        for child in self._children:
            if child.revive():
                log.warning("%s was killed, and is starting again", child.name)
                self._sorter.forget_claims()
        for thread in self._threads:
            if not thread.is_alive():
                raise ServiceError(f"{thread.name} has ended")

    @contextmanager
    def _thread(self, name: str, run: Callable[[], object], stop: Callable[[], object]) -> Iterator[None]:
        self._threads.append(thread := threading.Thread(target=run, name=name, daemon=True))
        thread.start()
        try:
            yield
        finally:
            stop()
            thread.join(STOP_SECONDS)


def hear_click(payload: dict[str, Any]) -> None:
    with suppress(ValidationError):  # some other kind of interaction
        Inbox().put(Clicked(click=Click.model_validate(payload)))
