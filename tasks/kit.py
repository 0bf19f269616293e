"""What every flow hands to its nodes: the state, the budget and the agents of one run."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from httpx import HTTPError
from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact
from prefect.exceptions import MissingContextError
from prefect.runtime import flow_run
from prefect.task_runners import ThreadPoolTaskRunner
from prefect.transactions import CommitMode, transaction

from citriage import defaults, progress
from citriage.agents.budget import Budget, Cap
from citriage.agents.loop import Agents
from citriage.agents.role import check_roles
from citriage.blocks import anthropic
from citriage.errors import InputError, ServerAway
from citriage.hosting.targets import hosted_target
from citriage.logs.redact import redact
from citriage.state.journal import Journal

# The store keeps each step's result, typed and versioned, so Prefect must not also pickle it.
NODE: dict[str, Any] = {"persist_result": False}
SUBFLOW: dict[str, Any] = {"persist_result": False, "validate_parameters": False}
CARRIER: dict[str, Any] = NODE | {
    "retries": 5,
    "retry_delay_seconds": [2, 4, 8, 16, 32],
    "retry_condition_fn": lambda _task, _run, state: isinstance(state.data, ServerAway),
}
"""For a task that starts a subflow. That takes a new client, which does not wait for a server that restarts."""


def graph(at_once: int = defaults.PARALLEL_PATHS) -> dict[str, Any]:
    """The options of each of the four flows. Unbounded, Prefect's threads would swamp its own server."""
    return NODE | {"flow_run_name": _run_name, "task_runner": ThreadPoolTaskRunner(max_workers=at_once)}


def _run_name() -> str:
    flow, given = flow_run.flow_name, flow_run.parameters["target"]
    with suppress(InputError):  # the flow itself refuses it
        if target := hosted_target(given):
            return f"{flow} {target.repository}" + (f" run {target.run}" if target.run else "")
    return f"{flow} {Path(given).name}"


class Kit:
    # With slots Prefect cannot serialise it, so as a subflow's parameter it is stored as "<Kit>".
    __slots__ = ("agents", "budget", "journal", "store")

    def __init__(
        self, journal: Journal, max_spend_usd: float, max_tokens: int, further_caps: Sequence[Cap] = ()
    ) -> None:
        self.journal = journal
        self.store = journal.store
        own_cap = Cap("this run's", f"{journal.key}/spend", max_spend_usd, max_tokens)
        self.budget = Budget(self.store, [own_cap, *further_caps])
        self.agents: Agents | None = None
        if model := anthropic.open_model():
            check_roles()
            self.agents = Agents(model, self.budget, self.store, journal.key)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.budget.close()


@contextmanager
def carrying() -> Iterator[None]:
    """Around the call of a subflow in a task, which would otherwise hold back the results of the tasks inside."""
    try:
        with transaction(commit_mode=CommitMode.EAGER):
            yield
    except HTTPError as error:
        raise ServerAway(error) from error


def publish_artifact(key: str, description: str, markdown: str) -> None:
    """`markdown` must already have its untrusted parts escaped: the UI renders HTML."""
    create_markdown_artifact(redact(markdown), key=key, description=description)


class RunLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(MissingContextError):
            get_run_logger().info("%s", record.getMessage())


progress.log.addHandler(RunLog())
