"""What a build was asked for, and the tools that it works with."""

from collections.abc import Sequence
from functools import reduce
from typing import Literal

from citriage.agents.loop import Agents
from citriage.config import load_config
from citriage.errors import CitriageError
from citriage.frozen import Frozen, digest
from citriage.gate.policy import Policy, load_policy
from citriage.plans.outcome import Outcome, Piece
from citriage.plans.plan import Plan
from citriage.plans.working import Assignment, Worker
from citriage.recipe.finding import find_recipe
from citriage.recipe.model import Recipe, Step
from citriage.state.journal import Journal
from citriage.workspace.lab import Lab
from citriage.workspace.repository import Repository

Delivery = Literal["branch", "merge", "pr", "task-prs"]


class Order(Frozen):
    """Equal orders are the same piece of work."""

    origin: str
    branch: str | None
    commit: str
    recipe: Recipe
    policy: Policy
    request: str = ""
    plan: Plan | None = None


def order_for(repository: Repository, request: str, plan: Plan | None) -> Order:
    commit = repository.head
    config = load_config(repository, commit)
    try:
        recipe = find_recipe(repository, commit)
    except CitriageError:  # a plan brings its own checks
        setup = tuple(Step(name=f"set-up {n}", command=line) for n, line in enumerate(config.setup or (), 1))
        recipe = Recipe(origin="the plan", setup=setup, checks=())
    policy = load_policy(repository, commit)
    place = {"origin": repository.origin, "branch": repository.branch, "commit": commit}
    return Order.model_validate(
        place | {"recipe": recipe, "policy": policy, "request": request, "plan": plan}
    )


class Yard:
    """Where one build's tasks are done."""

    __slots__ = ("agents", "journal", "lab", "order", "repository")

    def __init__(self, order: Order, lab: Lab, journal: Journal, agents: Agents | None) -> None:
        self.order, self.lab, self.journal, self.agents = order, lab, journal, agents
        self.repository = lab.repository

    def base_for(self, needed: Sequence[str]) -> str:
        """These commits joined. Raises `Conflict`."""
        return reduce(self.repository.join, needed) if needed else self.order.commit

    def carry_out(self, assignment: Assignment, start: int) -> Outcome:
        """What was proved on the same commit is not done again, by this build or by a later one."""
        store, order = self.journal.store, self.order
        proof = f"built/{digest(order.origin, order.recipe, order.policy, assignment)}"
        failure = f"{self.journal.key}/steps/task-{digest(assignment, start)}"
        if (outcome := store.read(proof, Outcome) or store.read(failure, Outcome)) is None:
            with self.lab.tree(assignment.base) as tree:
                outcome = Worker(self.lab, order.policy, assignment, tree).work(self.agents)
            store.write(proof if outcome.kind == "proven" else failure, outcome)
        if outcome.kind != "proven":
            return outcome
        base = assignment.base
        commit = self.repository.apply(base, outcome.patch, assignment.message) if outcome.patch else base
        return outcome.but(piece=Piece(base=base, commit=commit))
