"""What a build was asked for, and the tools that it works with."""

import time
from collections.abc import Sequence
from functools import reduce
from typing import Literal

from citriage.agents.loop import Agents
from citriage.config import load_config
from citriage.errors import CitriageError
from citriage.frozen import Frozen, digest
from citriage.gate.policy import Policy, load_policy
from citriage.logs.redact import redact
from citriage.plans.outcome import Outcome, Piece
from citriage.plans.plan import Plan
from citriage.plans.working import Assignment, Worker
from citriage.recipe.finding import find_recipe
from citriage.recipe.model import Recipe, Step
from citriage.state.journal import Journal
from citriage.state.store import Store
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
    return Order(
        origin=repository.origin,
        branch=repository.branch,
        commit=commit,
        recipe=recipe,
        policy=load_policy(repository, commit),
        request=redact(request),
        plan=plan,
    )


def keep_order(store: Store, order: Order) -> str:
    """Its key, with which a later run takes up the same work though the branch and the plan file have changed."""
    key = digest(order)
    store.write(f"orders/{digest(key)}", order)
    return key


def kept_order(store: Store, key: str) -> Order | None:
    return store.read(f"orders/{digest(key)}", Order)


class Yard:
    """Where one build's tasks are done."""

    __slots__ = ("agents", "journal", "lab", "order", "parallel", "repository")

    def __init__(
        self, order: Order, lab: Lab, journal: Journal, agents: Agents | None, parallel: int
    ) -> None:
        self.order, self.lab, self.journal, self.agents = order, lab, journal, agents
        self.repository, self.parallel = lab.repository, parallel

    def base_for(self, needed: Sequence[str]) -> str:
        """These commits joined. Raises `Conflict`."""
        return reduce(self.repository.join, needed) if needed else self.order.commit

    def carry_out(self, assignment: Assignment, start: int) -> Outcome:
        """What was proved on the same commit is not done again, by this build or by a later one."""
        store, order = self.journal.store, self.order
        assignment = assignment.but(task=assignment.task.but(seconds=0))  # an estimate changes no proof
        proof = f"built/{digest(order.origin, order.recipe, order.policy, assignment)}"
        failure = f"{self.journal.key}/steps/task-{digest(assignment, start)}"
        if stored := store.read(proof, Outcome) or store.read(failure, Outcome):
            return self._made_again(stored, assignment) if stored.kind == "proven" else stored
        with self.lab.tree(assignment.base, recycled=True) as tree:
            began = time.monotonic()
            outcome = Worker(self.lab, order.policy, assignment, tree).work(self.agents)
            outcome = outcome.but(seconds=time.monotonic() - began)
        store.write(proof if outcome.kind == "proven" else failure, outcome)
        return outcome

    def _made_again(self, proven: Outcome, assignment: Assignment) -> Outcome:
        """From its patch, since this mirror may lack its commit."""
        base = assignment.base
        commit = self.repository.apply(base, proven.patch, assignment.message) if proven.patch else base
        return proven.but(piece=Piece(base=base, commit=commit))
