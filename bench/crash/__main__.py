"""A bad night, drawn from a seed: kills, torn records, faulty services, a full disk, a server that restarts."""

import argparse
import os
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, product

from bench.crash import disk, server
from bench.figures import Figure, conclude, scratch
from support import mishaps
from support.night import Night, count_writes
from support.prefect_server import PrefectServer

MOMENTS = 100
RECORDS = (
    "hosted/*/docket.json",
    "hosted/*/runs/*-reading.json",
    "incidents/*/intake-*.json",
    "incidents/*/report.json",
    "subjects/*.json",
    "reports/*.json",
    "runs/*/spend.json",
    "runs/*/steps/collect.json",
    "runs/*/steps/*/history.json",
    "runs/*/talks/*/*.json",
    "daily/*/all/spend.json",
    "effects/*.json",
    "proofs/*.json",
    "memory/*/lessons.json",
    "indexes/runs/newest.json",
)

_folders = count()


class Unbroken:
    """What there is to interrupt."""

    def __init__(self, folder):
        for _ in range(2):  # the first loads everything
            with Night(folder / f"night-{next(_folders)}") as night:
                began = time.monotonic()
                ending = night.run(count_writes)
                self.seconds, self.writes = time.monotonic() - began, ending.stderr.count("stored\n")
                self.requests = {name: len(find(night).calls) for name, find in mishaps.SERVICES.items()}
                if faults := list(mishaps.recovered(night, ending)):
                    raise SystemExit(f"the unbroken run went wrong: {faults}")


def boundaries(unbroken, _):
    places = product(range(1, unbroken.writes + 1), (False, True))
    return [partial(mishaps.killed_at_a_boundary, number=number, after=after) for number, after in places]


def moments(unbroken, chance):
    return [
        partial(
            mishaps.killed_at_a_moment, seconds=chance.uniform(0, unbroken.seconds), with_children=number % 2
        )
        for number in range(MOMENTS)
    ]


def records(*_):
    return [partial(mishaps.torn_record, pattern=pattern) for pattern in RECORDS]


def services(unbroken, chance):
    """For two requests, and for good; from a request drawn by chance."""
    return [
        partial(mishaps.outage, service=service, fault=fault, requests=range(first, first + length),
                takes_effect=fault != "429" and chance.random() < 0.5)
        for service, fault, length in product(mishaps.SERVICES, mishaps.FAULTS, (2, 10**6))
        for first in [chance.randrange(unbroken.requests[service])]
    ]  # fmt: skip


def secrets(*_):
    return [partial(mishaps.planted)]


KINDS = {
    "secrets": secrets,
    "boundaries": boundaries,
    "moments": moments,
    "records": records,
    "services": services,
}
ALONE = {"disk": disk.figures, "server": server.figures}


def went_wrong(folder, trial):
    place = folder / f"night-{next(_folders)}"
    with Night(place) as night:
        faults = list(trial(night))
    shutil.rmtree(place, ignore_errors=True)
    if faults:
        print(f"{trial.func.__name__} {trial.keywords}:", *faults, sep="\n    ", flush=True)
    return bool(faults)


def main():
    parser = argparse.ArgumentParser(prog="make bench-crash ARGS=", description=__doc__)
    parser.add_argument("only", nargs="*", help=f"some of {', '.join([*KINDS, *ALONE])}")
    parser.add_argument("--seed", type=int, default=9)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run only each Nth trial")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="trials at a time")
    options = parser.parse_args()
    chosen = options.only or [*KINDS, *ALONE]
    if unknown := set(chosen) - {*KINDS, *ALONE}:
        parser.error(f"there is no kind of trial called {', '.join(unknown)}")
    figures = []
    with scratch() as folder, PrefectServer() as prefect, ThreadPoolExecutor(options.jobs) as pool:
        unbroken = Unbroken(folder) if set(chosen) & set(KINDS) else None
        for name in chosen:
            if name in ALONE:
                figures += ALONE[name](folder / name, prefect)
                continue
            trials = KINDS[name](unbroken, random.Random(options.seed))[:: options.every]
            wrong = sum(pool.map(partial(went_wrong, folder), trials))
            print(f"{name}: {wrong} of {len(trials)} went wrong", flush=True)
            figures.append(Figure(f"{name}: trials that went wrong", wrong, "==", 0, f"of {len(trials)}"))
    conclude(figures)


if __name__ == "__main__":
    main()
