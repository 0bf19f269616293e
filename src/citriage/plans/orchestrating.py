"""The orchestrator: the only one who answers a worker's report with a change to the graph."""

from collections.abc import Collection

from citriage.agents.prompts import clip, sections
from citriage.errors import CapReached, InputError, ServiceError
from citriage.frozen import Frozen
from citriage.logs.redact import redact
from citriage.plans.graph import Graph
from citriage.plans.order import Yard
from citriage.plans.outcome import Evidence
from citriage.plans.rulings import NeedsPerson, Rewire, Ruling, apply

ATTEMPTS = 2
PLAN_CHARACTERS = 60_000


class Pending(Frozen):
    """A ruling that waits for a person."""

    ruling: Ruling
    loosens: str
    evidence: str


class Blame(Frozen):
    task: str
    diagnosis: str


def rule_on(yard: Yard, graph: Graph, task: str) -> Pending | None:
    """Leaves the task failed, for a person, where there is no model or it finds no valid ruling."""
    progress = graph.progress[task]
    faults: list[str] = []
    evidence = (
        f"{task}, start {progress.starts}: {progress.outcome and progress.outcome.kind}\n{progress.outcome}"
    )
    for _ in range(ATTEMPTS):
        states = "\n".join(f"{each}: {graph.state(each)}" for each in graph.order)
        prompt = sections(plan=_plan(graph), states=states, report=evidence, refusals="\n".join(faults))
        try:
            if not (yard.agents and str(ruling := yard.agents.ask("orchestrator", prompt, Ruling))):
                return None
            apply(graph, ruling.but(why=redact(ruling.why)), "orchestrator", evidence)
            return None
        except NeedsPerson as loosening:
            return Pending(ruling=ruling, loosens=str(loosening), evidence=evidence)
        except InputError as error:
            faults.append(f"{ruling}: {error}")
        except (CapReached, ServiceError):
            return None
    return None


def serialise(graph: Graph, among: Collection[str], paths: Collection[str]) -> bool:
    """Of tasks that collide, the last is done again on top of the others. False where it cannot be."""
    colliding = [
        task
        for task in graph.in_state("proven")
        if task in among and {*paths} & {*graph.progress[task].paths}
    ]
    if not colliding:
        return False
    *earlier, last = colliding
    evidence, needs = collision_in(paths), graph.tasks[last].needs
    try:
        ruling = Ruling(
            why=evidence.detail, rewire=(Rewire(task=last, needs=tuple(dict.fromkeys([*needs, *earlier]))),)
        )
        apply(graph, ruling, "orchestrator", str(evidence))
    except InputError as error:
        graph.fail(last, f"It collides with other tasks, and {error}.", evidence)
    return True


def collision_in(paths: Collection[str]) -> Evidence:
    detail = f"Tasks changed the same lines of {', '.join(paths)}."
    return Evidence(level="integration", command="merge", passed=False, detail=detail)


def blame(yard: Yard, graph: Graph, suspects: list[str], evidence: Evidence) -> Blame:
    """The model may choose only among the tasks that the experiment left."""
    likeliest = Blame(task=suspects[0], diagnosis="With the other tasks merged, a check fails.")
    if len(suspects) == 1 or not yard.agents:
        return likeliest
    pieces = {task: graph.progress[task].pieces[-1] for task in suspects}
    diffs = (f"{task}:\n{clip(yard.repository.diff(p.base, p.commit), 12_000)}" for task, p in pieces.items())
    prompt = sections(plan=_plan(graph), failure=str(evidence), suspects="\n\n".join(diffs))
    try:
        chosen = yard.agents.ask("integrator", prompt, Blame)
    except (CapReached, ServiceError):
        return likeliest
    return chosen.but(diagnosis=redact(chosen.diagnosis)) if chosen.task in suspects else likeliest


def _plan(graph: Graph) -> str:
    return clip(graph.plan.as_toml(), PLAN_CHARACTERS)
