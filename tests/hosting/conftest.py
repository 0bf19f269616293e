import pytest

from support.github import FakeGitHub
from support.github_shop import SHOP, hosted_on
from support.repos import Repo


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("citriage.state.effects.PAUSES", (0, 0, 0))
    monkeypatch.setattr("citriage.blocks.github_api.PAUSES", (0, 0, 0))


@pytest.fixture
def github(monkeypatch):
    with FakeGitHub() as github:
        for name, value in github.env.items():
            monkeypatch.setenv(name, value)
        yield github


@pytest.fixture
def shop(github, tmp_path):
    return github.add_repository("Acme/shop", Repo(tmp_path / "shop", SHOP))


@pytest.fixture
def hosted(shop):
    return hosted_on(shop)
