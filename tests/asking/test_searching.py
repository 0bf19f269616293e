import os
import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citriage.asking.cutting import LONGEST, cut
from citriage.asking.index import TOKENIZE
from citriage.asking.kinds import kind_of
from citriage.asking.words import query_for
from citriage.errors import StateError
from support.asking import HANDBOOK, QUESTION, library_of

TOKEN = "ghp_" + "a1B2" * 9
LINES = st.sampled_from(["# Title", "Title", "=====", "```", "", "def name():", "word " * 90, "x" * 2000])


def sources(repo, question):
    return [passage.source for passage in library_of(repo).search([question])]


def indexed(repo):
    library = library_of(repo)
    library.search([QUESTION])
    return library.indexed["repository"]


def test_only_what_changed_is_indexed_again(repo):
    assert indexed(repo) == len(HANDBOOK) + 1
    assert indexed(repo) == 0
    repo.commit("Edit", {"docs/shipping.md": "Couriers come on Sundays.\n", "docs/carts.md": None})
    assert indexed(repo) == 2  # the file and the commit
    assert sources(repo, "couriers") == ["docs/shipping.md:1"]
    assert sources(repo, "parcels customer") == []


def test_a_commit_that_is_no_longer_in_the_history_is_not_found(repo):
    commit = repo.commit("Try zeppelins")
    assert sources(repo, "zeppelin") == [f"commit {commit[:12]}"]
    repo.git("reset", "--hard", "HEAD~")
    assert sources(repo, "zeppelin") == []


def test_a_pin_leads_to_its_commit_even_where_the_message_does_not_name_the_package(repo):
    repo.commit("Add a server", {"requirements.txt": "werkzeug\n"})
    pin = repo.commit("Stay below 3\n\nIt dropped url_quote.", {"requirements.txt": "werkzeug<3\n"})
    found = {passage.source: passage.text for passage in library_of(repo).search(["Why is werkzeug pinned?"])}
    assert "It dropped url_quote." in found[f"commit {pin[:12]}"]
    assert "requirements.txt:1" in found


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("retrying uploads", "An upload is retried."),
        ("max retries", "const maxRetries = 3"),
        ("maxRetries", "MAX_RETRIES = 3"),
        ("http server", "class HTTPServer: pass"),
        ("when does it time out?", "The timeout is long."),
        ("which folder?", "The directory is fixed."),
        ("CAFE", "The café."),
        ('"refund AND (NEAR* ^col:', "A refund."),
    ],
)
def test_words_are_found_in_their_other_forms(repo, question, text):
    repo.commit("Add", {"wanted.js": text})
    assert sources(repo, question)[0] == "wanted.js:1"


def test_the_manual_comes_before_changelogs_and_tests_unless_they_are_asked_for(repo):
    text = "Vouchers expire after a year.\n"
    repo.commit("Add", dict.fromkeys(["CHANGELOG.md", "tests/test_a.py", "src/a.py", "docs/a.md"], text))
    assert sources(repo, "Do vouchers expire?")[:4] == [
        "docs/a.md:1",
        "src/a.py:1",
        "CHANGELOG.md:1",
        "tests/test_a.py:1",
    ]
    assert "CHANGELOG.md:1" in sources(repo, "Which release made vouchers expire?")[:2]


def test_a_heading_or_a_path_counts_for_more_than_a_mention(repo):
    pages = {
        "a.md": "# Notes\n\nOn refunds.",
        "b.md": "# Refunds\n\nOn notes.",
        "refunds.md": "# Notes\n\nOn it.",
    }
    repo.commit("Add", pages)
    assert sources(repo, "refund")[2] == "a.md:1"


def test_one_page_does_not_crowd_out_the_rest(repo):
    long = "".join(f"## Refunds {number}\n\n{'Refunds are refunded. ' * 9}\n\n" for number in range(20))
    repo.commit("Add", {"long.md": long, "short.md": "Of many other matters, one is a refund.\n"})
    assert sources(repo, "refund")[1] == "short.md:1"


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_passage_has_its_line_however_the_file_was_saved(repo, start, newline):
    text = f"# Guide\n\n{'Filler. ' * 20}\n\n```sh\n# no heading\n```\n\n## Refunds\n\nAsk the desk.\n"
    repo.commit("Add", {"GUIDE.MD": (start + text.replace("\n", newline)).encode()})
    (passage,) = library_of(repo).search(["refunds"])
    assert (passage.source, passage.text) == ("GUIDE.MD:9", "## Refunds\n\nAsk the desk.")


def test_secrets_never_reach_the_index(repo, citriage_home):
    repo.commit(f"Deploy with {TOKEN}", {"deploy.md": f"Deploy with {TOKEN}\n", ".env": "DEPLOY=hunter2\n"})
    texts = [passage.text for passage in library_of(repo).search(["deploy"])]
    assert len(texts) == 2 and all("[redacted]" in text for text in texts)
    stored = b"".join(file.read_bytes() for file in citriage_home.glob("search/*/*")).lower()
    assert b"a1b2a1b2" not in stored and b"hunter2" not in stored


def test_what_is_not_plain_text_is_passed_over(repo):
    (repo.path / "link.md").symlink_to("zebra")
    odd = os.fsdecode(b"caf\xe9.md")
    repo.commit(
        "Add", {"a.bin": b"zebra\0", "big.txt": b"zebra " * 200_000, "empty.md": b"", odd: b"okapi \xe9"}
    )
    assert sources(repo, "zebra") == []
    assert sources(repo, "okapi") == ["caf\ufffd.md:1"]


def test_a_damaged_index_says_how_to_mend_it(repo, citriage_home):
    indexed(repo)
    next(citriage_home.glob("search/*/*.sqlite")).write_bytes(b"damaged" * 99)
    with pytest.raises(StateError, match="delete it"):
        indexed(repo)


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("README", "docs"),
        ("docs/tests/writing.md", "docs"),
        ("docs/releases/1.2.txt", "changelog"),
        ("HISTORY.rst", "changelog"),
        ("docs/release-process.md", "docs"),
        ("docs/licensing.md", "docs"),
        ("docs/pt-BR/index.md", "copy"),
        ("README.zh.md", "copy"),
        ("src/changes.py", "code"),
        ("requirements.txt", "settings"),
        ("tests/data/page.md", "test"),
        ("uv.lock", "bulk"),
    ],
)
def test_kinds(path, kind):
    assert kind_of(path) == kind


@given(st.lists(LINES, max_size=30).map("\n".join), st.sampled_from(["markdown", "underlined", "code"]))
def test_passages_are_the_whole_text_and_know_their_lines(text, markup):
    before = ""
    for piece in cut(text, markup):
        assert piece.line == before.count("\n") + 1 and len(piece.text) <= LONGEST
        before += piece.text
    assert before == text


@given(st.text() | st.text('"*^():-+ aB_.\0'))
def test_no_question_is_read_as_query_syntax(question):
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE VIRTUAL TABLE t USING fts5(text, {TOKENIZE})")
    for expression in filter(None, query_for(question)):
        assert database.execute("SELECT * FROM t(?)", [expression]).fetchall() == []
    database.close()
