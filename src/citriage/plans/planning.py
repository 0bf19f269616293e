"""From a request to a plan: the wayfinder looks, the planner writes, code checks."""

from citriage.agents.draft import Draft
from citriage.agents.loop import Agents
from citriage.agents.model import NoAnswer
from citriage.agents.prompts import sections
from citriage.errors import InputError
from citriage.frozen import Frozen
from citriage.plans.order import Yard
from citriage.plans.plan import Plan, checked

ATTEMPTS = 3


class Facts(Frozen):
    facts: tuple[str, ...]
    """Each one sentence, with the file that shows it."""


def explore(yard: Yard, agents: Agents) -> Facts:
    tools = Draft(yard.repository, yard.order.commit).tools()
    return agents.ask("wayfinder", sections(request=yard.order.request), Facts, tools=tools)


def write_plan(yard: Yard, agents: Agents, facts: Facts, earlier: Plan | None = None, note: str = "") -> Plan:
    order = yard.order
    faults: list[str] = []
    for _ in range(ATTEMPTS):
        prompt = sections(
            request=order.request,
            facts="\n".join(facts.facts),
            repository_checks="\n".join(check.command for check in order.recipe.checks),
            protected="\n".join(order.policy.protected),
            earlier_plan=earlier.as_toml() if earlier else None,
            approvers_note=note,
            refusals="\n".join(faults),
        )
        earlier = agents.ask("planner", prompt, Plan)
        try:
            return checked(earlier)
        except InputError as error:
            faults.append(str(error))
    raise NoAnswer(f"the planner wrote no valid plan: {faults[-1]}")


def in_waves(plan: Plan) -> str:
    """The plan as a person confirms it."""
    tasks = {task.id: task for task in plan.tasks}
    lines = [f"Contract {contract.name}: {contract.terms}" for contract in plan.contracts]
    for number, wave in enumerate(plan.waves(), 1):
        lines.append(f"Wave {number}")
        for task in map(tasks.__getitem__, wave):
            lines.append(f"  {task.id}: {task.goal or f'$ {task.run}'}")
            rest = task.model_dump(exclude_defaults=True, exclude={"id", "goal", "run"})
            lines += [
                f"      {name}: {' ; '.join(v) if isinstance(v, tuple) else v}" for name, v in rest.items()
            ]
    return "\n".join(lines)
