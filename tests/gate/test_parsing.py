"""The bound on parsing."""

import pytest

from citriage import parsing
from citriage.gate.edits import Edit
from citriage.gate.source.expectations import Expectations
from citriage.gate.source.tricks import tricks_in
from citriage.gate.weakening import embedded_test_changes
from citriage.recipe.shell import statements


@pytest.fixture(autouse=True)
def nothing_refused_yet(monkeypatch):
    monkeypatch.setattr(parsing, "_refused", set())


def test_a_file_that_one_step_gave_up_on_is_refused_by_the_next(monkeypatch):
    edit = Edit("src/a.rs", b"", b"#[test]\nfn hidden_by_a_slow_parse() {}\n")
    with monkeypatch.context() as patched:
        patched.setattr(parsing, "LEAST_SECONDS", -1)
        assert not [*embedded_test_changes(edit)]
    (finding,) = tricks_in([edit], Expectations.of(dict))
    assert finding.blocks
    assert "too many syntax errors" in finding.description


def test_a_script_that_is_given_up_on_stays_whole(monkeypatch):
    monkeypatch.setattr(parsing, "LEAST_SECONDS", -1)
    assert [(each.text, each.kind) for each in statements("given up\non")] == [("given up\non", "unparsed")]


@pytest.mark.parametrize("before_the_end", range(6, 16))
def test_a_character_may_lie_across_two_chunks(before_the_end):
    (statement,) = statements(f"{'#' * (parsing.CHUNK - before_the_end)}\necho é€😀")
    assert statement.commands[0].words == ("echo", "é€😀")
