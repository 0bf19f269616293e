"""Reads the JSON lines that citriage's own reporters write, one file for each runner call."""

from collections.abc import Iterator
from typing import Literal

from pydantic import ValidationError

from citriage.checks.model import CaseResult, Outcome, RunnerCall
from citriage.ecosystems.testing import STOPPED, Report
from citriage.frozen import Frozen


class Event(Frozen):
    event: Literal["begin", "options", "start", "case", "leave", "loaded", "end", "void"]
    """`void` takes `begin` back: the runner was only asked for a list or for help."""
    runner: str = ""
    directory: str = "."
    program: str = ""
    options: tuple[str, ...] = ()
    name: str = ""
    outcome: Outcome = "failed"
    message: str = ""
    file: str | None = None
    seconds: float = 0
    group: bool = False


def read_events(text: str, root: str) -> Iterator[Report]:
    events = list(_parse(text))
    kinds = {event.event: event for event in events}
    if "begin" not in kinds or "void" in kinds:
        return
    begin = kinds["begin"]
    options = kinds.get("options", begin).options
    call = RunnerCall(runner=begin.runner, directory=begin.directory, program=begin.program, options=options)
    loaded = [event.name for event in events if event.event == "loaded"]
    yield Report(call, list(_cases(events)), "end" in kinds, loaded)


def _parse(text: str) -> Iterator[Event]:
    """Up to the first broken line, such as the one that a killed runner was writing."""
    for line in text.split("\n"):
        try:
            yield Event.model_validate_json(line)
        except ValidationError:
            return


def _cases(events: list[Event]) -> Iterator[tuple[str, CaseResult]]:
    running: dict[str, Event] = {}
    for event in events:
        if event.event == "start":
            running[event.name] = event
        elif event.event == "leave":
            running.pop(event.name, None)
        elif event.event == "case":
            running.pop(event.name, None)
            yield event.name, CaseResult(**event.model_dump(include=set(CaseResult.model_fields)))
    for name, event in running.items():
        yield name, CaseResult(outcome="failed", message=STOPPED, file=event.file, group=event.group)
