"""What can go wrong in a night. Each takes a `Night`, and yields what citriage then got wrong."""

import os
import time
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

from support.github_shop import CART
from support.loopback import HANG_UP, Response
from support.night import CALLS, UNBROKEN, KillAtWrite, cut_power, impatient

REVERTED = replace(UNBROKEN, drafts=(CART,))


def silence():
    time.sleep(2.5)  # longer than an impatient client waits
    return HANG_UP


FAULTS = {
    "429": lambda: Response(429, {"ok": False, "message": "Slow down."}, {"Retry-After": 1}),
    "500": lambda: Response(500, {"message": "Failed"}),
    "garbage": lambda: Response(200, b'{"id": <html>'),
    "nothing": silence,
}
SERVICES = {
    "GitHub": lambda night: night.github,
    "the log storage": lambda night: night.github.storage,
    "Slack": lambda night: night.slack,
    "Anthropic": lambda night: night.claude,
}


def killed_at_a_boundary(night, number, after):
    night.run(KillAtWrite(number, after))
    yield from _taken_up_again(night)


def killed_at_a_moment(night, seconds, with_children):
    process = night.start()
    process.join(seconds)
    cut_power(process) if with_children else process.kill()
    night.ending(process)
    yield from _taken_up_again(night)


def _taken_up_again(night):
    time.sleep(0.2)  # for a request that was on its way
    unrecorded = len(night.claude.requests) - night.recorded_replies()
    yield from recovered(night, night.run())
    if len(night.claude.requests) > CALLS + unrecorded:
        yield f"{len(night.claude.requests)} calls were paid for, with {unrecorded} lost in the kill"
    if uncharged := night.uncharged_calls():
        yield f"{uncharged} calls count against no cap"


def torn_record(night, number, pattern):
    """It stops and names the record, or does not need it. Once that is deleted, as it advises, it goes on."""
    night.run(KillAtWrite(number))
    record = min((night.home / "state").glob(pattern))
    os.truncate(record, record.stat().st_size // 2)
    if not (ending := night.run()).is_report:
        if record.name not in (ending.complaint or ""):
            yield f"it does not name {record.name}: {ending.stderr[-600:]}"
        record.unlink()
        ending = night.run()
    yield from recovered(night, ending)


def outage(night, service, fault, requests, takes_effect):
    """The requests with these numbers get the fault. The run ends well, or says why and can be repeated."""
    with _faulty(SERVICES[service](night), FAULTS[fault], requests, takes_effect):
        ending = night.run(impatient)
    if not ending.is_report:
        if not ending.complaint:
            yield f"it gave up without a clear line: {ending.stderr[-600:]}{ending.stdout[:600]}"
        ending = night.run()
    yield from recovered(night, ending, or_else=REVERTED if service == "Anthropic" else None)


@contextmanager
def _faulty(service, fault, requests, takes_effect):
    numbers, answer = count(), service.answer

    def faulty(call):
        if next(numbers) not in requests:
            return answer(call)
        if takes_effect:
            answer(call)
        return fault()

    service.answer = faulty
    try:
        yield
    finally:
        del service.answer


def recovered(night, ending, or_else=None):
    if not ending.is_report:
        yield f"it ended with {ending.status}: {ending.stderr[-600:]}{ending.stdout[:600]}"
    elif night.outcome() not in (UNBROKEN, or_else):
        yield f"it left {night.outcome()}"
