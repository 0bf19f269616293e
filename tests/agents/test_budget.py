from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citriage.agents.budget import Budget, Cap, Cost
from citriage.errors import CapReached
from citriage.state.folder import Folder, local_store
from citriage.state.store import Store


def budget(usd=1, tokens=1000, store=None):
    return Budget(store or local_store(), [Cap("this run's", "spend", usd, tokens)])


@pytest.mark.parametrize(
    ("worst", "message"), [(Cost(usd=1.01), r"spend cap of \$1 "), (Cost(tokens=1001), "cap of 1,000 tokens")]
)
def test_a_call_that_could_pass_a_cap_is_not_made(worst, message):
    with pytest.raises(CapReached, match=message), budget().reserve("fixer", worst):
        pass
    assert budget().total() == Cost()


def test_an_unsettled_reservation_counts_as_spent_after_a_resume():
    with budget().reserve("fixer", Cost(usd=0.6)):
        pass
    with pytest.raises(CapReached), budget().reserve("fixer", Cost(usd=0.6)):
        pass


def test_a_path_waits_for_calls_under_way_before_it_gives_up():
    shared = budget()

    def call(_):
        with shared.reserve("fixer", Cost(usd=0.6)) as settle:
            settle(Cost(usd=0.0625))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(call, range(4)))
    assert shared.by_node() == {"fixer": Cost(usd=0.25)}


def test_a_further_cap_holds_across_runs():
    daily = Cap("today's", "daily", 1)
    with Budget(local_store(), [Cap("this run's", "one", 5), daily]).reserve("fixer", Cost(usd=0.6)):
        second = Budget(local_store(), [Cap("this run's", "two", 5), daily])
        with pytest.raises(CapReached, match="today's"), second.reserve("fixer", Cost(usd=0.6)):
            pass


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(1, 600), st.floats(0, 1)), max_size=10))
def test_parallel_paths_never_pass_the_cap(tmp_path_factory, calls):
    shared = budget(store=Store(Folder(tmp_path_factory.mktemp("state"))))

    def call(worst_and_share):
        worst, share = worst_and_share
        with suppress(CapReached), shared.reserve("node", Cost(tokens=worst)) as settle:
            assert shared.total().tokens <= 1000
            settle(Cost(tokens=int(worst * share)))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(call, calls))
    assert shared.total().tokens <= 1000
