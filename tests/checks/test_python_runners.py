from pathlib import Path

import coverage
import pytest

from citriage.checks.model import Target
from citriage.checks.rerun import rerun_command
from citriage.checks.running import run_checks, run_targets
from citriage.recipe.model import Step
from support.labs import recipe_of

pytestmark = pytest.mark.needs("bwrap")

# The borrowed environment's plugins would take most of each run's time.
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest"
MIXED = {
    "tests/test_mixed.py": """
        import pytest

        @pytest.fixture
        def leaky():
            yield
            raise OSError("left open")

        def test_fails(): assert 1 + 1 == 3
        def test_passes(): pass
        def test_skips(): pytest.skip()
        @pytest.mark.xfail
        def test_known(): assert False
        def test_teardown(leaky): pass
        @pytest.mark.parametrize("text", ["a b", "c::d"])
        def test_each(text): pass
    """,
    "tests/test_unloadable.py": "import nowhere\n",
}
MIXED_OUTCOMES = {
    "tests/test_unloadable.py": "failed",
    "tests/test_mixed.py::test_fails": "failed",
    "tests/test_mixed.py::test_passes": "passed",
    "tests/test_mixed.py::test_skips": "skipped",
    "tests/test_mixed.py::test_known": "skipped",
    "tests/test_mixed.py::test_teardown": "failed",
    "tests/test_mixed.py::test_each[a b]": "passed",
    "tests/test_mixed.py::test_each[c::d]": "passed",
}


@pytest.mark.parametrize(
    "command",
    [
        f"{PYTEST} -x --tb=no",
        f"{PYTEST} -p xdist.plugin -n 2",
        f"{PYTEST} --rootdir /tmp tests/*.py",
        f"cd tests && PYTHONPATH=. {PYTEST}",
        pytest.param("make test", marks=pytest.mark.needs("make")),
    ],
)
def test_every_test_is_reported_by_one_name_however_pytest_is_started(project, command):
    made = project(MIXED | {"Makefile": f"test:\n\t{PYTEST} -q\n".encode()})
    assert made.outcomes(command) == MIXED_OUTCOMES
    assert made.tree.snapshot("unchanged") == made.tree.commit


def test_several_calls_keep_their_tests_apart_and_count_repeats(project):
    made = project({f"{name}/test_a.py": "def test_a(): pass\n" for name in ("one", "two")})
    result = made.run(f"(cd one && {PYTEST}); cd two; {PYTEST}; {PYTEST}")
    passes = {name: case.passes for name, case in result.tests.items()}
    assert passes == {"one/test_a.py::test_a": 1, "two/test_a.py::test_a": 2}


@pytest.mark.parametrize(
    ("files", "failed"),
    [
        ({"test_a.py": "import os\ndef test_a(): os._exit(0)\n"}, ["test_a.py::test_a"]),
        ({"test_a.py": "import pytest\ndef test_a(): pytest.exit('', 0)\n"}, ["test_a.py::test_a"]),
        ({"test_a.py": "import os\nos._exit(0)\n"}, []),
        ({"conftest.py": "import os\nos._exit(0)\n"}, []),
    ],
)
def test_leaving_early_with_status_0_is_red(project, files, failed):
    result = project(files).run(PYTEST)
    assert (result.exit_code, result.green, result.failed_tests) == (0, False, failed)


def test_a_killed_runner_names_the_test_that_was_running(project):
    files = {"test_a.py": "import os\ndef test_quick(): pass\ndef test_dies(): os.kill(os.getpid(), 9)\n"}
    assert project(files).outcomes(PYTEST) == {
        "test_a.py::test_quick": "passed",
        "test_a.py::test_dies": "failed",
    }


def test_a_runner_started_by_a_test_is_neither_reported_nor_filtered(project):
    outer = """
        import subprocess
        def test_outer():
            assert b"1 failed" in subprocess.run(["pytest", "inner.py"], capture_output=True).stdout
    """
    made = project({"test_a.py": outer, "inner.py": "def test_inner(): assert False\n"})
    assert made.outcomes(PYTEST, ["test_a.py::test_outer"]) == {"test_a.py::test_outer": "passed"}


def test_a_check_that_runs_no_tests_has_no_report(project):
    result = project(MIXED).run(f"python -c 'import unittest'; {PYTEST} --collect-only tests/test_mixed.py")
    assert (result.tests, result.green) == (None, True)


def test_a_partial_run_loads_only_the_wanted_files_and_ignores_thresholds(project):
    made = project(MIXED | {"tests/test_loud.py": "open('loaded', 'w')\n"})
    wanted = ["tests/test_mixed.py::test_each[c::d]", "tests/test_mixed.py::test_passes"]
    result = made.run(f"{PYTEST} . tests/test_loud.py; echo coverage is too low; false", wanted)
    assert (list(result.tests), result.green) == (wanted, True)
    assert made.tree.read("loaded") is None


