import pytest
from hypothesis import given
from hypothesis import strategies as st

from citriage.experiments.searching import Boundary, find_boundary, shrink


def search(count, first_bad, skips=(), **options):
    probed = []

    def probe(item):
        probed.append(item)
        return "skip" if item in skips else "bad" if item >= first_bad else "good"

    return find_boundary(range(count), probe, **options), probed


@given(st.data(), st.integers(1, 80))
def test_the_first_bad_item_is_always_within_the_answer(data, count):
    first_bad = data.draw(st.integers(0, count - 1))
    skips = data.draw(st.sets(st.integers(0, count - 1))) - {count - 1}
    suspicion = data.draw(st.lists(st.floats(0.01, 100), min_size=count, max_size=count))
    found, probed = search(count, first_bad, skips, suspicion=suspicion)
    assert first_bad in (*found.skipped, found.bad)
    assert found.good is None or (found.good < first_bad and found.good not in skips)
    assert len(probed) == len(set(probed))
    assert not found.skipped or {found.skipped[0], found.skipped[-1]} <= skips


@pytest.mark.parametrize("first_bad", range(1, 65, 7))
def test_a_known_range_takes_one_probe_for_each_halving(first_bad):
    found, probed = search(65, first_bad, first_is_good=True)
    assert (found, len(probed)) == (Boundary(first_bad - 1, first_bad, ()), 6)


def test_a_recent_break_is_found_without_going_far_back():
    found, probed = search(256, 255)
    assert found.bad == 255
    assert len(probed) <= 3
    assert min(probed) > 235


def test_it_gives_up_quickly_where_nothing_is_good():
    found, probed = search(256, 0)
    assert found == Boundary(None, 0, ())
    assert len(probed) <= 4


def test_good_evidence_leaves_two_probes():
    suspicion = [200 if item == 23 else 1 for item in range(65)]
    _, probed = search(65, 23, first_is_good=True, suspicion=suspicion)
    assert sorted(probed) == [22, 23]


def test_a_long_untestable_run_is_not_walked():
    found, probed = search(1000, 500, range(200, 800), first_is_good=True)
    assert (found.good, found.bad) == (199, 800)
    assert len(probed) < 25


def test_a_testable_item_between_two_skips_is_tried():
    found, _ = search(9, 6, {3, 5}, first_is_good=True)
    assert found == Boundary(4, 6, (5,))


@given(st.sets(st.integers(0, 39), min_size=1, max_size=5))
def test_shrinking_keeps_exactly_what_is_needed(needed):
    assert shrink(range(40), lambda part: needed <= set(part)) == sorted(needed)


def test_shrinking_prefers_early_items_and_halves():
    tried = []
    assert shrink(range(64), lambda part: tried.append(part) or bool({3, 50} & set(part))) == [3]
    assert len(tried) <= 12
