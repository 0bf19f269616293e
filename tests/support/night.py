"""One red run on the stand-ins, triaged by `citriage run` in a process to which things happen.

with Night(folder) as night:
    night.run(KillAtWrite(12))
    assert night.run().is_report and night.outcome() == UNBROKEN
"""

import json
import multiprocessing
import os
import signal
import sys
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import psutil

from citriage.agents.budget import Ledger
from citriage.cli.launch import PREFECT_DEFAULTS
from citriage.state.folder import Folder
from citriage.state.store import Store
from support.claude import ScriptedClaude, answer, call
from support.github import FakeGitHub
from support.github_shop import BROKEN_CART, SHOP, TEST, ci_log
from support.labs import LENT
from support.repos import Repo
from support.slack import FakeSlack

PATIENCE = 600
STREAMS = {1: "stdout", 2: "stderr"}
FEE = "def fee(net):\n    return net // 10\n"
BILLING = {
    "shop/billing/__init__.py": FEE,
    "tests/test_fee.py": TEST.format(module="billing", name="Fee", function="fee", given=20, wanted=2),
}
BROKEN_FEE = {"shop/billing/__init__.py": FEE.replace("10", "ten")}

# Each run is forked from a process that has loaded everything, which saves it three seconds.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(
    [
        f"citriage.{name}"
        for name in ("cli.run", "flows.triage", "tasks.github_origin", "agents.claude", "blocks.slack_chat")
    ]
)


@dataclass(frozen=True)
class Outcome:
    """All that a person sees of the night."""

    drafts: tuple[str, ...]
    """The cart's code in each."""
    branches: int
    alerts: int
    """In Slack, in issues and in comments."""


UNBROKEN = Outcome(drafts=("def total(prices):\n    return sum(prices[0:])\n",), branches=1, alerts=1)
CALLS = 4
"""To the model, in an unbroken run."""


@dataclass(frozen=True)
class Ending:
    status: int
    stdout: str
    stderr: str

    @property
    def is_report(self):
        return self.status == 1 and bool(self.stdout) and json.loads(self.stdout)["status"] == "partly_fixed"

    @property
    def complaint(self):
        """The one line in which it gave up, if it did."""
        last = "".join(self.stderr.splitlines()[-1:])
        is_clear = self.status in (1, 2) and last.startswith("citriage: ") and "Traceback" not in self.stderr
        return last if is_clear else None


@dataclass(frozen=True)
class AtWrite:
    """Something that happens at a step's boundary, which is where a record is stored."""

    number: int
    after: bool = False
    within_key: str = ""
    """Only writes whose key holds this are counted."""

    def __call__(self):
        numbers, write = count(1), Store.write

        def interrupted(store, key, record):
            is_due = self.within_key in key and next(numbers) == self.number
            if is_due and not self.after:
                self.happen()
            write(store, key, record)
            if is_due and self.after:
                self.happen()

        Store.write = interrupted


class KillAtWrite(AtWrite):
    def happen(self):
        os.kill(os.getpid(), signal.SIGKILL)


def count_writes():
    write = Store.write
    Store.write = lambda store, key, record: (os.write(2, b"stored\n"), write(store, key, record))


def impatient():
    """The waits for a service are cut short; their number stays."""
    from citriage.agents import claude
    from citriage.blocks import github_api, slack_chat
    from citriage.state import effects

    effects.PAUSES = github_api.PAUSES = (0.1,) * 3
    slack_chat.PAUSES = (0.1,) * 2
    claude.CALL_SECONDS = github_api.TIMEOUT_SECONDS = slack_chat.TIMEOUT_SECONDS = 2


def _fixer(request):
    if "test_cart" not in request["messages"][0]["content"]:
        return answer(result="cannot_fix", title="", explanation="It is in a protected folder.")
    if len(request["messages"]) == 1:
        return call("edit", path="shop/cart.py", old="[1:]", new="[0:]")
    return answer(result="edited", title="Count the first price", explanation="It was skipped.")


class Night(ExitStack):
    """Two causes: the model mends one, which makes a draft; the other is protected, which makes an alert."""

    def __init__(self, folder, home=None):
        super().__init__()
        self.folder, self.home = folder, home or folder / "citriage"

    def __enter__(self):
        self.github = self.enter_context(FakeGitHub(validate=False))
        self.slack = self.enter_context(FakeSlack())
        self.claude = self.enter_context(ScriptedClaude(Repair=_fixer, Doubts=lambda _: answer(doubts=[])))
        self.shop = self.github.add_repository("acme/shop", Repo(self.folder / "shop", SHOP | BILLING))
        self.shop.add_green_run()
        self.shop.repo.commit("Skip the first price", BROKEN_CART)
        self.shop.repo.commit("Name the rate", BROKEN_FEE)
        self.red = self.shop.add_run(ci_log(self.shop.repo))
        self.env = self.github.env | self.slack.env | self.claude.env | LENT
        self.env["CITRIAGE_HOME"] = str(self.home)
        self.store = Store(Folder(self.home / "state"))
        return self

    def start(self, *mishaps, command=None):
        """Each mishap is called in the new process, before the command."""
        os.environ.update(PREFECT_DEFAULTS)
        arguments = command or ["run", self.red.link, "--json"]
        env = dict(os.environ) | self.env
        for name in STREAMS.values():
            (self.folder / name).write_text("")
        process = processes.Process(target=_command, args=(arguments, env, self.folder, mishaps))
        process.start()
        self.callback(process.kill)
        return process

    def ending(self, process):
        process.join(PATIENCE)
        assert process.exitcode is not None, "it hangs"
        return Ending(process.exitcode, *((self.folder / name).read_text() for name in STREAMS.values()))

    def run(self, *mishaps, command=None):
        return self.ending(self.start(*mishaps, command=command))

    def outcome(self):
        comments = sum(len(issue.comments) for issue in self.shop.numbered.values())
        return Outcome(
            drafts=tuple(
                self.shop.repo.git("show", f"{pull.branch}:shop/cart.py") for pull in self.shop.pulls
            ),
            branches=len(self.shop.branches) - 1,
            alerts=len(self.slack.messages)
            + len(self.shop.issues)
            + len(self.shop.commit_comments)
            + comments,
        )

    def recorded_replies(self):
        return len(list(self.home.glob("state/runs/*/talks/*/*.json")))

    def uncharged_calls(self):
        """The most that any cap's ledger lacks of the calls that the model has received."""
        keys = (
            file.relative_to(self.home / "state").with_suffix("") for file in self.home.rglob("spend.json")
        )
        charges = Counter()
        for key in keys:
            charges[key.parts[-2] if key.parts[0] == "daily" else "run"] += len(
                self.store.read(str(key), Ledger)
            )
        return max(0, len(self.claude.requests) - min(charges.values(), default=0))


def cut_power(process):
    """Its children die with it, in the middle of whatever they were writing."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        parent.suspend()
        for each in [*parent.children(recursive=True), parent]:
            with suppress(psutil.NoSuchProcess):
                each.kill()


def _command(arguments, env, folder: Path, mishaps):
    from citriage.cli.main import main

    os.environ.clear()
    os.environ.update(env)
    for number, name in STREAMS.items():
        os.dup2(os.open(folder / name, os.O_WRONLY), number)
    for mishap in mishaps:
        mishap()
    sys.exit(main(arguments))
