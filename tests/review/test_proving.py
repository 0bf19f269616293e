import pytest

from citriage.review.model import Finding
from citriage.review.proving import tried
from support.labs import open_lab, recipe_of
from support.reviews import SHOWS_TRIPLING, TRIPLED, hearing_of
from support.shop import regressed_shop

pytestmark = pytest.mark.needs("bwrap")


@pytest.mark.parametrize(
    ("test", "proof"),
    [
        ({}, "as predicted."),
        ({"prediction": "ZeroDivisionError"}, "fails, but not as predicted"),
        ({"content": "def test_shown():\n    pass\n"}, "does not fail"),
        ({"content": "def test_shown():\n    assert 3 == 2\n"}, "fails in the same way without the change"),
        ({"content": "assert 3 == 2\n"}, "fails, but not as predicted"),
        ({"prediction": ""}, "predicts nothing"),
        ({"path": "tests/test_prices.py"}, "not a new test file"),
        ({"path": "tests/conftest.py"}, "not a new test file"),
        ({"path": "src/cheat.py"}, "not a new test file"),
        ({"path": "tests/../../test_out.py"}, "not a new test file"),
    ],
)
def test_only_a_test_that_fails_as_predicted_and_by_the_change_proves_a_bug(tmp_path, test, proof):
    repo = regressed_shop(tmp_path)
    with open_lab(repo, recipe_of(test="python -m pytest -q")) as lab:
        finding = Finding(**TRIPLED, reviewers=("bug hunter",), test=SHOWS_TRIPLING | test)
        finding = tried(hearing_of(repo, lab=lab), finding)
    assert proof in finding.proof
    assert finding.proven == (not test)
