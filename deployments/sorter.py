"""Empties the inbox. Runs are grouped into incidents here, so that a storm starts one flow for each cause."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

from pydantic import ValidationError

from citriage.blocks import slack
from citriage.chat.clicks import take_click
from citriage.errors import InputError, ServiceError
from citriage.flows import poll
from citriage.frozen import digest
from citriage.hosting import duties
from citriage.hosting.admitting import admit
from citriage.hosting.host import Refused
from citriage.hosting.hosted import Hosted
from citriage.operator import Operator, load_operator
from citriage.state.approvals import Approvals
from citriage.state.effects import Effects, RateLimited
from citriage.state.room import require_room
from citriage.state.store import Store
from citriage.tasks import github, starting
from citriage.unattended.inbox import CLICKS, Clicked, Inbox, Letter, PullChanged, RunEnded, read_letter

from .faults import Faults

LANES_AT_ONCE = 4
BATCH = 10
"""Flows start after this many letters, and do not wait for the rest of a storm."""
TICK_SECONDS = 0.1
REST_SECONDS = 30
ROUND_SECONDS = 60
"""How often every open incident is looked at, for answers, deadlines and flows that have died."""
KEPT_SECONDS = 24 * 3600
"""After this, a letter that still fails is left to the sweep."""
HOPELESS = (InputError, Refused, ValidationError)


class Sorter:
    def __init__(self, store: Store) -> None:
        self._store, self._inbox, self._faults = store, Inbox(), Faults(store)
        self._busy: dict[str, Future[None]] = {}
        self._resting: dict[str | Path, float] = {}
        self._owed: dict[str, timedelta] = {}
        """The lanes to look at even with no letter, and how long a flow there may take to begin."""
        self._next_round = 0.0
        self._forgetful = True

    def forget_claims(self) -> None:
        """Prefect keeps events in memory, so after a restart what has not begun is announced again."""
        self._forgetful, self._next_round = True, 0

    def run(self, stop: threading.Event) -> None:
        # Clicks have a thread of their own, so that they never wait behind logs.
        with ThreadPoolExecutor(LANES_AT_ONCE) as repositories, ThreadPoolExecutor(1) as clicks:
            while not stop.wait(TICK_SECONDS):
                for lane, files in self.work().items():
                    pool = clicks if lane == CLICKS else repositories
                    self._busy[lane] = pool.submit(self.sort, lane, files)
            repositories.shutdown(cancel_futures=True)

    def work(self) -> dict[str, list[Path]]:
        """The next letters of each lane that has something to do, and is free to."""
        now = time.monotonic()
        self._busy = {lane: future for lane, future in self._busy.items() if not future.done()}
        if now >= self._next_round:
            self._next_round = now + ROUND_SECONDS
            self._attempt("the operator's file", self._begin_round)
        due = {
            lane: ready[:BATCH]
            for lane, files in self._inbox.lanes().items()
            if (ready := [file for file in files if self._resting.get(file, 0) <= now])
        }
        wanted: dict[str, list[Path]] = {lane: [] for lane in list(self._owed)} | due
        free = (lane for lane in wanted if lane not in self._busy and self._resting.get(lane, 0) <= now)
        return {lane: wanted[lane] for lane in free}

    def sort(self, lane: str, files: Sequence[Path]) -> None:
        patience = self._owed.pop(lane, duties.CLAIM)
        if not self._attempt(lane, lambda: self._sort(lane, files, patience)):
            self._owed[lane], self._resting[lane] = duties.CLAIM, time.monotonic() + REST_SECONDS

    def _begin_round(self) -> None:
        for lane in (CLICKS, *load_operator().repositories):
            self._owed[lane] = timedelta() if self._forgetful else self._owed.get(lane, duties.CLAIM)
        self._forgetful = False

    def _sort(self, lane: str, files: Sequence[Path], patience: timedelta) -> None:
        require_room()  # flows started now would only use up their tries
        operator = load_operator()
        if lane != CLICKS and lane not in operator.repositories:  # struck off since its letters came
            return self._deal(files, lambda _: None)
        if lane == CLICKS:
            self._deal(files, lambda letter: self._take_click(operator, letter))
            return poll.carry_on_approvals(self._store)
        hosted = github.open_hosted(self._store, lane, operator=operator)
        try:
            self._deal(files, lambda letter: _take_event(hosted, letter))
            return duties.tend(hosted)
        finally:
            starting.start_due(hosted, patience=patience)

    def _take_click(self, operator: Operator, letter: Letter) -> None:
        assert isinstance(letter, Clicked)
        channel = slack.open_channel(operator.slack.alerts, Effects(self._store))
        try:
            take_click(letter.click, Approvals(self._store), operator.slack.approvers, channel)
        except ServiceError as fault:  # the answer is stored: only Slack's view of it is missing
            self._faults.tell(CLICKS, fault)
        self._next_round = 0  # so that the answer is acted on now

    def _deal(self, files: Sequence[Path], take: Callable[[Letter], None]) -> None:
        """A letter goes only once it is dealt with, and one that fails holds up no other."""
        for file in files:
            try:
                take(read_letter(file))
            except RateLimited:
                raise
            except Exception as fault:
                self._faults.tell(file.name, fault)
                if not isinstance(fault, HOPELESS) and time.time() - file.stat().st_mtime < KEPT_SECONDS:
                    self._resting[file] = time.monotonic() + REST_SECONDS
                    continue
            self._resting.pop(file, None)
            file.unlink()

    def _attempt(self, subject: str, act: Callable[[], object]) -> bool:
        try:
            act()
        except Exception as fault:  # the service must outlive any one fault
            self._faults.tell(subject, fault)
            return False
        return True


def _take_event(hosted: Hosted, letter: Letter) -> None:
    match letter:
        case RunEnded(run=run):
            admit(hosted, run)
        case PullChanged(link=link):
            key = f"announced/{digest(letter)}"
            if not hosted.store.read(key, bool):
                starting.emit(starting.PULL_CHANGED, hosted.name, target=hosted.name, change=link)
                hosted.store.write(key, True)
