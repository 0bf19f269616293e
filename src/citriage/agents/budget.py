"""Hard caps on spend and tokens, asked before each model call."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from secrets import token_hex

from citriage.errors import Cancelled, CapReached
from citriage.frozen import Frozen
from citriage.state.store import Store


class Cost(Frozen):
    tokens: int = 0
    usd: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(tokens=self.tokens + other.tokens, usd=self.usd + other.usd)


class Charge(Frozen):
    node: str
    cost: Cost
    """The worst case until the call is settled, so one that is never settled counts as spent."""


Ledger = dict[str, Charge]


@dataclass(frozen=True)
class Cap:
    name: str
    """Whose cap it is, as a message says it: "this run's"."""
    key: str
    """Where its ledger is stored."""
    usd: float
    tokens: float = float("inf")


class Budget:
    """Shared by all parallel paths of a run. The first cap is the run's own."""

    def __init__(self, store: Store, caps: Sequence[Cap]) -> None:
        self._store = store
        self._caps = caps
        self._turn = threading.Condition()
        self._calls_under_way = 0
        self._closed = False
        self.refusal: str | None = None
        """Why a call was last refused: the run's alert."""

    @contextmanager
    def reserve(self, node: str, worst: Cost) -> Iterator[Callable[[Cost], None]]:
        """Stores the worst case, and yields the function that settles it."""
        call = token_hex(6)
        with self._turn:
            while refusal := self._book(call, Charge(node=node, cost=worst)):
                if not self._calls_under_way:
                    self.refusal = refusal
                    raise CapReached(refusal)
                self._turn.wait()  # a call under way may settle for less than it reserved
            self._calls_under_way += 1
        try:
            yield lambda cost: self._settle(call, Charge(node=node, cost=cost))
        finally:
            with self._turn:
                self._calls_under_way -= 1
                self._turn.notify_all()

    def close(self) -> None:
        """The run has ended, perhaps by Ctrl-C: paths that are still going may spend no more."""
        self._closed = True

    def by_node(self) -> dict[str, Cost]:
        costs: dict[str, Cost] = {}
        for charge in self._ledger(self._caps[0]).values():
            costs[charge.node] = costs.get(charge.node, Cost()) + charge.cost
        return costs

    def total(self) -> Cost:
        return sum(self.by_node().values(), Cost())

    def _book(self, call: str, charge: Charge) -> str | None:
        if self._closed:
            raise Cancelled
        with self._ledgers() as ledgers:
            for cap, ledger in ledgers:
                if refusal := _refusal(cap, sum((old.cost for old in ledger.values()), Cost()), charge.cost):
                    return refusal
            for cap, ledger in ledgers:
                self._store.write(cap.key, ledger | {call: charge})
        return None

    def _settle(self, call: str, charge: Charge) -> None:
        with self._ledgers() as ledgers:
            for cap, ledger in ledgers:
                self._store.write(cap.key, ledger | {call: charge})

    @contextmanager
    def _ledgers(self) -> Iterator[list[tuple[Cap, Ledger]]]:
        with ExitStack() as locks:
            for cap in self._caps:
                locks.enter_context(self._store.lock(cap.key))
            yield [(cap, self._ledger(cap)) for cap in self._caps]

    def _ledger(self, cap: Cap) -> Ledger:
        return self._store.read(cap.key, Ledger) or {}


def _refusal(cap: Cap, spent: Cost, worst: Cost) -> str | None:
    if spent.usd + worst.usd > cap.usd:
        return (
            f"{cap.name} spend cap of ${cap.usd:g} is reached: "
            f"${spent.usd:.4f} is spent, and the next call could cost ${worst.usd:.4f}"
        )
    if spent.tokens + worst.tokens > cap.tokens:
        return (
            f"{cap.name} cap of {cap.tokens:,.0f} tokens is reached: "
            f"{spent.tokens:,} are used, and the next call could use {worst.tokens:,}"
        )
    return None
