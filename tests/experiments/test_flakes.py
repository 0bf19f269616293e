import os
import subprocess
import sys
from pathlib import Path

import pytest

from citriage.checks.model import Target
from citriage.experiments.flakes import THOROUGHLY, FlakeStudy, study_flake
from support.prices import TEST_FILE, Shop, a_test, red_lab

pytestmark = pytest.mark.needs("bwrap")


def shop_with(tmp_path, *tests):
    return Shop(tmp_path / "shop", {TEST_FILE: "\n".join(["import os, pathlib, unittest", *tests])})


def study(repo, **checks):
    with red_lab(repo, **checks) as (lab, seen, targets):
        return study_flake(lab, repo.head, targets, seen)


def fails_for_a_person(repo, command):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = os.environ | {"PATH": path}
    done = subprocess.run(["bash", "-c", command], cwd=repo.path, env=env, capture_output=True, text=True)
    return "FAILED (failures=1)" in done.stderr


def test_a_test_that_always_fails_is_steady(tmp_path):
    shop = Shop(tmp_path / "shop")
    shop.break_discount().commit("Break")
    assert study(shop) == FlakeStudy(
        steady=(Target(check="test", tests=(f"{TEST_FILE}::Prices::test_discount",)),)
    )


def test_a_test_that_passes_only_on_leftovers_is_steady(tmp_path):
    marker = 'pathlib.Path("marker")'
    found = study(
        shop_with(tmp_path, a_test("cache", f"old = {marker}.exists()", f"{marker}.touch()", "assert old"))
    )
    assert found.steady
    assert not found.flaky


def test_a_test_that_an_earlier_one_always_spoils_is_steady_and_explained(tmp_path):
    shop = shop_with(
        tmp_path,
        a_test("innocent", "assert os.name"),
        a_test("spoiler", 'os.environ["MODE"] = "odd"'),
        a_test("unaware", "assert os.sep"),
        a_test("victim", 'assert "MODE" not in os.environ'),
    )
    found = study(shop)
    [record] = found.only_in_suite
    assert found.steady
    assert not found.flaky
    assert record.failures == record.runs
    assert "test_spoiler" in record.cause
    assert "test_innocent" not in record.cause + record.command
    assert fails_for_a_person(shop, record.command)


def test_a_failure_seen_only_in_the_log_is_hunted_down_to_its_hash_seed(tmp_path):
    shop = shop_with(tmp_path, a_test("order", 'assert list({"a", "b"}) == ["a", "b"]'))
    targets = [Target(check="test", tests=(f"{TEST_FILE}::Order::test_order",))]
    with red_lab(shop) as (lab, seen, _):
        [record] = study_flake(lab, shop.head, targets, seen, THOROUGHLY).flaky
    assert 0 < record.failures < record.runs
    assert "hash seed" in record.cause
    assert fails_for_a_person(shop, record.command)


def test_a_linter_is_not_run_again(tmp_path):
    shop = Shop(tmp_path / "shop", {"src/spare.py": "import os\n"})
    with red_lab(shop, lint="ruff check src") as (lab, seen, targets):
        lab.cancel()
        assert study_flake(lab, shop.head, targets, seen) == FlakeStudy(steady=targets)


def test_code_that_does_not_load_is_not_run_again(tmp_path):
    shop = shop_with(tmp_path, "import nowhere")
    with red_lab(shop) as (lab, seen, targets):
        lab.cancel()
        assert study_flake(lab, shop.head, targets, seen) == FlakeStudy(steady=targets)
