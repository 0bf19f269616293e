import pytest

from support.github import FakeGitHub
from support.github_shop import SHOP
from support.repos import Repo
from support.slack import FakeSlack


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    for name in ("state.effects", "blocks.github_api", "blocks.slack_chat"):
        monkeypatch.setattr(f"citriage.{name}.PAUSES", (0, 0, 0))
    monkeypatch.setattr("citriage.chat.channel.LIMITS", {1.0: 1000})


@pytest.fixture
def aimed_at(monkeypatch):
    def aim(service):
        for name, value in service.env.items():
            monkeypatch.setenv(name, value)
        return service

    return aim


@pytest.fixture
def slack(aimed_at):
    with FakeSlack() as slack:
        yield aimed_at(slack)
    assert not slack.pings


@pytest.fixture
def github(aimed_at):
    with FakeGitHub() as github:
        yield aimed_at(github)


@pytest.fixture
def shop(github, tmp_path, citriage_home):
    operator = '[slack]\napprovers = ["U0ANN"]\n[repositories."acme/shop"]\nmode = "fix"\nreview = true\n'
    (citriage_home / "operator.toml").write_text(operator)
    return github.add_repository("Acme/shop", Repo(tmp_path / "shop", SHOP))
