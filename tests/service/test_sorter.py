"""From the inbox to events, and the flows that run by the clock."""

import errno
import random
from datetime import UTC, datetime, timedelta

import pytest

from citriage.deployments.sorter import Sorter
from citriage.errors import ServiceError
from citriage.hosting.chronicle import Happening
from citriage.operator import load_operator
from citriage.state.approvals import Approvals, Continuation, attendance
from citriage.state.folder import local_store
from citriage.tasks import starting
from citriage.unattended.inbox import Inbox, PullChanged
from citriage.unattended.summary import summarise
from citriage.unattended.webhooks import from_github
from support.approvals import request
from support.github import rate_limit
from support.github_shop import BROKEN_CART, ci_log, pytest_log
from support.prefect_server import citriage
from support.service import MODULES, SECRET, TwiceBroken, delivery, operator_text
from support.slack import shown


@pytest.fixture
def events(monkeypatch):
    emitted = []
    monkeypatch.setattr(starting, "emit", lambda name, repository, **payload: emitted.append(payload))
    monkeypatch.setattr("citriage.deployments.sorter.REST_SECONDS", 0)
    return emitted


def receive(body, headers):
    Inbox().put(from_github(body, {name.lower(): v for name, v in headers.items()}, SECRET, load_operator()))


def turn(sorter):
    work = sorter.work()
    for lane, files in work.items():
        sorter.sort(lane, files)
    return work


def drain(sorter):
    assert any(not turn(sorter) for _ in range(20))


def test_a_storm_is_one_event_for_each_cause(github, events, tmp_path, citriage_home):
    github.validate, names = False, ["acme/a", "acme/b"]
    (citriage_home / "operator.toml").write_text(operator_text(names))
    shops = [TwiceBroken(github, name, tmp_path / name) for name in names]
    storm = [shop.fail(module) for _ in range(10) for shop in shops for module in MODULES]
    storm += storm[::5]
    random.Random(1).shuffle(storm)
    sorter = Sorter(local_store())
    github.fail("GET /jobs$", rate_limit(3600))
    github.fail("GET /jobs$", 500, times=4)
    for number, each in enumerate(storm):
        receive(*each)
        if number % 15 == 0:
            turn(sorter)
    drain(sorter)
    incidents = [each for name in names for each in incidents_of(name)]
    assert sorted(event["target"] for event in events) == sorted(each.run.target for each in incidents)
    assert ([len(each.runs) for each in incidents], Inbox().lanes()) == ([10] * 4, {})
    assert (github.git_calls, github.writes) == ([], [])


def incidents_of(name):
    from citriage.tasks.github import open_hosted

    return list(open_hosted(local_store(), name).docket().incidents.values())


def test_a_restart_loses_neither_a_letter_nor_an_event(shop, events):
    first, second = (shop.add_run(pytest_log(**{name: f"{name}Error: x"})) for name in ("Key", "Value"))
    receive(*delivery(shop.webhook(first)))
    drain(Sorter(local_store()))
    receive(*delivery(shop.webhook(second)))
    events.clear()  # as when the server ends with the event in its memory
    drain(Sorter(local_store()))
    assert {event["target"] for event in events} == {f"{run.link}/attempts/1" for run in (first, second)}


def test_an_event_that_cannot_be_sent_is_sent_later(shop, events, monkeypatch):
    def refuse(*_, **__):
        raise ServiceError("down")

    sorter = Sorter(local_store())
    receive(*delivery(shop.webhook(shop.add_run(pytest_log(a="KeyError: 1")))))
    with monkeypatch.context() as outage:
        outage.setattr(starting, "emit", refuse)
        turn(sorter)
    drain(sorter)
    assert len(events) == 1


def test_a_torn_letter_holds_up_nothing_and_a_head_is_reviewed_once(shop, events, citriage_home):
    sorter = Sorter(local_store())
    for commit in ("a", "a", "b"):
        Inbox().put(PullChanged(repository="Acme/shop", link="link", commit=commit))
        (citriage_home / "inbox/acme+shop@0@0.json").write_text('{"kind": "ru')
        drain(sorter)
    assert (events, Inbox().lanes()) == ([{"target": "acme/shop", "change": "link"}] * 2, {})


def test_a_torn_docket_is_one_alert_and_its_letters_wait(shop, slack, events, citriage_home):
    sorter = Sorter(local_store())
    receive(*delivery(shop.webhook(shop.add_green_run())))
    drain(sorter)
    (docket,) = citriage_home.glob("state/hosted/*/docket.json")
    docket.write_text('{"metadata": {"seri')
    receive(*delivery(shop.webhook(shop.add_run(pytest_log(a="KeyError: 1")))))
    for _ in range(3):
        turn(sorter)
    (alert,) = slack.messages
    assert (f"{docket.parent.name}/docket.json cannot be read" in shown(alert), events) == (True, [])
    docket.unlink()
    drain(sorter)
    assert len(events) == 1


