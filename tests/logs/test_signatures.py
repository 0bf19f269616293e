import re

import pytest

from citriage.logs.circumstances import CIRCUMSTANCES
from citriage.logs.patterns import linear
from citriage.logs.signatures import clues, recognise, shapes

SHAPES = list(dict.fromkeys(shapes().rows))
CLUES = list(dict.fromkeys(clues().rows))


def test_each_pattern_matches_its_example():
    lines = [line for row in SHAPES + CLUES for line in row.lines]
    assert [pattern for pattern, example in lines if not linear(pattern).search(example.encode())] == []


def test_no_shape_is_hidden_by_an_earlier_one():
    plain = [(row, example) for row in SHAPES if not (row.after or row.before) for _, example in row.lines]
    winners = recognise([example.encode() for _, example in plain])
    hidden = [
        (row.id, winner and winner.id)
        for (row, _), winner in zip(plain, winners, strict=True)
        if winner is not row and not (winner and (winner.after or winner.before))
    ]
    assert not hidden, str(hidden)


def test_rows_refer_only_to_what_exists():
    headings = {row.id for row in SHAPES if row.ends_details}
    assert {row.after for row in SHAPES if row.after} <= headings
    assert {name for row in CLUES for name in row.when} == set(CIRCUMSTANCES)


def test_shapes_tell_no_digits_apart_but_zero():
    """Lines are matched with every other digit turned into 1."""
    patterns = [re.sub(r"\{[\d,]+\}|[01]-9|\\x\w\w", "", pattern) for pattern in shapes().patterns]
    assert [pattern for pattern in patterns if re.search("[2-9]", pattern)] == []


@pytest.mark.parametrize(
    "line",
    [
        "   Compiling thiserror v1.0.40",
        "Collecting exceptiongroup>=1.0.0",
        "  ✓ fails with an error when the cart is empty",
        "test errors::panics_on_failure ... ok",
        "tests/test_errors.py::test_failed_login PASSED   [ 50%]",
        "gcc -Werror -c error.c",
        "Tests run: 9, Failures: 0, Errors: 0, Skipped: 0",
        "    raise ValueError('cannot find the cart')",
        "not ok 4 - rounds # TODO known breakage",
    ],
)
def test_harmless_lines_weigh_nothing(line):
    (shape,) = recognise([line.encode()])
    assert not (shape and shape.weight)
