import os
import subprocess
import sys
from pathlib import Path

import pytest

from citriage.checks.model import Target
from citriage.experiments.flakes import FlakeStudy, study_flake
from support.prices import TEST_FILE, Shop, red_lab

pytestmark = pytest.mark.needs("bwrap")

SPOILED = """
import os

def test_innocent():
    assert os.name

def test_spoiler():
    os.environ["MODE"] = "odd"

def test_bystander():
    assert os.sep

def test_victim():
    assert "MODE" not in os.environ
"""


def study(repo, **checks):
    with red_lab(repo, **checks) as (lab, seen, targets):
        return study_flake(lab, repo.head, targets, seen)


def fails_for_a_person(repo, command):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(["bash", "-c", command], cwd=repo.path, env=env, capture_output=True, text=True)
    return "1 failed" in done.stdout


def test_a_test_that_always_fails_is_steady(tmp_path):
    shop = Shop(tmp_path / "shop")
    shop.break_discount().commit("Break")
    assert study(shop) == FlakeStudy(steady=(Target(check="test", tests=(f"{TEST_FILE}::test_discount",)),))


def test_a_test_that_passes_only_on_leftovers_is_steady(tmp_path):
    test = """
        from pathlib import Path

        def test_cache():
            marker = Path.home() / "marker"
            existed = marker.exists()
            marker.touch()
            assert existed
    """
    found = study(Shop(tmp_path / "shop", {TEST_FILE: test}))
    assert found.steady
    assert not found.flaky


def test_a_test_that_an_earlier_one_always_spoils_is_steady_and_explained(tmp_path):
    shop = Shop(tmp_path / "shop", {TEST_FILE: SPOILED})
    found = study(shop)
    [record] = found.only_in_suite
    assert found.steady
    assert not found.flaky
    assert record.failures == record.runs
    assert "test_spoiler" in record.cause
    assert "test_innocent" not in record.cause + record.command
    assert fails_for_a_person(shop, record.command)


def test_a_failure_seen_only_in_the_log_is_hunted_down_to_its_hash_seed(tmp_path):
    test = 'def test_order():\n    assert list({"a", "b"}) == ["a", "b"]\n'
    shop = Shop(tmp_path / "shop", {TEST_FILE: test})
    targets = [Target(check="test", tests=(f"{TEST_FILE}::test_order",))]
    with red_lab(shop) as (lab, seen, _):
        [record] = study_flake(lab, shop.head, targets, seen, thorough=True).flaky
    assert 0 < record.failures < record.runs
    assert "hash seed" in record.cause
    assert fails_for_a_person(shop, record.command)


def test_a_linter_is_not_run_again(tmp_path):
    shop = Shop(tmp_path / "shop", {"src/spare.py": "import os\n"})
    with red_lab(shop, lint="ruff check src") as (lab, seen, targets):
        lab.cancel()
        assert study_flake(lab, shop.head, targets, seen) == FlakeStudy(steady=targets)
