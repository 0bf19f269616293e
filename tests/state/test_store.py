import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from citriage.agents.budget import Cost
from citriage.blocks import results
from citriage.errors import StateError
from citriage.state import index, room
from citriage.state.folder import local_folder, local_store
from citriage.state.index import Index
from citriage.state.journal import Journal
from citriage.state.retention import forget_old_records
from citriage.state.store import Busy

STORES = [local_store, results.open_store]


@pytest.mark.parametrize("writer", STORES)
@pytest.mark.parametrize("reader", STORES)
def test_prefect_and_the_plain_folder_read_each_others_records(writer, reader):
    writer().write("a/b", {"fixer": Cost(tokens=3, usd=0.5)})
    assert reader().read("a/b", dict[str, Cost]) == {"fixer": Cost(tokens=3, usd=0.5)}
    assert reader().read("a/other", Cost) is None


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize(
    "damage", [b"", b'{"metadata": {"seri', b"[]", b"null", b"\xff\x00", b'{"result": "1"}']
)
def test_a_damaged_record_stops_the_run_and_never_reads_as_none(store, damage):
    store().write("spend", Cost())
    (local_folder().root / "spend.json").write_bytes(damage)
    with pytest.raises(StateError, match=r"spend\.json cannot be read"):
        store().read("spend", Cost)


def test_a_record_of_a_later_format_is_refused():
    local_folder().put("spend.json", {"format": 2, "record": {}})
    with pytest.raises(StateError, match="format 2: upgrade"):
        local_store().read("spend", Cost)


def test_a_record_is_plain_json_with_its_format():
    results.open_store().write("spend", Cost(tokens=1))
    stored = json.loads((local_folder().root / "spend.json").read_text())
    assert json.loads(stored["result"]) == {"format": 1, "record": {"tokens": 1, "usd": 0}}


def test_parallel_updates_lose_nothing():
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: local_store().update("n", int, lambda n: (n or 0) + 1), range(40)))
    assert local_store().read("n", int) == 40


def test_a_held_lock_is_busy():
    store = local_store()
    with store.lock("x"), pytest.raises(Busy), store.lock("x", wait=False):
        pass
    assert not store.is_locked("x")


def test_an_index_gives_the_newest_first_across_pages(monkeypatch):
    monkeypatch.setattr(index, "PAGE_SIZE", 3)
    runs = Index(local_store(), "runs")
    for entry in "abcdefgg":
        runs.add(entry)
    assert "".join(runs.newest_first()) == "gfedcba"


def test_an_unfinished_run_is_taken_up_and_a_finished_one_is_not():
    first = Journal(local_store(), "subject")
    first.step("collect", int, lambda: 1)
    resumed = Journal(local_store(), "subject")
    assert resumed.step("collect", int, lambda: 2) == 1
    resumed.finish()
    assert Journal(local_store(), "subject").step("collect", int, lambda: 3) == 3


def test_old_steps_are_forgotten_but_decisions_and_new_steps_are_not():
    store, keys = local_store(), ["runs/old/spend", "runs/new/spend", "approvals/old"]
    for key in keys:
        store.write(key, 1)
    for file in [*local_folder().root.glob("runs/old/*"), *local_folder().root.glob("approvals/*")]:
        os.utime(file, (0, 0))
    forget_old_records()
    assert [store.read(key, int) for key in keys] == [None, 1, 1]


def test_a_long_history_is_forgotten_a_sample_at_a_time():
    for number in range(5):
        local_store().write(f"hosted/shop/runs/{number}-reading", 1)
        os.utime(local_folder().root / f"hosted/shop/runs/{number}-reading.json", (0, 0))
    forget_old_records(sample=2)
    assert len(list(local_folder().root.glob("hosted/shop/runs/*"))) == 3


def test_locks_leave_no_file_behind():
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: local_store().update(f"n{n % 2}", int, lambda n: (n or 0) + 1), range(200)))
    assert [local_store().read(key, int) for key in ("n0", "n1")] == [100, 100]
    assert list((local_folder().root / "locks").iterdir()) == []


def test_a_step_that_ran_on_a_full_disk_is_not_kept(monkeypatch):
    journal = Journal(local_store(), "subject")
    with monkeypatch.context() as full, pytest.raises(StateError, match="is full"):
        journal.step("collect", str, lambda: full.setattr(room, "LEAST_FREE", float("inf")) or "red")
    assert journal.step("collect", str, lambda: "green") == "green"
