"""Times every command and deployment, small and at ten times the usual size, beside its floor."""

import argparse
import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from statistics import median

import psutil

from bench import overhead
from bench.figures import scratch
from bench.speed import commands, deployments
from bench.speed.inputs import SIZES, Inputs, Job, Trial
from support.labs import LENT
from support.prefect_server import PrefectServer

COMMANDS = {
    "help": commands.help_,
    "diagnose": commands.diagnose,
    "run": commands.run,
    "run-red": commands.repair,
    "gate": commands.gate,
    "audit": commands.audit,
    "review": commands.review,
    "ask": commands.ask,
    "build": commands.build,
    "approve": partial(commands.answer, verb="approve"),
    "reject": partial(commands.answer, verb="reject"),
    "status": commands.status,
    "doctor": commands.doctor,
    "demo": commands.demo,
}
DEPLOYMENTS = {
    "triage/by-hand": deployments.triage,
    "review/by-hand": deployments.review,
    "ask/by-hand": deployments.ask,
    "build/by-hand": deployments.build,
    **{
        name: partial(deployments.on_the_clock, deployment=name)
        for name in ("poll/every-half-hour", "poll/sweep", "summary/on-mondays")
    },
    "alarm/on-breakdown": deployments.alarm,
}
NAMES = [*COMMANDS, "serve", *DEPLOYMENTS]
OF_ONE_SIZE = {"help", "doctor", "demo", "alarm/on-breakdown"}
MOST_TIMES, OR_SECONDS = 2, 1
"""The target: at most twice the floor, or a second above it."""
PR_SET_CHILD_SUBREAPER = 36


def cpu_seconds(job: Job) -> float:
    """Of the processes that it starts, so without the servers, which spend time even when idle."""
    ended_before, before = _processor_times()
    job()
    ended_after, after = _processor_times()
    begun = sum(own for pid, own in after.items() if pid not in before)
    carried_over = sum(own for pid, own in before.items() if pid not in after)
    return ended_after - ended_before + begun - carried_over


def _processor_times() -> tuple[float, dict[int, float]]:
    """Of all the descendants that have ended, and of each that lives."""
    while os.waitpid(-1, os.WNOHANG)[0]:
        pass
    ended, living = sum(os.times()[2:4]), {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            ended += times.children_user + times.children_system
            living[process.pid] = times.user + times.system
    return ended, living


def trials(inputs: Inputs, names: list[str]) -> Iterator[tuple[str, Trial]]:
    yield from ((name, COMMANDS[name](inputs)) for name in names if name in COMMANDS)
    if "serve" in names:
        with ExitStack() as held:
            yield "serve", deployments.serve(inputs, held)
    if chosen := [name for name in names if name in DEPLOYMENTS]:
        with ExitStack() as held:
            team = deployments.Team(inputs, held)
            team.start()
            team.settle()
            yield from ((name, DEPLOYMENTS[name](team)) for name in chosen)


def measured(
    folder: Path, options: argparse.Namespace
) -> dict[tuple[str, str, str], list[tuple[float, float]]]:
    """Our time and the floor's in each round, by name, input and floor."""
    seconds = cpu_seconds if options.cpu else overhead.seconds
    rows: dict[tuple[str, str, str], list[tuple[float, float]]] = {}
    for size in (options.size or list(SIZES)) * options.rounds:
        names = [name for name in options.names or NAMES if size == "small" or name not in OF_ONE_SIZE]
        floors: dict[str, float] = {}
        for name, trial in trials(Inputs(folder, SIZES[size]), names):
            floors |= {part: seconds(job) for part, job in trial.floor.items() if part not in floors}
            floor, ours = sum(floors[part] for part in trial.floor), seconds(trial.ours)
            print(f"{name}, {size}: {ours:.2f} s against {floor:.2f} s", file=sys.stderr)
            rows.setdefault((name, trial.input, " + ".join(trial.floor)), []).append((ours, floor))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only these, of: {', '.join(NAMES)}")
    parser.add_argument("--size", choices=SIZES, action="append")
    parser.add_argument("--rounds", type=int, default=1, help="give the median of this many")
    parser.add_argument("--cpu", action="store_true", help="count processor time, for a busy Linux machine")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"there is no trial called {min(unknown)}")
    if options.cpu:  # a sandbox's first process is orphaned, and its time would be lost with it
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with scratch() as folder, PrefectServer():
        os.environ.update(LENT)
        overhead.empty_flow(folder)  # warms the server
        rows = measured(folder, options)
    lines = ["| what | input | seconds | floor | times | the floor is | target |", f"|{' --- |' * 7}"]
    for (name, size, parts), rounds in sorted(rows.items(), key=lambda row: NAMES.index(row[0][0])):
        ours, floor = map(median, zip(*rounds, strict=True))
        verdict = "met" if ours <= max(MOST_TIMES * floor, floor + OR_SECONDS) else "**missed**"
        lines.append(
            f"| `{name}` | {size} | {ours:.2f} | {floor:.2f} | {ours / floor:.1f} | {parts} | {verdict} |"
        )
    print(*lines, sep="\n")
    sys.exit(any("missed" in line for line in lines))


if __name__ == "__main__":
    main()