def test_a_missing_test_is_absent_and_an_unloadable_one_unknown(project):
    made = project(MIXED)
    gone, unloadable = ["tests/test_gone.py::test_a"], ["tests/test_unloadable.py::test_a"]
    assert made.outcomes(PYTEST, gone) == {}
    result = made.run(PYTEST, unloadable)
    assert (result.state(unloadable), result.failed_tests) == ("unknown", ["tests/test_unloadable.py"])


def test_a_group_that_failed_to_load_passes_once_it_is_mended(project):
    files = {
        "shop.py": "import nowhere\n",
        "db/conftest.py": "import shop\n",
        "db/test_a.py": "def test_a(): pass\n",
    }
    made, command = project(files), f"PYTHONPATH=. {PYTEST} --doctest-modules"
    groups = made.run(command).failed_tests
    assert groups == ["db/", "shop.py"]
    made.tree.write("shop.py", b"")
    assert made.run(command, groups).state(groups) == "green"


def test_targets_run_only_their_checks(project):
    recipe = recipe_of(lint="false", test=PYTEST, types="false")
    targets = [Target(check="test", tests=("tests/test_mixed.py::test_each",)), Target(check="lint")]
    run = run_targets(project(MIXED).tree, recipe, targets)
    assert [result.name for result in run.results] == ["lint", "test"]
    assert (run.state(targets[:1]), run.state(targets)) == ("green", "red")


def test_a_check_can_be_given_less_time_than_the_lab_allows(project):
    tree, recipe = project({"a": ""}).tree, recipe_of(test="sleep 60")
    assert run_checks(tree, recipe.checks, timeout=0.2).results[0].timed_out
    assert run_targets(tree, recipe, [Target(check="test")], timeout=0.2).results[0].timed_out


def test_the_command_to_paste_repeats_order_and_hash_seed(project):
    source = """
        import os
        seen = []
        def test_victim(): assert not seen or os.environ["PYTHONHASHSEED"] != "7"
        def test_spoiler(): seen.append(1)
    """
    made = project({"app/test_a.py": source})
    check = Step(name="test", command=f"cd app && {PYTEST}")
    order = ["app/test_a.py::test_spoiler", "app/test_a.py::test_victim"]
    result = made.run(check.command, order, serial=True, hash_seed=7)
    assert result.failed_tests == order[1:]
    pasted = made.run(rerun_command(check, result, order, serial=True, hash_seed=7))
    assert pasted.failed_tests == order[1:]


UNITTEST = {
    "tests/__init__.py": "",
    "tests/test_unloadable.py": "import nowhere\n",
    "tests/test_a.py": """
        import unittest

        class A(unittest.TestCase):
            def test_fails(self): self.assertEqual(1, 2)
            def test_passes(self): pass
            @unittest.skip("no")
            def test_skips(self): pass
            def test_parts(self):
                for n in (0, 1):
                    with self.subTest(n): self.assertFalse(n)

        class B(unittest.TestCase):
            @classmethod
            def setUpClass(cls): raise OSError("no database")
            def test_never(self): pass
    """,
}


def test_unittest(project):
    made = project(UNITTEST)
    assert made.outcomes("python -m unittest --failfast") == {
        "tests/test_a.py::A::test_fails": "failed",
        "tests/test_a.py::A::test_parts": "failed",
        "tests/test_a.py::A::test_passes": "passed",
        "tests/test_a.py::A::test_skips": "skipped",
        "tests/test_a.py::B": "failed",
        "tests/test_unloadable.py": "failed",
    }
    wanted = ["tests/test_a.py::A::test_passes"]
    result = made.run("python -m unittest discover -s tests", wanted)
    assert (list(result.tests), result.green) == (wanted, True)
    assert rerun_command(Step(name="test", command=""), result, wanted) == (
        "python -m unittest tests.test_a.A.test_passes"
    )


def test_coverage_counts_neither_the_probe_nor_the_sandboxs_standard_library(project):
    sources = Path(coverage.__file__).parent.glob("*.py")
    test = "import glob, unittest\nclass Test(unittest.TestCase):\n    def test_it(self): glob.glob('*')\n"
    files = {f"vendor/coverage/{file.name}": file.read_text() for file in sources} | {"test_it.py": test}
    run = "PYTHONPATH=vendor:$PYTHONPATH python -m coverage"
    result = project(files, lend=False).run(f"{run} run -m unittest && {run} report --fail-under=100")
    assert (result.exit_code, len(result.tests)) == (0, 1), result.output[-2000:]


@pytest.mark.parametrize("analyser", ["mypy", "python -m mypy"])
def test_an_analyser_is_skipped_only_beside_a_run_of_a_few_tests(project, analyser):
    as_mypy = "import sys\ndef test_a():\n    sys.argv = ['mypy']\n    import mypy\n"
    made = project({"test_a.py": as_mypy, "tool/__init__.py": "import mypy", "tool/__main__.py": "exit(3)"})
    command, wanted = f"{analyser} --no-such-option && {PYTEST}", ["test_a.py::test_a"]
    assert made.outcomes(command, wanted) == {wanted[0]: "passed"}
    assert made.run(command).exit_code == 2
    assert made.run("python -m tool", wanted).exit_code == 3
