"""Each `open_store` stands for a worker: they share only the server and the storage."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from prefect.client.orchestration import get_client
from prefect.filesystems import RemoteFileSystem

from citriage.agents.budget import Budget, Cap, Cost
from citriage.blocks import locks
from citriage.blocks.results import open_store
from citriage.errors import CapReached, InputError, StateError
from citriage.state.effects import Effects, Write
from citriage.state.folder import local_store
from citriage.state.store import SHARED_STORAGE
from support.approvals import eventually


@pytest.fixture(autouse=True)
def shared(prefect, monkeypatch, request):
    RemoteFileSystem(basepath=f"memory://shared/{request.node.originalname}").save("shared", overwrite=True)
    monkeypatch.setenv(SHARED_STORAGE, "remote-file-system/shared")


def on_each_worker(work, workers=4):
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(work, [open_store() for _ in range(workers)]))


def test_updates_lose_nothing_and_locks_leave_nothing():
    on_each_worker(lambda store: [store.update("n", int, lambda n: (n or 0) + 1) for _ in range(3)])
    assert (open_store().read("n", int), local_store().read("n", int)) == (12, None)
    with get_client(sync_client=True) as client:
        assert client.read_variables() == []


def test_an_effect_is_made_once():
    made = []

    def post(store):
        make = lambda: (time.sleep(0.05), made.append(1), "posted")[-1]  # noqa: E731
        return Effects(store).once("key", Write(action="post"), str, find=lambda: None, make=make)

    assert (on_each_worker(post), made) == (["posted"] * 4, [1])


def test_a_cap_holds():
    def spend(store):
        try:
            with Budget(store, [Cap("the daily", "spend", usd=2.5)]).reserve("fixer", Cost(usd=1)):
                return 1
        except CapReached:
            return 0

    assert sum(on_each_worker(spend)) == 2


def test_a_living_holder_keeps_its_lock(monkeypatch):
    monkeypatch.setattr(locks, "RENEW_SECONDS", 0.05)
    holder = open_store()
    with holder.lock("x"), get_client(sync_client=True) as client:
        (first,) = client.read_variables()
        eventually(lambda: client.read_variables()[0].updated > first.updated)
        assert open_store().is_locked("x")
    assert not open_store().is_locked("x")


def test_a_silent_holder_loses_its_lock_and_may_then_write_nothing(monkeypatch):
    silent, other = open_store(), open_store()
    with ExitStack() as later:
        with silent.lock("x"), monkeypatch.context() as much_later:
            much_later.setattr(locks, "STALE_SECONDS", -60)
            much_later.setattr(locks, "TRUSTED_SECONDS", -1)
            later.enter_context(other.lock("x", wait=False))
            with pytest.raises(StateError, match="the lock on x is lost"):
                silent.write("n", 1)
        assert silent.is_locked("x"), "letting go must not free the later holder's lock"


@pytest.mark.parametrize("name", ["remote-file-system/absent", "shared"])
def test_a_block_that_is_not_there_is_named(name, monkeypatch):
    monkeypatch.setenv(SHARED_STORAGE, name)
    with pytest.raises(InputError, match=f"remote-file-system/NAME, not '{name}'"):
        open_store()


def test_storage_that_cannot_be_used_never_reads_as_none():
    RemoteFileSystem(basepath="unheard-of://shared").save("shared", overwrite=True)
    with pytest.raises(StateError, match="storage at unheard-of://shared cannot be used"):
        open_store().read("spend", int)
