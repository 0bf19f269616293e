"""What running unattended costs, through a real `citriage serve` against the GitHub stand-in."""

import socket
import statistics
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context

from bench.figures import Figure, conclude, scratch
from citriage.deployments.children import Child
from support.approvals import eventually
from support.claude import ScriptedClaude, answer
from support.github import FakeGitHub
from support.service import Served, TwiceBroken, operator_text, send

BURST = 500
SENDERS = 8
NAMES = [f"acme/shop-{number}" for number in range(3)]
PATIENCE = 1800


def floor_app():
    """The same web server, doing nothing."""
    from starlette.applications import Starlette
    from starlette.responses import Response
    from starlette.routing import Route

    async def take(request):
        await request.body()
        return Response()

    return Starlette(routes=[Route("/", take, methods=["POST"])])


def burst(url, deliveries):
    """From another process, since this one is busy standing in for GitHub."""
    with ProcessPoolExecutor(1, get_context("spawn")) as other:
        return other.submit(timed_burst, url, deliveries).result()


def timed_burst(url, deliveries):
    """The median and the 99th percentile, in milliseconds."""

    def timed(delivery):
        began = time.perf_counter()
        assert send(url, *delivery) == 200
        return (time.perf_counter() - began) * 1000

    with ThreadPoolExecutor(SENDERS) as senders:
        cuts = statistics.quantiles(senders.map(timed, deliveries), n=100)
    return cuts[49], cuts[98]


def floor(deliveries):
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        Child("floor", "bench.github:floor_app", listener, {"PYTHONPATH": ".:tests"}),
    ):
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        send(url, *deliveries[0])
        return burst(url, deliveries)


def calls_of_a_poll(served, github):
    """The most that any one repository took."""
    before, started = len(github.api_calls), served.start("poll/every-half-hour")
    eventually(lambda: started["id"] in [run["id"] for run in served.ended("poll")], PATIENCE)
    return max(sum(f"/{name}/" in call.path for call in github.api_calls[before:]) for name in NAMES)


def main():
    cannot = answer(result="cannot_fix", title="", explanation="")
    with ExitStack() as held:
        folder, github = held.enter_context(scratch()), held.enter_context(FakeGitHub(validate=False))
        claude = held.enter_context(ScriptedClaude(Repair=lambda _: cannot))
        served = Served(folder / "served", operator_text(NAMES), github.env | claude.env)
        shop, *_ = (TwiceBroken(github, name, folder / name) for name in NAMES)
        held.enter_context(served)
        eventually(lambda: served.ended("poll"), PATIENCE)
        all_green = calls_of_a_poll(served, github)

        send(served.webhooks, *shop.fail("cart"))
        eventually(lambda: served.ended("triage"), PATIENCE)
        asked, cloned = len(claude.requests), len(github.git_calls)
        assert shop.fake.pulls and asked and cloned, "the first failure must cost something"
        watching = calls_of_a_poll(served, github)

        repeats = [shop.fail("cart") for _ in range(BURST)]
        least = floor(repeats)
        median, slowest = burst(served.webhooks, repeats)
        eventually(lambda: not served.waiting_letters(), PATIENCE)
        known = f"{BURST} known failures:"
        figures = [
            Figure(f"receiver, p99 in a burst of {BURST} (ms)", slowest, "<", 50,
                   f"its median {median:.1f}; an empty handler's p99 {least[1]:.1f}"),
            Figure(f"{known} model calls", len(claude.requests) - asked, "==", 0, f"the first: {asked}"),
            Figure(f"{known} git requests", len(github.git_calls) - cloned, "==", 0, f"the first: {cloned}"),
            Figure(f"{known} flows started", len(served.runs("triage")) - 1, "==", 0, "the first: 1"),
            Figure("idle poll, API calls a repository: all green", all_green, "<=", 2),
            Figure("idle poll, API calls a repository: a draft is open", watching, "<=", 2),
        ]  # fmt: skip
    conclude(figures)


if __name__ == "__main__":
    main()
