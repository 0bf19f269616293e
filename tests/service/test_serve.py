"""The whole way, on the one real server that `citriage serve` starts for this file."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest
from playwright.sync_api import TimeoutError as TimedOut
from playwright.sync_api import sync_playwright

from support.approvals import eventually
from support.docs import example
from support.github import FakeGitHub
from support.github_shop import BROKEN_CART, CART, SHOP, WORKFLOW, ci_log
from support.labs import LENT
from support.prefect_server import citriage
from support.repos import Repo
from support.service import Served, delivery, operator_text, send
from support.shop import MISSPELT_VARIABLE, shop
from support.slack import SIGNING_SECRET, FakeSlack, click, shown, signed

pytestmark = pytest.mark.needs("bwrap")

ROOT = Path(__file__).parents[2]
PATIENCE = 600
CI = ".github/workflows/ci.yml"
MISSPELT = {
    CI: WORKFLOW + "        env:\n          SHOP_REGON: north\n",
    "tests/test_region.py": "import os\n\nREGION = os.environ['SHOP_REGION']\n",
}
COMPARED = ("entrypoint", "description", "parameters", "parameter_openapi_schema", "paused")


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder, names = tmp_path_factory.mktemp("serve"), ("acme/shop", "acme/site")
    with FakeGitHub() as github, FakeSlack() as slack:
        repositories = [github.add_repository(name, Repo(folder / name, SHOP)) for name in names]
        for repository in repositories:
            repository.add_green_run()
        env = github.env | slack.env | LENT | {"SLACK_SIGNING_SECRET": SIGNING_SECRET}
        with Served(folder, operator_text(names, '[slack]\napprovers = ["U0ANN"]'), env) as served:
            eventually(lambda: served.ended("poll"), PATIENCE)
            yield SimpleNamespace(served=served, slack=slack, shop=repositories[0], site=repositories[1])
            left = served.processes()
            assert served.stop() == 0
            assert not psutil.wait_procs(left, timeout=30)[1]


@pytest.fixture
def served(world):
    return world.served


def triages(served, run):
    return [each for each in served.ended("triage") if each["parameters"]["target"].startswith(run.link)]


def test_it_starts_with_a_poll_and_lets_no_stranger_in(served):
    assert served.ended("poll")[0]["state"]["message"] == "All green"
    assert "| acme/shop | all green |" in served.artifacts("ci-standing")[-1]["data"]
    assert httpx.post(f"{served.ui}/api/flow_runs/filter", timeout=PATIENCE).status_code == 401
    assert served.credential.partition(":")[2] not in served.log.read_text()
    second = citriage("serve", "--port", "0", "--webhook-port", "0", env=served.env)
    assert (second.returncode, "another `citriage serve`" in second.stderr) == (2, True)


def test_a_signed_webhook_becomes_one_draft_and_refused_ones_start_nothing(served, world):
    world.shop.repo.commit("Break it", BROKEN_CART)
    red = world.shop.add_run(ci_log(world.shop.repo))
    event = world.shop.webhook(red)
    unlisted = json.dumps(event).replace("acme/shop", "acme/other").encode()
    refused = [delivery(event, secret="other"), delivery(b"{"), delivery(unlisted)]
    assert [send(served.webhooks, *each) for each in refused] == [401, 400, 403]
    assert served.waiting_letters() == 0

    assert [send(served.webhooks, *delivery(event)) for _ in range(2)] == [200, 200]
    (run,) = eventually(lambda: triages(served, red), PATIENCE)
    assert (run["state_type"], run["created_by"]["type"]) == ("COMPLETED", "AUTOMATION"), run["state"]
    (pull,) = world.shop.pulls
    assert (pull.draft, world.shop.repo.git("show", f"{pull.branch}:shop/cart.py")) == (True, CART)
    assert pull.link in served.artifacts("triage-report")[0]["data"]


def test_a_button_in_slack_carries_an_incident_on_to_its_draft(served, world):
    world.site.repo.commit("Need a region", MISSPELT)
    red = world.site.add_run(ci_log(world.site.repo))
    send(served.webhooks, *delivery(world.site.webhook(red)))
    eventually(lambda: triages(served, red), PATIENCE)
    (asked,) = [post for post in world.slack.posts("#dev-alerts") if post["text"].startswith("Approval")]
    assert ("SHOP_REGION" in shown(asked), world.site.pulls) == (True, [])
    assert (
        send(served.webhooks.replace("/github", "/slack"), *signed(click(asked, "approve", "U0ANN"))) == 200
    )
    (pull,) = eventually(lambda: world.site.pulls, PATIENCE)
    assert "SHOP_REGION: north" in world.site.repo.git("show", f"{pull.branch}:{CI}")
    assert "The answer is approve" in shown(asked)


@pytest.mark.needs("chromium")
def test_an_approval_is_answered_in_the_ui(served, tmp_path):
    repo = shop(tmp_path, MISSPELT_VARIABLE)
    started = served.start("triage/by-hand", target=str(repo.path))
    (paused,) = eventually(
        lambda: [r for r in served.runs("approval") if r["state_type"] == "PAUSED"], PATIENCE
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(reduced_motion="reduce")
        page.route(lambda url: not url.startswith(served.ui), lambda route: route.abort())
        page.goto(f"{served.ui}/runs/flow-run/{paused['id']}", timeout=PATIENCE * 200)
        page.locator("input[type=password]").fill(served.credential, timeout=PATIENCE * 200)
        page.keyboard.press("Enter")

        def answered():
            return all(run["state_type"] != "PAUSED" for run in served.runs("approval"))

        def answer():
            """The UI drops a click that comes before it has validated the choice, so only the server can tell."""
            with suppress(TimedOut):
                page.get_by_role("button", name="Open menu").click()
                page.get_by_role("menuitem", name="Resume").click()
                form = page.get_by_role("dialog").filter(has_text="SHOP_REGION")
                form.get_by_role("button", name="Select Answer").click()
                page.get_by_role("option", name="approve").click()
                for _ in range(10):
                    page.wait_for_timeout(1000)
                    if answered():
                        return True
                    form.get_by_role("button", name="Resume").click(timeout=5000)
            page.reload()
            return answered()

        eventually(answer, PATIENCE)
        browser.close()
    eventually(lambda: started["id"] in [run["id"] for run in served.ended("triage")], PATIENCE)
    (branch,) = repo.git("branch", "--list", "citriage/*").split()
    assert "SHOP_REGION: north" in repo.git("show", f"{branch}:{CI}")


def test_review_ask_and_build_run_as_deployments(served, tmp_path):
    repo = shop(tmp_path)
    repo.commit("Describe it", {"README.md": "Prices are doubled on Sundays.\n"})
    (tmp_path / "plan.toml").write_text(example("docs/build.md", "toml"))
    parameters = {
        "review": {"change": "HEAD~1..HEAD"},
        "ask": {"question": "When are prices doubled?"},
        "build": {"plan": str(tmp_path / "plan.toml"), "yes": True},
    }
    for flow, given in parameters.items():
        served.start(f"{flow}/by-hand", target=str(repo.path), **given)
    ended = [eventually(partial(served.ended, flow), PATIENCE)[0]["state_type"] for flow in parameters]
    assert ended == ["COMPLETED"] * 3
    assert repo.git("branch", "--list", "citriage/build-*")


def test_a_crash_is_told_in_slack(served, world):
    started = served.start("summary/on-mondays", days=1)

    def kill_it():
        for process in served.processes():
            with suppress(psutil.NoSuchProcess):
                if process.environ().get("PREFECT__FLOW_RUN_ID") == started["id"]:
                    process.kill()
                    return True
        return False

    eventually(kill_it, PATIENCE)
    (told,) = eventually(lambda: [m for m in world.slack.messages if "has crashed" in m["text"]], PATIENCE)
    assert f"{served.ui}/runs/flow-run/{started['id']}" in shown(told)


def test_prefect_deploy_gives_the_same_deployments(served, prefect):
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.actions import WorkPoolCreate

    with get_client(sync_client=True) as client:
        client.create_work_pool(WorkPoolCreate(name="citriage", type="process"))
        call = [Path(sys.executable).with_name("prefect"), "--no-prompt", "deploy", "--all"]
        done = subprocess.run(call, cwd=ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        deployed = described(lambda path: client.request("POST", path, json={}).json())
    assert deployed == described(served.post)
    deployments, automations = deployed
    assert {cron for each in deployments.values() for cron in each["crons"]} == {
        "*/30 * * * *",
        "0 6 * * *",
        "0 9 * * 1",
    }
    assert len(automations) == 4
    forms = [each["parameter_openapi_schema"]["properties"] for each in deployments.values()]
    assert all(field.get("description") for form in forms for field in form.values())


def described(post):
    deployments = {
        (each["entrypoint"], each["name"]): {name: each[name] for name in COMPARED}
        | {"tags": set(each["tags"]), "crons": [one["schedule"]["cron"] for one in each["schedules"]]}
        for each in post("/deployments/filter")
    }
    automations = {
        each["name"]: (
            set(each["trigger"]["expect"]),
            each["trigger"]["match_related"],
            each["actions"][0]["parameters"],
        )
        for each in post("/automations/filter")
    }
    return deployments, automations
