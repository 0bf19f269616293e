import pytest

from citriage.asking.reach import reach_of
from citriage.asking.sources.github import GitHubSource
from citriage.asking.sources.slack import SlackSource
from citriage.blocks.slack_chat import SlackChat
from citriage.errors import InputError
from citriage.state.folder import local_store
from citriage.state.journal import Journal
from citriage.triage.report import Failure, Fix, Report
from citriage.triage.runs import RunLog
from citriage.workspace.repository import Repository
from support.asking import library_of
from support.github import FakeGitHub
from support.github_shop import host_of
from support.repos import Repo
from support.slack import FakeSlack

LISTED = '[repositories."acme/shop".ask]\nslack_channels = ["#team"]\n'


def record_fix(repo, title):
    fix = Fix(method="revert", title=title, explanation="", diff="", proof=())
    failure = Failure(
        name="tests/test_tax.py::test_rounding",
        fingerprint="f",
        category="bug",
        confidence=1,
        outcome="fixed",
        summary="Off by a cent.",
        fix=fix,
    )
    journal = Journal(local_store(), title)
    report = Report(run=journal.run, repository="shop", commit=repo.head, failures=(failure,))
    RunLog(journal, Repository.open(repo.path), repo.head).conclude(report)
    return journal.run


def test_the_history_tells_what_fixed_a_failure_in_this_repository_alone(repo, tmp_path):
    run = record_fix(repo, "Round half up")
    record_fix(Repo(tmp_path / "other", {"a": "a"}), "Another project's secret")
    passages = library_of(repo).search(["Has test_rounding failed before, and what fixed it?"])
    assert passages[0].source == f"triage {run}" and "Another project" not in str(passages)
    assert "Fixed by: Round half up" in passages[0].text


def test_issues_are_found_by_their_comments_and_fetched_once(repo, monkeypatch):
    monkeypatch.setattr("citriage.asking.sources.github.THREADS_A_QUESTION", 1)
    with FakeGitHub(validate=False) as github:
        shop = github.add_repository("acme/shop", repo)
        for title in ("Slow totals", "Slow taxes"):
            shop.add_comment(shop.add_issue(title), "Mended by memoizing.")

        def search():
            return library_of(repo, github=GitHubSource(host_of(shop))).search(["memoize"])

        assert len(search()) == 1
        assert {passage.source for passage in search()} == {issue.link for issue in shop.numbered.values()}
        github.calls.clear()
        assert len(search()) == 2 and len(github.api_calls) == 1
        github.fail("GET /issues$", 403)
        library = library_of(repo, github=GitHubSource(host_of(shop)))
        assert len(library.search(["memoize"])) == 2 and "only what was indexed before" in library.notes[0]


def test_slack_is_searched_by_thread_in_the_chosen_channels_alone(repo):
    with FakeSlack() as slack:
        chat = SlackChat(*slack.env.values())
        first = slack.say("#team", "Who knows of the installer?")
        slack.say("#team", "We moved to uv in May.", thread=first)
        slack.say("#ci-health", "The installer is slow.")

        def search(*channels):
            return library_of(repo, slack=SlackSource(chat, channels)).search(["installer"])

        assert len(search("#team", "#ci-health")) == 2
        (passage,) = search("#team")
        assert "We moved to uv" in passage.text and passage.source.startswith("https://acme.slack.example/")
        slack.messages.clear()
        assert search("#team") == []


@pytest.mark.parametrize(
    ("settings", "named", "expected"),
    [
        (None, None, "repository history"),
        (None, ["github"], "github"),
        (LISTED, None, "repository history github slack"),
        (LISTED, ["history"], "history"),
        (LISTED + 'sources = ["repository", "slack"]', None, "repository slack"),
        (LISTED.replace("shop", "other"), None, "repository history"),
    ],
)
def test_the_operator_decides_the_sources_and_the_asker_narrows_them(
    repo, citriage_home, settings, named, expected
):
    repo.git("remote", "add", "origin", "git@github.com:Acme/shop.git")
    if settings:
        (citriage_home / "operator.toml").write_text(settings)
    assert reach_of(Repository.open(repo.path), None, named).sources == expected.split()


@pytest.mark.parametrize(
    ("named", "cause"),
    [("slack", "slack_channels"), ("github", "that the operator lists"), ("history", "leaves it")],
)
def test_a_source_that_is_not_allowed_is_refused_with_the_cause(repo, citriage_home, named, cause):
    repo.git("remote", "add", "origin", "https://github.com/acme/shop")
    (citriage_home / "operator.toml").write_text(
        '[defaults.ask]\nsources = ["repository", "github", "slack"]'
    )
    with pytest.raises(InputError, match=cause):
        reach_of(Repository.open(repo.path), None, [named])
