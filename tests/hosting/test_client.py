"""Real PyGithub and git against the stand-in."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from secrets import token_hex

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from citriage.blocks import github_api
from citriage.blocks.github import open_host
from citriage.errors import InputError, ServiceError
from citriage.hosting.host import NoLog, Refused
from citriage.hosting.model import Run
from citriage.hosting.targets import Target, parse_target
from citriage.state.effects import RateLimited, Unclear
from citriage.state.folder import local_store
from citriage.workspace.repository import Repository
from support import github_schema, github_shapes
from support.github import GARBAGE, HANG_UP, TOKEN, FakeGitHub, FakeJob, rate_limit
from support.github_shop import SHOP, host_of
from support.loopback import Response
from support.repos import Repo


@pytest.fixture
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr(github_api, "time", type("Clock", (), vars(time) | {"sleep": slept.append}))
    return slept


@pytest.fixture(scope="module")
def app_key():
    key = rsa.generate_private_key(65537, 2048)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(*form).decode(), key.public_key()


@pytest.fixture
def as_app(github, app_key, monkeypatch):
    github.app_public_key = app_key[1]
    monkeypatch.setenv("GITHUB_APP_ID", token_hex())  # tokens are shared for the process's life
    monkeypatch.setenv("GITHUB_APP_PRIVATE_KEY", app_key[0])


@pytest.mark.skipif(
    not (github_schema.description() or os.environ.get("REQUIRE_PROGRAMS")),
    reason="npm i -g @octokit/openapi",
)
def test_the_stand_in_is_held_to_the_openapi_description(shop):
    reply = github_shapes.run(shop, shop.add_run())
    exchange = "GET", "/repos/{owner}/{repo}/actions/runs/{run_id}"
    assert github_schema.complaints(*exchange, {}, None, 200, reply) == []
    assert github_schema.complaints(*exchange, {}, None, 200, reply | {"head_sha": None})
    assert github_schema.complaints(*exchange, {"made_up": 1}, None, 200, reply)


def test_a_run_reads_the_same_from_the_api_a_webhook_and_our_store(shop):
    run = shop.add_run()
    read = host_of(shop).run(run.id)
    assert (read.commit, read.branch, read.path, read.is_fork) == (run.commit, "main", run.path, False)
    assert read == Run.model_validate(shop.webhook(run)["workflow_run"])
    assert read == Run.model_validate_json(read.model_dump_json())


def test_listings_are_read_a_page_at_a_time(shop, github):
    github.validate, commit = False, shop.repo.head
    ids = [shop.add_run(commit=commit).id for _ in range(101)]
    listing = host_of(shop).runs()
    assert next(listing).id == ids[-1]
    assert len(github.api_calls) == 1
    assert [run.id for run in listing] == ids[-2::-1]


def test_threads_get_their_own_answers(shop):
    host, ids = host_of(shop), [shop.add_run().id for _ in range(4)] * 5
    with ThreadPoolExecutor(8) as pool:
        assert [run.id for run in pool.map(host.run, ids)] == ids


@pytest.mark.parametrize("fault", [502, HANG_UP, GARBAGE])
def test_a_read_is_tried_again_and_a_write_is_sent_once(shop, github, fault):
    github.fail("GET /shop$", fault, times=3)
    github.fail("POST /issues$", fault)
    assert host_of(shop).facts().default_branch == "main"
    with pytest.raises(Unclear):
        host_of(shop).open_issue("A title", "A body")
    assert len(github.writes) == 1


@pytest.mark.parametrize(
    "fault", [500, HANG_UP, GARBAGE, Response(200, b"<html>"), Response(200, [1]), Response(200)]
)
def test_a_lasting_fault_is_one_clear_error(shop, github, fault):
    github.fail("GET /runs$", fault, times=99)
    with pytest.raises(ServiceError, match="GitHub"):
        list(host_of(shop).runs())


def test_a_short_rate_limit_is_waited_out_also_by_a_write(shop, github, waits):
    github.fail("POST /issues$", rate_limit(7, secondary=True))
    host_of(shop).open_issue("A title", "A body")
    assert (waits, len(shop.issues)) == ([7], 1)


@pytest.mark.parametrize("secondary", [False, True])
def test_a_long_rate_limit_is_not(shop, github, waits, secondary):
    github.fail("GET /shop$", rate_limit(3000, secondary=secondary))
    with pytest.raises(RateLimited, match="rate limit holds for"):
        host_of(shop).facts()
    assert waits == []


def test_a_renamed_repository_is_refused(shop):
    host, shop.name = host_of(shop), "acme/store"
    with pytest.raises(InputError, match="call it acme/store"):
        host.facts()


def test_a_refusal_names_the_missing_permission(shop, github):
    github.permissions["actions"] = "read"
    host = host_of(shop)
    with pytest.raises(Refused, match="needs actions=write"):
        host.rerun_failed_jobs(host.run(shop.add_run().id))


def test_a_log_is_fetched_without_the_token_and_within_a_size(shop, github, monkeypatch):
    host = host_of(shop)
    job, expired = host.jobs(host.run(shop.add_run(jobs=[FakeJob(log="é" * 99), FakeJob(log=None)]).id))
    assert "é" * 99 in host.log(job)
    assert not host.log(job).startswith("\ufeff")
    assert not any("authorization" in call.headers for call in github.storage.calls)
    with pytest.raises(NoLog, match="expired"):
        host.log(expired)
    monkeypatch.setattr(github_api, "MAX_LOG_BYTES", 100)
    with pytest.raises(NoLog, match="larger"):
        host.log(job)


def test_no_error_names_the_link_to_a_log(shop, github):
    host = host_of(shop)
    job = host.jobs(host.run(shop.add_run().id))[0]
    github.fail(
        "GET /logs$", Response(302, b"", {"Location": f"{github.storage.url}/logs?sig=secret"}), times=9
    )
    with pytest.raises(ServiceError) as caught:
        host.log(job)
    assert "sig=" not in f"{caught.value} {caught.value.__context__}"


def test_setting_names_are_unknown_rather_than_empty_without_the_permission(shop, github):
    shop.secrets["KEY"], shop.variables["URL"] = "1", "2"
    assert host_of(shop).setting_names() == {"KEY", "URL"}
    del github.permissions["actions_variables"]
    assert host_of(shop).setting_names() is None


def test_permissions_are_told_only_as_far_as_github_tells_them(shop, github):
    asked = ("issues: read", "issues: write", "checks: read", "workflows: write")
    del github.permissions["checks"]
    assert [host_of(shop).permissions()[name] for name in asked] == [True, None, False, None]
    github.scopes = "repo, read:org"
    assert [host_of(shop).permissions()[name] for name in asked] == [True, True, True, False]


def test_an_apps_permissions_are_those_of_its_token(shop, github, as_app):
    github.permissions["issues"] = "read"
    held = open_host(local_store(), "acme/shop").permissions()
    assert (held["issues: read"], held["issues: write"], held["contents: write"]) == (True, False, True)


def test_enterprise_server_has_its_api_under_a_prefix(tmp_path, monkeypatch):
    with FakeGitHub(prefix="/api/v3") as github:
        github.add_repository("acme/shop", Repo(tmp_path, SHOP))
        monkeypatch.setenv("GITHUB_TOKEN", f"{TOKEN}\n")
        monkeypatch.setenv("GITHUB_API_URL", f"{github.api}/")
        host = open_host(local_store(), "acme/shop")
        assert Repository.fetch(host.facts().clone_url, ["main"], host.git_token()).head == host.tip("main")


def test_an_app_shares_its_token_and_renews_it_in_time(shop, github, as_app):
    github.token_seconds = 60
    host = open_host(local_store(), "acme/shop")
    assert host.git_token() != host.git_token()
    github.token_seconds = 3600
    assert host.git_token() == open_host(local_store(), "acme/other").git_token()
    assert host.open_issue("A title", "A body").author == "citriage[bot]"
    assert host.is_us("citriage[bot]")
    assert not host.is_us("other[bot]")


@pytest.mark.parametrize("saved", ["escaped", "crlf", "file"])
def test_an_apps_key_is_read_as_people_save_it(shop, as_app, app_key, monkeypatch, tmp_path, saved):
    (tmp_path / "key.pem").write_text(app_key[0], encoding="utf-8-sig")
    forms = {"escaped": app_key[0].replace("\n", "\\n"), "crlf": app_key[0].replace("\n", "\r\n")}
    monkeypatch.setenv("GITHUB_APP_PRIVATE_KEY", forms.get(saved, str(tmp_path / "key.pem")))
    assert open_host(local_store(), "acme/shop").facts().default_branch == "main"


@pytest.mark.parametrize(
    ("variables", "named_host", "message"),
    [
        ({"GITHUB_API_URL": "http://git.example/api/v3"}, None, "must be https"),
        ({"GITHUB_API_URL": "https://git.example/api/v3"}, "other.example", "not other.example"),
        ({"GITHUB_APP_ID": "7"}, None, "both an App's id and its private key"),
        ({"GITHUB_APP_ID": "7", "GITHUB_APP_PRIVATE_KEY": "-----BEGIN nonsense"}, None, "not an RSA key"),
        (
            {"GITHUB_APP_ID": "7", "GITHUB_APP_PRIVATE_KEY": "missing.pem"},
            None,
            "neither PEM text nor a file",
        ),
        ({"GITHUB_TOKEN": "two\nlines"}, None, "no token has"),
    ],
)
def test_wrong_credentials_are_refused_before_any_request(
    github, monkeypatch, variables, named_host, message
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=message):
        open_host(local_store(), "acme/shop", named_host)
    assert github.calls == []


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("Acme/Shop.js", Target("acme/shop.js")),
        ("https://git.example/acme/shop.git", Target("acme/shop", host="git.example")),
        (
            "https://git.example/acme/shop/actions/runs/5/job/6?pr=7#step:1",
            Target("acme/shop", 5, None, "git.example"),
        ),
        (
            " https://git.example:8443/acme/shop/actions/runs/5/attempts/2/",
            Target("acme/shop", 5, 2, "git.example"),
        ),
        *((path, None) for path in (".", "shop", "../shop", "acme/..", "/acme/shop", "a/b/c")),
    ],
)
def test_targets(text, target):
    assert parse_target(text) == target


def test_another_url_is_no_target():
    with pytest.raises(InputError, match="actions/runs/ID"):
        parse_target("https://git.example/acme/shop/pull/5")
