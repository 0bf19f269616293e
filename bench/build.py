"""`citriage build` on large and on uneven graphs of plain commands."""

import json
import os
import random
import subprocess
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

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


def uneven(scale: int) -> tuple[Plan, float]:
    """Six chains of four tasks of 1 to 12 times `scale` seconds, and the least time that any order could take."""
    pick = random.Random(7)
    chains = [[scale * pick.choice([1, 2, 3, 10, 12]) for _ in range(4)] for _ in range(6)]
    tasks = [
        task(f"c{chain}-{step}", [f"c{chain}-{step - 1}"] if step else [], f"sleep {seconds}")
        for chain, lengths in enumerate(chains)
        for step, seconds in enumerate(lengths)
    ]
    return Plan(tasks=tuple(tasks)), max(*map(sum, chains), sum(map(sum, chains)) / PARALLEL)


def wave_by_wave(plan: Plan) -> Plan:
    waves = plan.waves()
    barrier = {
        name: tuple(earlier) for earlier, wave in zip([[], *waves], waves, strict=False) for name in wave
    }
    return Plan(tasks=tuple(each.but(needs=barrier[each.id]) for each in plan.tasks))


def command_for(folder: Path, plan: Plan) -> list[str]:
    place = folder / f"build-{next(_folders)}"
    repo = Repo(place / "repo", {"README.md": "A build."})
    (place / "plan.toml").write_text(plan.as_toml())
    return ["build", "--plan", f"{place}/plan.toml", "--repository", str(repo.path), "--yes", "--json"]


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


def against_the_bound(folder: Path, scale: int) -> Figure:
    plan, bound = uneven(scale)
    eager, waved = (built(command_for(folder, each))[0] for each in (plan, wave_by_wave(plan)))
    baseline = f"{eager:.1f} s against {bound:.1f} s; wave by wave {waved:.1f} s"
    return Figure(
        f"tasks of {scale} to {12 * scale} s, against the bound", eager / bound, "<=", 1.25, baseline
    )


def main() -> None:
    with scratch() as folder, PrefectServer():
        built(command_for(folder, layered(1)))  # warms the server
        one, small, large = (built(command_for(folder, layered(size)))[0] for size in (1, 57, 570))
        each_small, each_large = (small - one) / 56, (large - one) / 569
        command = command_for(folder, layered(570))
        before, after = killed_halfway(command, 570), commits(built(command)[1])
        uneven_figures = [against_the_bound(folder, scale) for scale in (1, 3)]
    each = f"{each_large * 1000:.0f} ms against {each_small * 1000:.0f} ms; {large:.0f} s in all"
    redone = sum(after[name] != commit for name, commit in before.items())
    conclude([
        Figure("time for each task, 570 tasks against 57", each_large / each_small, "<=", 1.25, each),
        Figure("tasks proven after a kill and a resume", len(after), "==", 570, f"{len(before)} before the kill"),
        Figure("proven tasks done again", redone, "==", 0),
        *uneven_figures,
    ])  # fmt: skip


if __name__ == "__main__":
    main()
