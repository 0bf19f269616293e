"""A bad night: 500 failed runs with 10 causes, against those 10 alone. Each has a real `citriage serve`."""

import argparse
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

from bench.figures import Figure, conclude, scratch
from citriage.hosting.docket import Docket
from citriage.state.folder import Folder
from citriage.state.store import Store
from citriage.triage.runs import recent_runs
from support.approvals import eventually
from support.claude import ScriptedClaude, answer
from support.github import FakeGitHub
from support.service import MODULES, Served, TwiceBroken, operator_text, send
from support.slack import FakeSlack

PATIENCE = 3600
SENDERS = 8
CALLS_AN_HOUR = 5000  # GitHub's limit for a personal token


@dataclass
class Night:
    seconds: float
    flows: int
    drafts: int
    other_posts: int
    runs_on_record: int
    spend_usd: float
    api_calls: int


def night(folder, repositories, runs_of_each_cause, *, killed=False):
    names = [f"acme/shop-{number}" for number in range(repositories)]
    cannot = answer(result="cannot_fix", title="", explanation="")
    with ExitStack() as held:
        github, slack = held.enter_context(FakeGitHub(validate=False)), held.enter_context(FakeSlack())
        claude = held.enter_context(ScriptedClaude(Repair=lambda _: cannot))
        shops = [TwiceBroken(github, name, folder / name) for name in names]
        served = held.enter_context(Served(folder, operator_text(names), github.env | slack.env | claude.env))
        eventually(lambda: served.ended("poll"), PATIENCE)
        events = [
            shop.fail(module) for _ in range(runs_of_each_cause) for shop in shops for module in MODULES
        ]
        chance, store = random.Random(9), Store(Folder(served.home / "state"))
        events += chance.sample(events, len(events) // 5)
        chance.shuffle(events)

        began = time.monotonic()
        with ThreadPoolExecutor(SENDERS) as senders:
            assert set(senders.map(lambda event: send(served.webhooks, *event), events)) == {200}
        if killed:
            assert served.waiting_letters(), "the kill must find work in the inbox"
            served.__exit__()
            served.__enter__()
        while served.waiting_letters() or any(each.state != "handled" for each in incidents(served, store)):
            assert time.monotonic() - began < PATIENCE, served.log.read_text()
            time.sleep(0.5)
        return Night(
            seconds=time.monotonic() - began,
            flows=len(served.runs("triage")),
            drafts=sum(len(shop.fake.pulls) for shop in shops),
            other_posts=len(slack.messages) + sum(len(shop.fake.issues) for shop in shops),
            runs_on_record=sum(len(incident.runs) for incident in incidents(served, store)),
            spend_usd=sum(run.report.spend_usd for run in recent_runs(store) if run.report),
            api_calls=len(github.api_calls),
        )


def incidents(served, store):
    files = (served.home / "state").glob("hosted/*/docket.json")
    dockets = [store.read(f"hosted/{file.parent.name}/docket", Docket) for file in files]
    return [incident for docket in dockets for incident in docket.incidents.values()]


def outcome(name, storm, alone, causes, runs):
    return [
        Figure(f"{name}: draft pull requests", storm.drafts, "==", causes, f"alone: {alone.drafts}"),
        Figure(f"{name}: issues and alerts", storm.other_posts, "==", 0, f"alone: {alone.other_posts}"),
        Figure(f"{name}: runs lost", runs - storm.runs_on_record, "==", 0),
        Figure(f"{name}: spend, to that alone", storm.spend_usd / alone.spend_usd, "<=", 1.1,
               f"alone: ${alone.spend_usd:.4f}"),
    ]  # fmt: skip


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repositories", type=int, default=5)
    parser.add_argument("--runs", type=int, default=50, help="of each cause")
    parser.add_argument(
        "--kill", action="store_true", help="also a storm with a SIGKILL of every process in it"
    )
    options = parser.parse_args()
    causes = options.repositories * len(MODULES)
    runs = causes * options.runs
    with scratch() as folder:
        alone = night(folder / "alone", options.repositories, 1)
        storm = night(folder / "storm", options.repositories, options.runs)
        figures = [
            Figure("storm: flows started", storm.flows, "==", causes, f"for {runs} runs"),
            *outcome("storm", storm, alone, causes, runs),
            Figure("storm: time to drain, to that alone", storm.seconds / alone.seconds, "<=", 2,
                   f"{storm.seconds:.0f} s against {alone.seconds:.0f} s"),
            Figure("storm: API calls; past the limit, logs would wait", storm.api_calls, "<=", CALLS_AN_HOUR,
                   f"alone: {alone.api_calls}"),
        ]  # fmt: skip
        if options.kill:
            killed = night(folder / "killed", options.repositories, options.runs, killed=True)
            figures += outcome("killed", killed, alone, causes, runs)
    conclude(figures)


if __name__ == "__main__":
    main()
