from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from citriage.state.folder import local_store
from citriage.text import fenced, markdown, printable
from citriage.triage.cause import Category
from citriage.triage.handover import infra_steps
from citriage.triage.matching import is_same_test
from citriage.triage.memory import Memory
from citriage.triage.report import Failure, Fix, Outcome, status_of
from citriage.triage.routes import route


def failure(**fields):
    usual = {"name": "test_a", "fingerprint": "f", "category": "bug", "confidence": 1, "summary": ""}
    return Failure(**usual | fields)


@given(st.sampled_from(get_args(Category)), st.floats(0, 1) | st.just(float("nan")), st.floats(0, 1))
def test_only_a_confident_class_with_a_specialist_is_routed(category, confidence, least):
    repairable = category in ("env", "flake", "bug", "dependency") and confidence >= least
    assert route(failure(category=category, confidence=confidence), least) == (
        category if repairable else "escalate"
    )


@given(st.lists(st.sampled_from(get_args(Outcome))))
def test_all_is_well_only_where_every_cause_is_fixed_or_flaky(outcomes):
    assert (status_of(outcomes) in ("green", "fixed")) == (set(outcomes) <= {"fixed", "flaky"})
    assert (status_of(outcomes) in ("fixed", "partly_fixed")) == ("fixed" in outcomes)


@pytest.mark.parametrize(
    ("logged", "ours", "same"),
    [
        ("tests/test_a.py::test_x", "pkg/tests/test_a.py::test_x", True),
        ("TestSum", "shop.example/cart::TestSum", True),
        ("com.shop.CartTest.adds", "com.shop.CartTest#adds", True),
        ("tests/test_a.py::test_x", "tests/test_b.py::test_x", False),
        ("test_x", "tests/test_a.py::test_xy", False),
        ("tests.test_a.A.test_x", "tests/test_a.py::A::test_x", True),
        ("CartTest.adds", "com.shop.CartTest#adds(int)[1]", True),
        ("", "test_x", False),
    ],
)
def test_a_logged_name_is_matched_to_the_reports(logged, ours, same):
    assert is_same_test(logged, ours) == same


@pytest.mark.parametrize(
    ("evidence", "advice"),
    [
        ("write: No space left on device", "disk"),
        ("Process completed with exit code 137", "memory"),
        ("429 Too Many Requests", "rate-limited"),
        ("Could not resolve host: files.example", "host"),
    ],
)
def test_infra_advice_fits_the_cause(evidence, advice):
    assert advice in infra_steps(evidence)[0]


HOSTILE = st.lists(
    st.sampled_from(
        [*"`*_[]()<>|#!&\\-+=~.1 \n\x1b", "```", "<script>", "http://a.example", "@all", "a", "&amp;"]
    )
).map("".join)


@given(HOSTILE)
def test_text_stays_text_in_markdown(text):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown(text))
    assert {token.type for token in tokens} <= {"paragraph_open", "inline", "paragraph_close"}
    inner = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inner} <= {"text"}
    assert "".join(child.content for child in inner).replace("\u200b", "") == " ".join(
        printable(text).split()
    )
    assert "@all" not in markdown(text)


@given(HOSTILE)
def test_text_cannot_leave_its_code_block(text):
    assert [token.type for token in MarkdownIt().parse(fenced(text))] == ["fence"]


def test_a_file_that_keeps_breaking_is_watched_but_a_repeated_run_does_not_count():
    memory = Memory(local_store(), "shop")
    fixed = failure(
        outcome="fixed", fix=Fix(method="revert", title="Undo", explanation="", diff="", proof=())
    )
    for commit in ("one", "one"):
        memory.learn(fixed, commit, ["src/a.py"])
    assert memory.lessons().watched == {}
    memory.learn(fixed, "two", ["src/a.py"])
    assert memory.lessons().watched == {"src/a.py": 2}
    assert "It was once fixed by: Undo" in memory.advice("f")


def test_a_rejected_patch_is_known_after_its_lines_have_moved():
    memory = Memory(local_store(), "shop")
    patch = "--- a/a.py\n+++ b/a.py\n@@ -{0},2 +{0},2 @@\n {1}\n-old\n+{2}\n"
    memory.reject(patch.format(1, "context", "new"), "f", "No.")
    assert memory.rejection(patch.format(9, "other", "new")) == "No."
    assert memory.rejection(patch.format(1, "context", "newer")) is None
