"""Repositories with two causes each, and many red runs of both, sent to a real `citriage serve`."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

from citriage.agents import prices
from citriage.frozen import digest
from citriage.hosting.docket import Docket
from support.approvals import eventually
from support.claude import ScriptedClaude, answer
from support.github import FakeGitHub
from support.service import MODULES, Served, TwiceBroken, operator_text, send
from support.slack import FakeSlack

PATIENCE = 3600
SENDERS = 8
CANNOT_FIX = answer(result="cannot_fix", title="", explanation="")


@dataclass
class Damage:
    seconds: float
    flows: int
    drafts: int
    other_posts: int
    runs_on_record: int
    spend_usd: float
    """What the model's stand-in billed, not what citriage says that it spent."""
    api_calls: int


class Storm(ExitStack):
    """The model gives up on each cause, after being paid, so each ends in a draft that reverts."""

    def __init__(self, folder, repositories, *, host=Served, settings="", reply=lambda _: CANNOT_FIX):
        super().__init__()
        self._folder, self._host, self._settings, self._reply = folder, host, settings, reply
        self._names = [f"acme/shop-{number}" for number in range(repositories)]

    def __enter__(self):
        with ExitStack() as held:
            self.github = held.enter_context(FakeGitHub(validate=False))
            self.slack = held.enter_context(FakeSlack())
            self.claude = held.enter_context(ScriptedClaude(Repair=self._reply))
            self.shops = [TwiceBroken(self.github, name, self._folder / name) for name in self._names]
            env = self.github.env | self.slack.env | self.claude.env
            self.served = held.enter_context(
                self._host(self._folder, operator_text(self._names, self._settings), env)
            )
            eventually(lambda: self.served.ended("poll"), PATIENCE)
            self.push(held.pop_all())
        return self

    def send(self, runs_of_each_cause):
        """All at once, in any order, and a fifth of them twice."""
        events = [
            shop.fail(module) for _ in range(runs_of_each_cause) for shop in self.shops for module in MODULES
        ]
        chance = random.Random(9)
        events += chance.sample(events, len(events) // 5)
        chance.shuffle(events)
        self._began = time.monotonic()
        with ThreadPoolExecutor(SENDERS) as senders:
            assert set(senders.map(lambda event: send(self.served.webhooks, *event), events)) == {200}

    def drain(self, meanwhile=lambda: None):
        while self.served.waiting_letters() or any(each.state != "handled" for each in self.incidents()):
            assert time.monotonic() - self._began < PATIENCE, self.served.log.read_text()
            meanwhile()
            time.sleep(1)
        return Damage(
            seconds=time.monotonic() - self._began,
            flows=len(self.served.runs("triage")),
            drafts=sum(len(shop.fake.pulls) for shop in self.shops),
            other_posts=len(self.slack.messages) + sum(len(shop.fake.issues) for shop in self.shops),
            runs_on_record=sum(len(incident.runs) for incident in self.incidents()),
            spend_usd=sum(prices.actual(model, usage).usd for model, usage in self.claude.billed),
            api_calls=len(self.github.api_calls),
        )

    def incidents(self):
        keys = (f"hosted/{digest(self.github.api, name)}/docket" for name in self._names)
        return [each for key in keys for each in self.served.store.read(key, Docket).incidents.values()]
