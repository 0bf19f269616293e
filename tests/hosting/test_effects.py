"""Each effect happens once, whatever goes wrong."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import SecretStr

from citriage.errors import StateError
from citriage.hosting.alerts import file_notice
from citriage.hosting.desk import NotAllowed, marked
from citriage.hosting.host import Refused
from citriage.hosting.model import Topic
from citriage.state import effects
from citriage.state.effects import Pace, RateLimited, Unclear
from citriage.state.folder import Folder, local_store
from support.github import GARBAGE, HANG_UP, TOKEN, rate_limit
from support.github_shop import hosted_on

TOPIC = Topic(name="a topic")


def issue(shop, hosted):
    hosted.desk.issue(TOPIC, "A title", "A body")
    return len(shop.issues)


def comment(shop, hosted):
    hosted.desk.comment(TOPIC, 1, "A body")
    return len(shop.numbered[1].comments)


def push(shop, hosted):
    hosted.desk.push(hosted.fetch("main"), "citriage/new", shop.repo.head)
    return shop.branches.count("citriage/new")


def draft(shop, hosted):
    hosted.desk.draft(TOPIC, "citriage/fix", "main", "A title", "A body")
    return len(shop.pulls) - 1


def rerun(shop, hosted):
    hosted.desk.rerun(hosted.host.run(shop.attempts[0].id, 1))
    shop.finish(shop.attempts[0], "failure")  # so that GitHub would take another
    return len(shop.reruns)


def secret(shop, hosted):
    hosted.desk.add_secret("an approval", "KEY", lambda: SecretStr("a value"))
    assert shop.secrets in ({}, {"KEY": "a value"})
    return sum(write.startswith("PUT") for write in shop.github.writes)


REQUESTS = {
    issue: "POST /issues$",
    comment: "POST /comments$",
    push: "POST /git-receive-pack$",
    draft: "POST /pulls$",
    rerun: "POST /rerun-failed-jobs$",
    secret: "PUT /KEY$",
}
every_effect = pytest.mark.parametrize("effect", REQUESTS)


@pytest.fixture
def shop(shop):
    shop.add_issue("A change", branch="main")
    shop.repo.git("branch", "citriage/fix")
    shop.add_run()
    return shop


@every_effect
def test_once_among_workers_at_the_same_time_and_later(shop, github, effect):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: effect(shop, hosted_on(shop)), range(3)))
    assert effect(shop, hosted_on(shop)) == len(github.writes) == 1


@every_effect
@pytest.mark.parametrize("fault", [502, HANG_UP], ids=["502", "hang-up"])
def test_once_where_a_write_succeeds_and_its_answer_fails(shop, github, hosted, effect, fault):
    github.fail(REQUESTS[effect], fault, after=True)
    assert effect(shop, hosted) == len(github.writes) == 1


@pytest.mark.parametrize(
    "fault", [502, GARBAGE, rate_limit(0, secondary=True)], ids=["502", "garbage", "429"]
)
@pytest.mark.parametrize("effect", [issue, push, draft])
def test_a_write_that_did_not_land_is_sent_again(shop, github, hosted, effect, fault):
    github.fail(REQUESTS[effect], fault)
    assert effect(shop, hosted) == 1


@every_effect
def test_once_across_a_crash_between_the_write_and_its_record(shop, github, effect, monkeypatch):
    def crash(folder, key, document, put=Folder.put):
        if key.startswith("effects/"):
            raise SystemExit
        put(folder, key, document)

    with monkeypatch.context() as crashing, pytest.raises(SystemExit):
        crashing.setattr(Folder, "put", crash)
        effect(shop, hosted_on(shop))
    assert effect(shop, hosted_on(shop)) == 1
    assert sum(not write.startswith("PATCH") for write in github.writes) == 1


@every_effect
def test_a_dry_run_shows_the_write_makes_none_and_leaves_no_record(shop, github, effect):
    dry = hosted_on(shop, dry_run=True)
    assert effect(shop, dry) == 0
    assert (len(dry.effects.writes), github.writes) == (1, [])
    assert "a value" not in str(dry.effects.writes)
    assert effect(shop, hosted_on(shop)) == 1


@every_effect
@pytest.mark.parametrize("mode", ["observe", "comment"])
def test_the_mode_bounds_the_writes(shop, github, effect, mode):
    if mode == "comment" and effect in (issue, comment):
        assert effect(shop, hosted_on(shop, mode=mode)) == 1
        return
    with pytest.raises(NotAllowed):
        effect(shop, hosted_on(shop, mode=mode))
    assert github.writes == []


def test_a_lasting_fault_is_raised_and_a_later_try_succeeds(shop, github, hosted):
    github.fail("POST /issues$", 500, times=3)
    with pytest.raises(Unclear):
        issue(shop, hosted)
    assert issue(shop, hosted) == 1


def test_a_damaged_record_stops_the_run(shop, hosted, citriage_home):
    issue(shop, hosted)
    next((citriage_home / "state/effects").iterdir()).write_text('{"res')
    with pytest.raises(StateError):
        issue(shop, hosted)


def test_a_post_is_edited_only_when_its_text_changes(shop, github, hosted):
    for text in ("one", "one", "two", "one"):
        hosted.desk.comment(TOPIC, 1, text)
    assert [write.split()[0] for write in github.writes] == ["POST", "PATCH", "PATCH"]
    assert [comment.body[-3:] for comment in shop.numbered[1].comments] == ["one"]


def test_a_comment_that_someone_deleted_is_made_again_when_there_is_news(shop, hosted):
    hosted.desk.comment(TOPIC, 1, "one")
    shop.numbered[1].comments.clear()
    hosted.desk.comment(TOPIC, 1, "two")
    assert [comment.body[-3:] for comment in shop.numbered[1].comments] == ["two"]


@pytest.mark.parametrize("login", ["ci-account", "github-actions[bot]"])
def test_with_the_state_lost_our_own_post_is_found_and_a_copied_marker_is_not(
    shop, github, citriage_home, login
):
    github.logins[TOKEN] = login
    forged = shop.add_issue("A title", "stranger", body=marked(TOPIC, "Forged"))
    ours = hosted_on(shop).desk.issue(TOPIC, "A title", "A body")
    shutil.rmtree(citriage_home / "state")
    assert hosted_on(shop).desk.issue(TOPIC, "A title", "A body") == ours != forged
    assert (len(shop.issues), forged.body[-6:]) == (2, "Forged")


def test_a_closed_post_of_an_earlier_spell_is_not_taken_up(shop, hosted):
    now = datetime.now(UTC)
    hosted.desk.issue(TOPIC.but(since=now), "A title", "A body")
    hosted.desk.close_issue(TOPIC.but(since=now), "Over")
    hosted.desk.issue(TOPIC.but(since=now + timedelta(seconds=5)), "A title", "A body")
    assert [issue.state for issue in shop.issues] == ["closed", "open"]


def test_posts_are_redacted_and_fit_githubs_limits(shop, hosted):
    hosted.desk.issue(TOPIC, f"{TOKEN}\n" + "t" * 999, f"{TOKEN} " + "b" * 99_999)
    assert TOKEN not in shop.issues[0].title + shop.issues[0].body
    assert shop.issues[0].body.endswith("too long for GitHub]")


def test_where_issues_are_off_a_notice_goes_on_the_commit(shop, hosted):
    shop.has_issues = False
    for _ in range(2):
        file_notice(hosted.desk, TOPIC, "A title", "A body", shop.repo.head)
    assert [comment.on for comment in shop.commit_comments] == [shop.repo.head]


def test_a_refused_draft_is_never_opened_as_ready(shop, hosted):
    shop.has_drafts = False
    with pytest.raises(Refused, match="Draft pull requests are not supported"):
        draft(shop, hosted)
    assert len(shop.pulls) == 1


def test_no_branch_but_our_own_is_pushed_to(shop, hosted):
    with pytest.raises(NotAllowed):
        hosted.desk.push(hosted.fetch("main"), "feature", shop.repo.head)


def test_a_secret_that_exists_is_not_overwritten(shop, hosted):
    shop.secrets["KEY"] = "theirs"
    hosted.desk.add_secret("an approval", "key", lambda: SecretStr("ours"))
    assert shop.secrets == {"KEY": "theirs"}


def test_workers_share_one_pace(monkeypatch):
    slept = []
    monkeypatch.setattr(effects, "time", type("Clock", (), {"time": lambda: 1000, "sleep": slept.append}))
    for _ in range(3):
        Pace(local_store(), "a service", {60: 2, 3600: 3}).wait_turn()
    assert slept == [0, 0, 60]
    with pytest.raises(RateLimited):
        Pace(local_store(), "a service", {60: 2, 3600: 3}).wait_turn()
