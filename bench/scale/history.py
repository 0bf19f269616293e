"""`status` and a new triage with 100,000 failures on record, against 100."""

import os
import time
from itertools import count
from statistics import median

from bench.figures import Figure
from citriage.frozen import digest
from citriage.state.folder import Folder
from citriage.state.index import PAGE_SIZE, Page
from citriage.state.store import Store
from support.labs import LENT
from support.prefect_server import PrefectServer, citriage
from support.shop import BROKEN, regressed_shop

FEW, MANY = 100, 100_000
ROUNDS = 5
MOST_LINKS = 50_000  # ext4 allows a file 65,000
# What each failure leaves behind, and the index that lists it.
KINDS = {"reports": "runs", "proofs": "proofs", "subjects": None, "intakes": None, "memory/*/failures": None}

_variants = count()


def grow(state, failures):
    """Each further failure is a hard link to the records of a real one, under a key of its own."""
    store, names = Store(Folder(state)), [digest(number) for number in range(failures - 1)]
    for name in names:
        (state / "runs" / name).mkdir()
    for kind, index in KINDS.items():
        (real,) = state.glob(f"{kind}/*.json")
        content = real.read_bytes()
        for number, name in enumerate(names):
            if number % MOST_LINKS == 0:
                (source := real.with_stem(name)).write_bytes(content)
            else:
                os.link(source, real.with_stem(name))
        if index:
            _write_index(store, index, [name if index == "runs" else f"{kind}/{name}" for name in names])


def _write_index(store, index, entries):
    starts = range(0, len(entries), PAGE_SIZE)
    for number, start in enumerate(starts):
        page = Page(number=number, entries=tuple(entries[start : start + PAGE_SIZE]))
        store.write(f"indexes/{index}/{'newest' if start == starts[-1] else number}", page)


def seconds(home, *arguments):
    began = time.perf_counter()
    done = citriage(*arguments, "--json", env=LENT | {"CITRIAGE_HOME": str(home)})
    if done.returncode:
        raise SystemExit(f"citriage {arguments[0]} failed: {done.stderr[-2000:]}")
    return time.perf_counter() - began


def triage(home, repo, *, sweeping=False):
    """Of a commit that it has never seen."""
    repo.commit("Touch it", {"src/prices.py": BROKEN, "NOTES": str(next(_variants))})
    if sweeping:
        os.utime(home / "swept", (0, 0))
    return seconds(home, "run", repo.path)


def figures(folder, _):
    homes = {size: (folder / f"home-{size}", regressed_shop(folder / str(size))) for size in (FEW, MANY)}
    jobs = {
        "status": lambda home, _: seconds(home, "status"),
        "a new triage": triage,
        "a triage with the hourly clean-up": lambda home, repo: triage(home, repo, sweeping=True),
    }
    with PrefectServer():
        for size, (home, repo) in homes.items():
            triage(home, repo)
            grow(home / "state", size)
        for name, job in jobs.items():
            rounds = [[job(*place) for place in homes.values()] for _ in range(ROUNDS)]
            few, many = map(median, zip(*rounds, strict=True))
            yield Figure(
                f"{name}, {MANY:,} to {FEW}", many / few, "<=", 1.5, f"{many:.2f} s against {few:.2f} s"
            )
