"""Prefect's server is killed, and comes back."""

import time

from bench.crash.serving import PATIENCE, fail, figure, has_delivered, serving
from support.approvals import eventually
from support.mishaps import recovered
from support.night import UNBROKEN, Night
from support.prefect_server import citriage
from support.shop import MISSPELT_VARIABLE, shop

DOWN_SECONDS = 5


def under_the_command(night, prefect):
    process = night.start()
    eventually(lambda: night.claude.requests, PATIENCE)
    prefect.restart(DOWN_SECONDS)
    yield from recovered(night, night.ending(process))


def under_an_event(night, served):
    fail(night, served)
    served.kill_server()
    eventually(lambda: has_delivered(night) and served.ended("triage"), PATIENCE)
    if night.outcome() != UNBROKEN:
        yield f"it left {night.outcome()}"


def under_an_approval(served, folder):
    repo = shop(folder, MISSPELT_VARIABLE)
    started = served.start("triage/by-hand", target=str(repo.path))
    eventually(
        lambda: time.sleep(1) or [run for run in served.runs("approval") if run["state_type"] == "PAUSED"],
        PATIENCE,
    )
    served.kill_server()
    (waiting,) = citriage("status", "--json", env=served.env).json["approvals"]
    if (answered := citriage("approve", waiting["id"], env=served.env)).returncode:
        yield f"`approve` ended with {answered.returncode}: {answered.stderr}"
    (ended,) = eventually(
        lambda: [run for run in served.ended("triage") if run["id"] == started["id"]], PATIENCE
    )
    branches = repo.git("branch", "--list", "citriage/*").split()
    if (ended["state_type"], len(branches)) != ("COMPLETED", 1):
        yield f"the run is {ended['state_type']}, with the branches {branches}"


def figures(folder, prefect):
    with Night(folder / "command") as night:
        yield figure("server restarted under `citriage run`", under_the_command(night, prefect))
    with Night(folder / "serve") as night, serving(night, folder / "serve") as served:
        yield figure("server restarted under a deployment", under_an_event(night, served))
        yield figure("server restarted under an approval", under_an_approval(served, folder))
