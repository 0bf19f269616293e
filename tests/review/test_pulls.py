import shutil

import pytest

from citriage.errors import InputError
from citriage.review import pulls
from citriage.review.hearing import Hearing
from citriage.review.linting import lint
from citriage.review.model import Finding, Opinion
from citriage.state import effects
from support.github import FakeGitHub
from support.github_shop import hosted_on
from support.reviews import TRIPLED, report_of
from support.shop import BROKEN, shop

FINDINGS = [
    Finding(**TRIPLED | changes, reviewers=("bug hunter",))
    for changes in (
        {},
        {"removed": True, "quote": "price * 2"},
        {"file": "pytest.ini", "description": "Elsewhere"},
    )
]


@pytest.fixture
def fake(tmp_path):
    with FakeGitHub() as github:
        fake = github.add_repository("acme/shop", shop(tmp_path))
        fake.add_pull("triple", {"src/prices.py": BROKEN})
        yield fake


def post(fake, findings=FINDINGS, **settings):
    hosted = hosted_on(fake, **settings)
    hearing = Hearing(*pulls.pull_subject(hosted, 1))
    return pulls.post(hosted, hearing, report_of(hearing, Opinion.of("bug hunter", findings)))


def test_one_review_is_posted_though_the_reply_and_then_the_state_are_lost(fake, citriage_home, monkeypatch):
    monkeypatch.setattr(effects, "PAUSES", (0, 0))
    fake.github.fail("POST /reviews$", 502, after=True)
    first = post(fake)
    assert post(fake).link == first.link
    assert len(fake.github.writes) == 1
    shutil.rmtree(citriage_home)
    assert post(fake).link == first.link
    (review,) = fake.pulls[0].reviews
    assert {(each["line"], each["side"]) for each in review.comments} == {(2, "LEFT"), (2, "RIGHT")}
    assert "Elsewhere" in review.body


def test_a_new_push_gets_a_review_that_repeats_no_comment(fake):
    post(fake)
    fake.repo.git("switch", "--quiet", "triple")
    fake.repo.commit("More", {"src/more.py": "more = 1\n"})
    post(fake, [*FINDINGS, FINDINGS[0].but(file="src/more.py", line=1)])
    assert [each["path"] for each in fake.pulls[0].reviews[1].comments] == ["src/more.py"]


def test_a_review_whose_comments_are_refused_is_posted_without_them(fake):
    fake.github.fail("POST /reviews$", 422)
    post(fake)
    assert [review.comments for review in fake.pulls[0].reviews] == [[]]


def test_nothing_is_posted_in_a_dry_run_or_when_only_observing(fake):
    assert "review #1, with 2 comments" in post(fake, dry_run=True).writes[0].action
    assert "mode observe" in post(fake, mode="observe").notes[-1]
    assert fake.github.writes == []


def test_a_forks_code_is_never_run_however_it_is_named(fake):
    hosted = hosted_on(fake)
    assert pulls.pull_subject(hosted, 1)[1].recipe
    assert pulls.hosted_subject(hosted, "main..triple")[1].recipe
    fake.pulls[0].source = "stranger/shop"
    (linters,) = lint(Hearing(*pulls.pull_subject(hosted, 1)))
    assert (linters.reviewer.state, linters.reviewer.detail) == ("not run", "a fork's code is never run")
    assert pulls.pull_subject(hosted, 1)[1].recipe is None
    assert pulls.hosted_subject(hosted, f"main..{fake.tip('triple')}")[1].recipe is None


def test_a_pull_request_that_is_not_there(fake):
    with pytest.raises(InputError, match="no pull request 7"):
        pulls.pull_subject(hosted_on(fake), 7)
