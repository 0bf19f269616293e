import pytest
from hypothesis import given
from hypothesis import strategies as st

from citriage.checks.model import Target
from citriage.experiments.spelling import is_typo, nearest
from citriage.experiments.variables import find_missing_variable
from citriage.recipe.finding import find_recipe
from citriage.triage.cause import Cause, EvidenceLine
from support.workflows import CI, mirror

WORKFLOW = """on: push
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
    -   run: pip install pytest
    -   name: test
        run: pytest
        env:
          {setting}   # keep me
"""
SECRET = "API_TOKEN: ${{ secrets.API_TOKEN }}"


def search(folder, setting, error="KeyError: 'API_TOKEN'", files=None, encode=str.encode, **options):
    repository, head = mirror(folder, {CI: encode(WORKFLOW.format(setting=setting)), **(files or {})})
    evidence, targets = [EvidenceLine(line=1, text=error)], [Target(check="test")]
    cause = Cause(
        fingerprint="f", category="env", confidence=1, reasoning="", evidence=evidence, targets=targets
    )
    missing = find_missing_variable(repository, head, find_recipe(repository, head), cause, **options)
    patched = (
        missing and missing.proposal and repository.read(repository.apply(head, missing.proposal.patch), CI)
    )
    return missing, patched


def as_on_windows(text):
    return b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()


@pytest.mark.parametrize("encode", [str.encode, as_on_windows])
@pytest.mark.parametrize("setting", ["{}: 'é'", '"{}":  x', "{}: ${{{{ secrets.OTHER }}}}"])
def test_a_misspelt_key_gets_a_patch_that_changes_nothing_else(tmp_path, setting, encode):
    missing, patched = search(tmp_path, setting.format("API_TOKNE"), encode=encode)
    assert (missing.name, missing.case, missing.near_miss, missing.line) == (
        "API_TOKEN",
        "misspelt",
        "API_TOKNE",
        10,
    )
    assert (missing.proposal.kind, missing.proposal.method) == ("bug", "workflow")
    assert patched == encode(WORKFLOW.format(setting=setting.format("API_TOKEN")))


def test_a_name_that_other_code_reads_is_not_renamed(tmp_path):
    missing, patched = search(tmp_path, "API_TOKENS: x", files={"a.py": "os.environ['API_TOKENS']"})
    assert (missing.case, missing.near_miss, patched) == ("unset", "API_TOKENS", None)


def test_a_misspelt_secret_is_patched_only_where_the_right_one_is_known_to_exist(tmp_path):
    setting = "API_TOKEN: ${{ secrets.API_TOKNE }}"
    _, patched = search(tmp_path / "a", setting, known=["API_TOKEN"])
    unsure, _ = search(tmp_path / "b", setting)
    assert patched == WORKFLOW.format(setting=SECRET).encode()
    assert (unsure.near_miss, unsure.proposal) == ("API_TOKEN", None)


@pytest.mark.parametrize(
    ("options", "case", "words"),
    [
        ({}, "withheld", "says nothing about the repository"),
        ({"known": ["api_token"]}, "withheld", "says nothing about the repository"),
        ({"known": ["OTHER"]}, "absent", "does not exist"),
        ({"failed_in_ci": True}, "absent", "was empty in CI"),
    ],
)
def test_what_only_the_sandbox_lacks_is_told_from_what_ci_lacks(tmp_path, options, case, words):
    missing, _ = search(tmp_path, SECRET, **options)
    assert (missing.case, missing.source, missing.is_secret) == (case, "API_TOKEN", True)
    assert words in missing.summary and f"{CI}:10" in missing.summary


def test_a_variable_that_nothing_sets_points_at_the_step_that_needs_it(tmp_path):
    missing, _ = search(tmp_path, "DB_HOST: x", "KeyError: 'DB_PORT'", {"a.py": "os.environ['DB_PORT']"})
    assert (missing.name, missing.case, missing.workflow, missing.line) == ("DB_PORT", "unset", CI, 8)
    assert (missing.near_miss, missing.is_secret) == (None, False)


@pytest.mark.parametrize(
    ("setting", "error"), [(SECRET, "assert 1 == 2"), ("API_TOKEN: x", "KeyError: 'API_TOKEN'")]
)
def test_other_failures_name_no_variable(tmp_path, setting, error):
    assert search(tmp_path, setting, error)[0] is None


def test_a_key_missing_from_a_dictionary_is_no_variable(tmp_path):
    files = {"a.py": "RATES = {}\nRATES['NEW_YORK']\n"}
    assert search(tmp_path, SECRET, "    RATES['NEW_YORK']\nKeyError: 'NEW_YORK'", files)[0] is None


@pytest.mark.parametrize(
    ("other", "typo", "near"),
    [
        ("DATABSE_URL", True, True),
        ("database-url", True, True),
        ("TEST_DATABASE_URL", False, True),
        ("DATABASE_URL2", False, True),
        ("DATABASE_USER", False, False),
    ],
)
def test_a_slip_is_told_from_another_name(other, typo, near):
    assert (is_typo("DATABASE_URL", other), nearest("DATABASE_URL", [other]) == other) == (typo, near)


@given(st.text("ABCDE", min_size=6, max_size=20), st.integers(0, 5))
def test_dropping_a_letter_is_a_slip_both_ways(name, place):
    shorter = name[:place] + name[place + 1 :]
    assert is_typo(name, shorter) and is_typo(shorter, name) and not is_typo(name, name)
