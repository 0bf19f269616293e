"""The storm on two workers, caps that both reach for at once, and a worker that dies."""

import time
from dataclasses import dataclass

from bench.figures import Figure
from bench.scale.cluster import WORKERS, Cluster
from bench.storm import storm_figures
from support.approvals import eventually
from support.storm import CANNOT_FIX, PATIENCE, Damage, Storm

SPEND_CAP, PULLS_CAP = 1.0, 3
CAPS = f"[daily]\nspend_usd = {SPEND_CAP}\npull_requests = {PULLS_CAP}"


@dataclass
class Measured:
    damage: Damage
    cpu_seconds: dict[str, float]
    stored_bytes: int
    largest_flow: int
    workers: int


def measured(folder, repositories, runs):
    with Storm(folder, repositories, host=Cluster) as storm:
        cluster, sizes = storm.served, []
        before = cluster.cpu_seconds()
        storm.send(runs)
        damage = storm.drain(lambda: sizes.append(cluster.largest_flow()))
        used = {name: seconds - before[name] for name, seconds in cluster.cpu_seconds().items()}
        return Measured(damage, used, cluster.stored_bytes(), max(sizes), len(cluster.workers_that_cloned()))


def storm(folder, options):
    alone, stormy = (measured(folder / str(runs), options.repositories, runs) for runs in (1, options.runs))
    print_costs(alone, stormy)
    return [
        *storm_figures(stormy.damage, alone.damage, options),
        Figure("storm: workers that took part", stormy.workers, "==", len(WORKERS)),
    ]


def print_costs(alone, stormy):
    causes, repeats = alone.damage.drafts, stormy.damage.runs_on_record - alone.damage.runs_on_record
    print(f"{'':24}{'each incident':>16}{'each repeat':>16}")
    rows = {
        f"{name}, CPU seconds": (used, stormy.cpu_seconds[name]) for name, used in alone.cpu_seconds.items()
    }
    rows["stored, kB"] = alone.stored_bytes / 1000, stormy.stored_bytes / 1000
    rows["calls to GitHub"] = alone.damage.api_calls, stormy.damage.api_calls
    for name, (few, many) in rows.items():
        print(f"{name:24}{few / causes:16.2f}{(many - few) / repeats:16.3f}")
    print(f"The largest flow held {stormy.largest_flow / 2**20:.0f} MiB.", flush=True)


def dear_and_slow(request):
    """So that calls overlap, and each costs nearly what was reserved for it."""
    time.sleep(3)
    return CANNOT_FIX | {"usage": {"output_tokens": request["max_tokens"]}}


def caps(folder, options):
    with Storm(folder, options.repositories, host=Cluster, settings=CAPS, reply=dear_and_slow) as storm:
        storm.send(1)
        damage = storm.drain()
        patches = sum(len(shop.fake.issues) for shop in storm.shops)
        wanted = f"{len(storm.claude.billed)} calls of the {damage.flows} wanted"
        return [
            Figure("caps: dollars billed", damage.spend_usd, "<=", SPEND_CAP, wanted),
            Figure("caps: draft pull requests", damage.drafts, "==", PULLS_CAP),
            Figure("caps: fixes that became issues", patches, "==", damage.flows - PULLS_CAP),
        ]


def death(folder, _):
    """It dies with a flow that holds locks, and has paid for a reply. The other has none of its files."""
    with Storm(folder, 1, host=Cluster) as storm:
        storm.send(1)
        eventually(lambda: len(storm.claude.billed) == 2, PATIENCE)
        time.sleep(1)
        storm.served.kill_part(storm.served.workers_that_cloned()[0])
        damage = storm.drain()
        return [
            Figure(
                "death: flows taken up again",
                damage.flows - 2,
                ">=",
                1,
                f"all done in {damage.seconds:.0f} s",
            ),
            Figure("death: draft pull requests", damage.drafts, "==", 2),
            Figure("death: calls paid for", len(storm.claude.billed), "==", 2),
        ]
