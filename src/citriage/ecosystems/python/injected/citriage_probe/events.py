"""What citriage asked for, and the file of events that answers it."""

import json
import os
import sys
import time
from functools import lru_cache
from pathlib import Path

from . import PROBE

REQUEST = json.loads(Path(PROBE, "request.json").read_text(encoding="utf-8"))
WANTED = None if REQUEST["tests"] is None else {name: n for n, name in enumerate(REQUEST["tests"])}
MESSAGE_LIMIT = 20_000


@lru_cache(maxsize=None)
def from_root(path):
    return os.path.relpath(str(path), REQUEST["root"])


def rank(name):
    """Where the test, or a group that holds it, stands among those wanted. None if it is not wanted."""
    ends = (n + (character == "/") for n, character in enumerate(name) if character in ":/[")
    groups = [name, *(name[:end] for end in ends), "./"]
    return next((WANTED[group] for group in groups if group in WANTED), None)


def choose(tests, name_of):
    ranked = [(rank(name_of(test)), test) for test in tests]
    wanted = [pair for pair in ranked if pair[0] is not None]
    if REQUEST["serial"]:
        wanted.sort(key=lambda pair: pair[0])
    return [test for _, test in wanted]


def hide_from_children():
    """A runner that a test starts is part of that test: it must be neither reported nor filtered."""
    os.environ.pop("CITRIAGE_PROBE", None)
    paths = os.environ.pop("PYTHONPATH", "").split(os.pathsep)
    if kept := os.pathsep.join(path for path in paths if path != f"{PROBE}/python"):
        os.environ["PYTHONPATH"] = kept


class Events:
    def __init__(self, runner):
        self.process = os.getpid()
        self.file = os.open(f"{PROBE}/{time.time_ns()}-{self.process}.events", os.O_WRONLY | os.O_CREAT)
        inside = not from_root(sys.executable).startswith("..")
        program = os.path.relpath(sys.executable) if inside else "python"
        self.emit("begin", runner=runner, directory=from_root(Path.cwd()), program=program)

    # Bound now, since tests mock these.
    def emit(self, event, write=os.write, getpid=os.getpid, dumps=json.dumps, **fields):
        if getpid() == self.process:
            write(self.file, dumps({"event": event, **fields}).encode() + b"\n")

    def start(self, name):
        self.emit("start", name=name, file=name.partition("::")[0])

    def case(self, name, outcome, message="", **fields):
        if len(message) > MESSAGE_LIMIT:
            message = f"{message[: MESSAGE_LIMIT // 2]}\n...\n{message[-MESSAGE_LIMIT // 2 :]}"
        message = message.encode(errors="backslashreplace").decode()
        self.emit("case", name=name, outcome=outcome, message=message, file=name.partition("::")[0], **fields)