def test_a_full_disk_is_one_alert_and_no_flow_starts_until_there_is_room(shop, slack, events, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    sorter = Sorter(local_store())
    receive(*delivery(shop.webhook(shop.add_run(pytest_log(a="KeyError: 1")))))
    with monkeypatch.context() as full:
        full.setattr("citriage.state.room.LEAST_FREE", float("inf"))
        full.setattr("citriage.state.folder.write_atomically", refuse)
        for _ in range(3):
            turn(sorter)
    (alert,) = slack.messages
    assert ("is full" in shown(alert), events) == (True, [])
    drain(sorter)
    assert len(events) == 1


def test_the_sweep_forgets_our_old_flow_runs_and_no_one_elses(prefect, monkeypatch):
    from prefect import flow, task
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.filters import FlowRunFilter
    from prefect.states import Completed, Running

    from citriage.tasks import rounds

    with get_client(sync_client=True) as client:
        anything = flow(name="any")(lambda: None)

        def ended(made, state=Completed):
            client.set_flow_run_state(made.id, state(), force=True)
            return made.id

        def run(name, entrypoint, state=Completed):
            deployment = client.create_deployment(
                client.create_flow(anything), name, entrypoint=entrypoint, tags=["citriage"]
            )
            return ended(
                client.create_flow_run_from_deployment(deployment, name=name, state=Running()), state
            )

        def left_by_a_sweep():
            rounds.forget_the_past.fn()
            return {
                each.name for each in client.read_flow_runs(flow_run_filter=FlowRunFilter(id={"any_": ids}))
            }

        ours = "citriage.flows.poll.poll"
        ids = [run("ours", ours), run("going", ours, Running), run("theirs", "reports.py:weekly")]
        carrier = client.create_task_run(task(name="any")(lambda: None), ids[0], "0")
        ids.append(
            ended(
                client.create_flow_run(
                    anything, "its subflow", state=Running(), parent_task_run_id=carrier.id
                )
            )
        )
        assert len(left_by_a_sweep()) == 4
        monkeypatch.setattr(rounds, "DAYS_OF_RUNS_KEPT", 0)
        assert left_by_a_sweep() == {"going", "theirs"}


def test_the_poll_says_all_green_and_finds_what_no_webhook_told_of(shop, events, prefect, github):
    from citriage.flows.poll import poll

    shop.add_green_run()
    assert poll(return_state=True).message == "All green"
    red = shop.add_run(pytest_log(a="KeyError: 1"))
    assert [poll(days, return_state=True).message for days in (None, 3)] == ["1 incident open"] * 2
    assert events == [{"target": f"{red.link}/attempts/1"}]


def test_one_repositorys_fault_fails_the_poll_and_holds_up_no_other(shop, events, prefect, citriage_home):
    from citriage.flows.poll import poll

    (citriage_home / "operator.toml").write_text(operator_text(["acme/gone", "acme/shop"]))
    shop.add_run(pytest_log(a="KeyError: 1"))
    state = poll(return_state=True)
    assert (state.is_failed(), state.message.startswith("Could not visit acme/gone"), len(events)) == (
        True,
        True,
        1,
    )


@pytest.mark.needs("bwrap")
def test_once_goes_from_a_red_run_to_a_draft_with_no_deployment(shop, prefect):
    shop.add_green_run()
    shop.repo.commit("Break it", BROKEN_CART)
    shop.add_run(ci_log(shop.repo))
    done = citriage("serve", "--once")
    assert (done.returncode, [pull.draft for pull in shop.pulls]) == (0, [True]), done.stderr


def test_only_answered_approvals_that_no_one_attends_are_carried_on():
    from citriage.flows.poll import carry_on_approvals

    approvals, carried = Approvals(local_store()), []
    targets = {"answered": "/a", "expired": "/b", "open": "/c", "attended": "/d", "incident": "acme/shop"}
    asked = {
        name: request(-1 if name == "expired" else 60, target=name,
                      continuation=Continuation(flow="triage", parameters={"target": target}))
        for name, target in targets.items()
    }  # fmt: skip
    for name, each in asked.items():
        approvals.ask(each)
        if name not in ("open", "expired"):
            approvals.decide(each.id, "approve", "ann")
    with local_store().lock(attendance(asked["attended"].id)):
        carry_on_approvals(local_store(), carried.append)
    assert [approval.request.target for approval in carried] == ["answered", "expired"]


def test_the_summarys_figures():
    now = datetime.now(UTC)

    def happening(kind, minutes=0, **facts):
        shared = {
            "repository": "acme/shop",
            "incident": "i",
            "category": "bug",
            "subject": "test_a",
            "link": "x/7",
        }
        return Happening(kind=kind, at=now, red_since=now - timedelta(minutes=minutes), **shared | facts)

    week = [
        *(happening("triaged", category=category, spend_usd=0.5) for category in ("flake", "bug", "bug")),
        *(happening("green", minutes) for minutes in (10, 30, 300)),
        *(happening("flake", subject=name) for name in ("<b>", "test_c", "test_c")),
        *(happening("proposed", link=f"x/{number}") for number in range(5)),
        happening("merged", link="x/1"),
    ]
    summary = summarise("Week", week, 2)
    assert summary.lines == (
        "Failures by class: bug (2), flake (1)",
        "Still open: 2 incidents",
        "Fixes: 5 proposed, 1 merged, 0 rejected, 0 withdrawn",
        "Time to green: median 30 min, longest 5.0 h, of 3 incidents",
        "Worst flakes: test_c in acme/shop (2), <b> in acme/shop (1)",
        "Spend: $1.50",
    )
    assert len(summary.spot_checks) == 3 and "<b>" not in summary.as_page()


def test_the_summary_is_posted_once(shop, slack, prefect):
    from citriage.flows.summary import summary

    summary()
    summary()
    (post,) = slack.posts("#ci-health")
    assert "Failures by class: none" in shown(post)
