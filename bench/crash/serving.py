"""A `Night` under `citriage serve`."""

from contextlib import contextmanager

from bench.figures import Figure
from support.approvals import eventually
from support.service import Served, delivery, operator_text, send

PATIENCE = 900


@contextmanager
def serving(night, folder):
    """The red run is hidden from the first poll, so that `fail` is what starts the work."""
    red = night.shop.attempts.pop()
    env = {name: value for name, value in night.env.items() if name != "CITRIAGE_HOME"}
    with Served(folder, operator_text(["acme/shop"]), env) as served:
        eventually(lambda: served.ended("poll"), PATIENCE)
        night.shop.attempts.append(red)
        yield served


def fail(night, served):
    """Returns once the triage is under way."""
    assert send(served.webhooks, *delivery(night.shop.webhook(night.red))) == 200
    eventually(lambda: night.claude.requests, PATIENCE)


def has_delivered(night):
    return night.shop.pulls and any("needs a person" in each["text"] for each in night.slack.messages)


def figure(name, faults):
    faults = list(faults)
    print(name, *faults or ["ended well"], sep="\n    ", flush=True)
    return Figure(f"{name}: faults", len(faults), "==", 0)
