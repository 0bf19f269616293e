"""Reads prefect.yaml, so that `citriage serve` runs the very deployments that `prefect deploy` makes."""

from collections.abc import Iterator
from importlib.resources import files

from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron
from ruamel.yaml import YAML


def deployments() -> Iterator[tuple[str, RunnerDeployment]]:
    """Each with the name of its work queue."""
    for entry in YAML(typ="safe").load((files(__package__) / "prefect.yaml").read_text())["deployments"]:
        queue = entry.pop("work_pool")["work_queue_name"]
        schedules = [Cron(each.pop("cron"), **each) for each in entry.pop("schedules", ())]
        deployment = RunnerDeployment.from_entrypoint(schedules=schedules or None, **entry)
        deployment.work_pool_name = deployment.work_queue_name = (
            None  # set, so that an earlier pool is cleared
        )
        yield queue, deployment
