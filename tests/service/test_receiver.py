import json
from urllib.parse import urlencode

import pytest
from starlette.testclient import TestClient

from citriage.deployments.receiver import MAX_BYTES, create_app
from citriage.errors import InputError
from citriage.unattended import access
from citriage.unattended.inbox import Inbox, read_letter
from support import github_shapes
from support.service import SECRET, delivery
from support.slack import SIGNING_SECRET, signed

CLICK = {
    "type": "block_actions",
    "user": {"id": "U0ANN"},
    "channel": {"id": "C000000000"},
    "actions": [{"action_id": "approve", "value": "abc def", "action_ts": "1.5"}],
}


@pytest.fixture
def post(shop, monkeypatch):
    monkeypatch.setenv("GITHUB_WEBHOOK_SECRET", SECRET)
    monkeypatch.setenv("SLACK_SIGNING_SECRET", SIGNING_SECRET)
    client = TestClient(create_app())
    return lambda body, headers, path="/github": client.post(path, content=body, headers=headers).status_code


@pytest.fixture
def event(shop):
    return shop.webhook(shop.add_run("FAILED"))


def letters():
    return [read_letter(file) for files in Inbox().lanes().values() for file in files]


def test_a_run_is_queued_once_as_json_or_as_a_form_with_no_call_to_github(post, event, github):
    form = urlencode({"payload": json.dumps(event)}).encode()
    assert [post(*delivery(body)) for body in (event, event, form)] == [200] * 3
    assert ([letter.run.id for letter in letters()], github.calls) == ([event["workflow_run"]["id"]], [])


def test_green_runs_come_first_and_then_the_newest(post, shop):
    runs = [shop.add_run(), shop.add_green_run(), shop.add_run()]
    for run in runs:
        post(*delivery(shop.webhook(run)))
    assert [letter.run.id for letter in letters()] == [runs[1].id, runs[2].id, runs[0].id]


def test_what_is_not_signed_with_the_secret_is_refused(post, event):
    body, headers = delivery(event)
    odd = [{"X-GitHub-Event": "workflow_run"}, headers | {"X-Hub-Signature-256": "sha256=é".encode()}]
    statuses = [
        post(*delivery(event, secret="other")),
        post(body + b" ", headers),
        *(post(body, h) for h in odd),
    ]
    assert (statuses, letters()) == ([401] * 4, [])


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"null", b"\xff\xfe", b"[" * 100_000, b'{"workflow_run": {"id": 1}}', b"payload="],
    ids=range(8),
)
def test_a_malformed_body_is_refused(post, body):
    assert (post(*delivery(body)), letters()) == (400, [])


def test_an_oversized_body_is_refused_whether_or_not_its_length_is_declared(post, event):
    body, headers = delivery(event | {"padding": "x" * MAX_BYTES})
    assert (post(body, headers), post(iter([body]), headers), letters()) == (413, 413, [])


def test_a_repository_is_refused_until_it_is_listed(post, event, citriage_home):
    event["workflow_run"]["repository"]["full_name"] = "acme/other"
    assert (post(*delivery(event)), letters()) == (403, [])
    (citriage_home / "operator.toml").write_text('[repositories."Acme/Other"]')
    assert (post(*delivery(event)), len(letters())) == (200, 1)


def test_a_ping_and_an_unfinished_run_ask_for_nothing(post, shop):
    running = shop.webhook(shop.add_run(conclusion=None))
    assert (post(*delivery({"zen": "."}, "ping")), post(*delivery(running)), letters()) == (200, 200, [])


def test_what_cannot_be_written_is_not_acknowledged(post, event, citriage_home):
    (citriage_home / "inbox").write_text("not a folder")
    assert post(*delivery(event)) == 503


@pytest.mark.parametrize(
    ("action", "branch", "facts", "wanted"),
    [
        ("opened", "work", {}, 1),
        ("synchronize", "work", {}, 1),
        ("closed", "work", {}, 0),
        ("opened", "work", {"draft": True}, 0),
        ("opened", "work", {"source": "stranger/shop"}, 0),
        ("opened", "citriage/fix", {}, 0),
    ],
)
def test_which_pull_requests_are_reviewed(post, shop, citriage_home, action, branch, facts, wanted):
    pull = shop.add_pull(branch, {"a.py": ""}, **facts)
    sent = delivery({"action": action, "pull_request": github_shapes.pull(shop, pull)}, "pull_request")
    assert (post(*sent), [letter.link for letter in letters()]) == (200, [pull.link] * wanted)


def test_no_review_unless_the_operator_turned_it_on(post, shop, citriage_home):
    (citriage_home / "operator.toml").write_text('[repositories."acme/shop"]')
    pull = github_shapes.pull(shop, shop.add_pull("work", {"a.py": ""}))
    assert (post(*delivery({"action": "opened", "pull_request": pull}, "pull_request")), letters()) == (
        200,
        [],
    )


def test_a_click_needs_slacks_fresh_signature(post):
    refused = [signed(CLICK, "other"), signed(CLICK, age=400), signed({"type": "view_submission"})]
    assert ([post(*each, "/slack") for each in refused], letters()) == ([401, 401, 400], [])
    assert (post(*signed(CLICK), "/slack"), letters()[0].click.member) == (200, "U0ANN")


def test_secrets_are_made_kept_and_private(monkeypatch):
    monkeypatch.setattr("os.environ", {"CITRIAGE_HOME": str(access.secrets_file().parent)})
    made = access.secret(access.API_CREDENTIAL, "host.example")
    access.adopt({access.API_CREDENTIAL: made, access.API_URL: "http://own.example/api"})
    del access.os.environ[access.API_CREDENTIAL]
    assert len(made) > 40 and access.secret(access.API_CREDENTIAL, "127.0.0.1") == made
    assert (access.secrets_file().stat().st_mode & 0o077, access.names_other_server()) == (0, False)


@pytest.mark.parametrize("name", [access.API_CREDENTIAL, access.WEBHOOK_SECRET])
def test_a_weak_secret_serves_on_loopback_only(monkeypatch, name):
    monkeypatch.setenv(name, "a:b")
    assert access.secret(name, "127.0.0.1") == "a:b"
    with pytest.raises(InputError, match=f"{name} must have 20 characters"):
        access.secret(name, "host.example")
