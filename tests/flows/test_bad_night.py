"""One trial of each kind that `make bench-crash` runs in full."""

import errno
from functools import partial

import httpx
import pytest

from citriage.cli import main
from support import mishaps
from support.night import Night

TRIALS = {
    "killed before a reply is settled": partial(
        mishaps.killed_at_a_boundary, number=1, after=True, within_key="/talks/"
    ),
    "killed with a draft open, and a ledger torn": partial(mishaps.torn_record, pattern="runs/*/spend.json"),
    "Slack answers garbage": partial(
        mishaps.outage, service="Slack", fault="garbage", requests=range(99), takes_effect=False
    ),
    "planted secrets and instructions": mishaps.planted,
}


@pytest.mark.needs("bwrap")
@pytest.mark.parametrize("trial", TRIALS)
def test_it_ends_as_an_unbroken_run_does(trial, prefect, tmp_path):
    with Night(tmp_path) as night:
        assert list(TRIALS[trial](night)) == []


@pytest.mark.parametrize(
    ("cause", "said"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "a disk is full"),
        (httpx.ConnectError("refused"), "the Prefect server has failed"),
    ],
)
def test_a_fault_of_the_machine_is_one_line(cause, said, monkeypatch, capsys):
    def fail(_):
        raise RuntimeError from cause

    monkeypatch.setattr("citriage.cli.status.main", fail)
    assert main.main(["status"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith(f"citriage: {said}")
