from pathlib import Path

import pytest

from citriage.errors import InputError
from citriage.operator import Settings, Unlisted, load_operator, operator_file, operator_for

FILE = """
[daily]
spend_usd = 50

[defaults]
mode = "comment"
daily = { spend_usd = 3 }

[repositories."Acme/Shop"]
mode = "fix"
daily = { pull_requests = 1 }

[repositories."acme/docs"]
"""


@pytest.mark.parametrize("saved", [FILE, "\ufeff" + FILE.replace("\n", "\r\n")])
def test_each_repository_gets_the_defaults_under_its_own_settings(saved):
    operator_file().write_text(saved, newline="")
    operator = load_operator()
    shop = operator.settings("acme/SHOP")
    assert (shop.mode, shop.daily.spend_usd, shop.daily.pull_requests) == ("fix", 3, 1)
    assert operator.settings("acme/docs").mode == "comment"
    assert (operator.daily.spend_usd, operator.daily.pull_requests) == (50, 25)


def test_the_manuals_example_is_read():
    manual = (Path(__file__).parents[2] / "docs/github.md").read_text()
    operator_file().write_text(manual.partition("```toml")[2].partition("```")[0])
    assert [settings.mode for settings in load_operator().repositories.values()] == ["fix", "comment"]


def test_a_repository_is_only_observed_until_the_operator_says_more():
    operator_file().write_text('[repositories."acme/shop"]')
    assert not load_operator().settings("acme/shop").allows("comment")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[repositories."acme/shop"]\nmode = "merge"', r"repositories.acme/shop.mode: .*'observe'"),
        ('[defaults]\nbranch = ["main"]', "defaults.branch: there is no such setting"),
        ('[defaults]\nbranches = "main"', "defaults.branches: it must be a list"),
        ("[repositories.shop]", "'shop' is not a repository"),
        ('repositories = ["acme/shop"]', "as a table"),
        ('[repositories."a/b"]\n[repositories."A/b"]', "listed twice"),
        ("[daily]\nspend_usd = nan", "daily.spend_usd"),
        ("[daily]\npull_requests = -1", "daily.pull_requests"),
        ("mode = ", "Invalid value"),
        ("#" * 2**21, "larger than 1 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_file_names_its_fault(text, message):
    operator_file().write_text(text)
    with pytest.raises(InputError, match=message):
        load_operator()


def test_with_a_file_a_call_can_lower_the_mode_but_not_raise_it_or_list_a_repository():
    operator_file().write_text(FILE)
    assert operator_for("acme/shop", "observe").settings("acme/shop").mode == "observe"
    with pytest.raises(InputError, match="allows acme/docs the mode comment"):
        operator_for("acme/docs", "fix")
    with pytest.raises(Unlisted):
        operator_for("acme/other", "observe")


def test_with_no_file_only_naming_a_mode_lists_a_repository(monkeypatch, tmp_path):
    assert operator_for("acme/shop", "fix").settings("acme/shop").mode == "fix"
    with pytest.raises(InputError, match="cannot be read"):
        operator_for("acme/shop")
    monkeypatch.setenv("CITRIAGE_OPERATOR_FILE", str(tmp_path / "misspelt.toml"))
    with pytest.raises(InputError, match="cannot be read"):
        operator_for("acme/shop", "fix")


@pytest.mark.parametrize(
    ("patterns", "covered"),
    [
        ((), "main"),
        (("release/*",), "release/1 release/old"),
        (("*", "!release/old"), "main release/1"),
        (("!main",), "release/1 release/old"),
    ],
)
def test_branch_filters(patterns, covered):
    settings = Settings(branches=patterns)
    assert [
        b for b in ("main", "release/1", "release/old") if settings.covers_branch(b, "main")
    ] == covered.split()


@pytest.mark.parametrize(
    ("pattern", "covered"), [("ci", True), ("Test.yml", True), ("docs", False), ("!CI", False)]
)
def test_workflow_filters(pattern, covered):
    assert Settings(workflows=(pattern,)).covers_workflow("CI", ".github/workflows/test.yml") is covered
