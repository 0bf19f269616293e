"""`citriage build` on large and on uneven graphs of plain commands."""

import argparse
import json
import os
import random
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from bench.figures import Figure, conclude, scratch
from citriage.plans.plan import Plan, Task
from support.prefect_server import CITRIAGE, PrefectServer, citriage
from support.repos import Repo

WIDTH, PARALLEL = 19, 4
STAMP = "date +%s%N"

_folders = count()


def task(name: str, needs: list[str], before: str = "true") -> Task:
    """It writes the time, so a task that is done again makes another commit."""
    out = f"out/{name}"
    run = f"{before} && mkdir -p out && {STAMP} > {out}"
    return Task(id=name, needs=tuple(needs), run=run, writes=(out,), checks=(f"test -s {out}",))


def layered(size: int) -> Plan:
    """Waves of 19, in which each task needs two of the wave before."""
    names = [f"t{number}" for number in range(size)]
    above = [
        [] if n < WIDTH else [names[n - WIDTH], names[n - n % WIDTH - WIDTH + (n + 1) % WIDTH]]
        for n in range(size)
    ]
    return Plan(tasks=tuple(map(task, names, above)))


# What task number `n` of 24 needs, and the seed of each plan.
SHAPES: dict[str, tuple[Callable[[int, random.Random], list[int]], int]] = {
    "chains": (lambda n, _: [n - 1] if n % 4 else [], 7),
    "layers": (lambda n, pick: pick.sample(range(n - n % 6 - 6, n - n % 6), 2) if n >= 6 else [], 8),
    "tree": (lambda n, pick: [pick.randrange(n)] if n >= 4 else [], 9),
}


def uneven(shape: str) -> tuple[Plan, float]:
    """24 tasks of 1 to 12 seconds, and the least time that any order could take."""
    needs_of, seed = SHAPES[shape]
    pick, tasks, lengths, earliest_ends = random.Random(seed), [], [], []
    for number in range(24):
        lengths.append(pick.choice([1, 2, 3, 10, 12]))
        needs = needs_of(number, pick)
        earliest_ends.append(lengths[-1] + max((earliest_ends[need] for need in needs), default=0))
        tasks.append(task(f"t{number}", [f"t{need}" for need in needs], f"sleep {lengths[-1]}"))
    return Plan(tasks=tuple(tasks)), max(*earliest_ends, sum(lengths) / PARALLEL)


def wave_by_wave(plan: Plan) -> Plan:
    """The same tasks on the same engine, each waiting for the whole wave before its own."""
    waves = plan.waves()
    barrier = {
        name: tuple(earlier) for earlier, wave in zip([[], *waves], waves, strict=False) for name in wave
    }
    return Plan(tasks=tuple(each.but(needs=barrier[each.id]) for each in plan.tasks))


def place_for(folder: Path, plan: Plan) -> Path:
    place = folder / f"build-{next(_folders)}"
    Repo(place / "repo", {"README.md": "A build."})
    (place / "plan.toml").write_text(plan.as_toml())
    return place


def command_for(folder: Path, plan: Plan) -> list[str]:
    place = place_for(folder, plan)
    return ["build", "--plan", f"{place}/plan.toml", "--repository", f"{place}/repo", "--yes", "--json"]


def built(command: list[str]) -> tuple[float, dict]:
    start = time.perf_counter()
    done = citriage(*command, "--parallel", PARALLEL)
    if done.returncode:
        raise SystemExit(f"the build failed: {done.stderr[-2000:]}")
    return time.perf_counter() - start, done.json


def commits(report: dict) -> dict[str, str]:
    return {each["id"]: each["commit"] for each in report["tasks"] if each["state"] == "proven"}


def killed_halfway(command: list[str], size: int) -> dict[str, str]:
    """The commits of the tasks that were proven when it was killed."""
    builds, proven = Path(os.environ["CITRIAGE_HOME"]) / "builds", {}
    earlier = set(builds.iterdir())
    with subprocess.Popen(
        [CITRIAGE, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as running:
        while len(proven) < size / 2 and running.poll() is None:
            time.sleep(1)
            with suppress(FileNotFoundError, KeyError):
                proven = commits(
                    json.loads(((set(builds.iterdir()) - earlier).pop() / "state.json").read_text())
                )
        running.kill()
    return proven


def against_the_bound(folder: Path, shape: str) -> list[Figure]:
    """The figure is of a first build, which knows no task's length. One on the next commit knows them all."""
    plan, bound = uneven(shape)
    command = command_for(folder, plan)
    first, report = built(command)
    Repo(Path(command[command.index("--repository") + 1])).commit("Go on")
    second, again = built(command)
    assert not set(commits(report).values()) & set(commits(again).values())
    waved = built(command_for(folder, wave_by_wave(plan)))[0]
    baseline = f"{first:.1f} s against {bound:.1f} s; wave by wave {waved:.1f} s; built again {second:.1f} s"
    return [Figure(f"uneven {shape}, against the bound", first / bound, "<=", 1.25, baseline)]


def growth(folder: Path) -> list[Figure]:
    one, small, large = (
        median(built(command_for(folder, layered(size)))[0] for _ in range(rounds))
        for size, rounds in ((1, 3), (57, 3), (570, 1))
    )
    each_small, each_large = (small - one) / 56, (large - one) / 569
    each = f"{each_large * 1000:.0f} ms against {each_small * 1000:.0f} ms; {large:.0f} s in all"
    return [Figure("time for each task, 570 tasks against 57", each_large / each_small, "<=", 1.25, each)]


def resuming(folder: Path) -> list[Figure]:
    command = command_for(folder, layered(570))
    before, after = killed_halfway(command, 570), commits(built(command)[1])
    redone = sum(after[name] != commit for name, commit in before.items())
    return [
        Figure("tasks proven after a kill and a resume", len(after), "==", 570, f"{len(before)} before the kill"),
        Figure("proven tasks done again", redone, "==", 0),
    ]  # fmt: skip


def main() -> None:
    parts = {"growth": growth, "resuming": resuming}
    parts |= {shape: partial(against_the_bound, shape=shape) for shape in SHAPES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    chosen = parser.parse_args().only or parts
    with scratch() as folder, PrefectServer():
        built(command_for(folder, layered(1)))  # warms the server
        figures = [figure for part in chosen for figure in parts[part](folder)]
    conclude(figures)


if __name__ == "__main__":
    main()
