from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citriage.recipe.expressions import UNKNOWN, Unresolved, evaluate, interpolate, may_hold
from citriage.recipe.matrix import expand_matrix

CONTEXTS = {"matrix": {"os": "Ubuntu-latest", "node": 20, "job": {"flags": ["a", "b"]}, "odd": False}}


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("matrix.OS == 'ubuntu-LATEST'", True),
        ("matrix.node == '20'", True),
        ("matrix.node >= 22", False),
        ("matrix.absent == ''", True),
        ("matrix.absent || 'else'", "else"),
        ("matrix.odd && 'a' || 'b'", "b"),
        ("!matrix.odd && matrix['job'].flags[1]", "b"),
        ("startsWith(matrix.os, 'ubuntu') && !contains(matrix.job.flags, 'c')", True),
        ("format('py{0}-{{{1}}}', matrix.node, 'it''s')", "py20-{it's}"),
        ("join(fromJSON('[1, 2]'), '+')", "1+2"),
        ("case(matrix.odd, 1, 'other')", "other"),
        ("'false' && true", True),
        ("needs.build.outputs.x == 'a'", UNKNOWN),
        ("needs.build.outputs.x && matrix.odd", False),
        ("hashFiles('a')", UNKNOWN),
        ("matrix.node ==", UNKNOWN),
        ("(" * 5_000, UNKNOWN),
    ],
    ids=lambda value: str(value)[:40],
)
def test_evaluates_as_github_does(expression, value):
    assert evaluate(expression, CONTEXTS) == value


@pytest.mark.parametrize(
    ("condition", "holds"),
    [(None, True), (False, False), ("failure()", False), ("${{ always() }}", True), ("needs.a.result", True)],
)
def test_a_step_is_skipped_only_where_its_condition_is_known_to_fail(condition, holds):
    assert may_hold(condition, CONTEXTS) is holds


def test_an_unknown_value_in_text_is_named():
    assert interpolate("v${{ matrix.node }} ${{ matrix.odd }} ${{ '}}' }}", CONTEXTS) == "v20 false }}"
    with pytest.raises(Unresolved, match=r"needs\.a\.outputs\.b"):
        interpolate("x ${{ needs.a.outputs.b }}", CONTEXTS)


conditions = st.recursive(
    st.sampled_from(["a", "b", "true", "false"]),
    lambda inner: (
        inner.map("!{}".format) | st.builds("({} {} {})".format, inner, st.sampled_from(["&&", "||"]), inner)
    ),
)


@given(conditions)
def test_a_condition_called_false_is_false_whatever_the_unknowns_are(condition):
    outcomes = [may_hold(condition, {"a": a, "b": b}) for a, b in product([True, False], repeat=2)]
    assert may_hold(condition, {}) or not any(outcomes)


@given(
    st.lists(
        st.sampled_from(
            [
                "(",
                ")",
                "[",
                "]",
                ".",
                ",",
                "'",
                "!",
                "==",
                "&&",
                "1",
                "matrix",
                "job",
                "format",
                "join",
                "case",
            ]
        )
    )
)
def test_any_text_gives_a_value(tokens):
    assert may_hold(" ".join(tokens), CONTEXTS) in (True, False)


def test_include_extends_what_it_does_not_contradict_and_adds_the_rest():
    matrix = {
        "os": ["linux", "mac"],
        "py": ["3.11", "3.12"],
        "exclude": [{"os": "mac", "py": "3.11"}],
        "include": [{"tier": 2}, {"py": "3.12", "tier": 1}, {"os": "bsd"}, {"os": "bsd", "py": "3.11"}],
    }
    assert [entry.values for entry in expand_matrix(matrix)] == [
        {"os": "linux", "py": "3.11", "tier": 2},
        {"os": "linux", "py": "3.12", "tier": 1},
        {"os": "mac", "py": "3.12", "tier": 1},
        {"os": "bsd"},
        {"os": "bsd", "py": "3.11"},
    ]


def test_a_matrix_past_githubs_limit_is_refused_before_it_is_made():
    with pytest.raises(ValueError, match="more than 256 entries"):
        expand_matrix({str(axis): list(range(10)) for axis in range(12)})
