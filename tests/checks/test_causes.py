from textwrap import dedent

import pytest

from citriage.checks.causes import find_causes
from citriage.checks.model import SETUP, CheckResult, CheckRun, Target
from citriage.checks.running import run_checks
from support.labs import recipe_of

pytestmark = pytest.mark.needs("bwrap")

PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest"
SHOP = """
    def add(a, b):
        return a - b

    def total(prices):
        return add(prices[0], prices[1])

    def slug(text):
        return text.upper()

    def first(items):
        return items[1]
"""


def causes_of(project, files, **recipe):
    made = project(files, recipe_of(**(recipe or {"test": PYTEST})))
    return find_causes(run_checks(made.tree, made.lab.recipe.checks))


def short_names(causes):
    return [[name.rpartition("::")[2] for name in cause.failed_tests] for cause in causes]


TESTS = {
    "tests/test_a.py": """
        import pytest
        from shop import *

        @pytest.mark.parametrize("n", [1, 2])
        def test_add(n):
            assert add(1, n) == 1 + n

        def test_slug():
            assert slug("A") == "a"

        def test_first():
            assert first([1]) == 1
    """,
    "tests/test_b.py": """
        import shop

        def test_add_later():
            result = shop.add(2, 2)
            assert str(result) == "4"

        def test_total():
            assert shop.total([1, 2]) == 3

        def test_first_again():
            assert shop.slug(shop.first(["a"]))
    """,
}


def test_tests_are_grouped_by_the_function_that_is_broken(project):
    causes = causes_of(project, {"shop.py": SHOP} | TESTS)
    assert short_names(causes) == [
        ["test_add[1]", "test_add[2]", "test_add_later", "test_total"],
        ["test_slug"],
        ["test_first", "test_first_again"],
    ]
    assert [cause.category for cause in causes] == ["bug"] * 3
    assert "slug" not in causes[0].excerpt


def test_a_fingerprint_outlives_moved_lines_line_endings_and_other_failures(project):
    before = causes_of(project, {"shop.py": SHOP} | TESTS)
    moved = "\n    import os\n" + SHOP.replace("a - b", "a + b")
    windows = {
        name: dedent(text).replace("\n", "\r\n") for name, text in ({"shop.py": moved} | TESTS).items()
    }
    after = causes_of(project, {name: text.encode("utf-8-sig") for name, text in windows.items()})
    assert len({cause.fingerprint for cause in before}) == 3
    assert [cause.fingerprint for cause in after] == [cause.fingerprint for cause in before[1:]]


def test_one_missing_module_is_one_cause_across_files_and_checks(project):
    files = {"test_a.py": "import nowhere\n", "test_b.py": "from nowhere import x\n"}
    [cause] = causes_of(project, files, test=PYTEST, smoke="python test_a.py")
    assert cause.targets == (Target(check="test", tests=("test_a.py", "test_b.py")), Target(check="smoke"))
    assert cause.category == "dependency"


def test_a_lint_error_is_apart_from_a_test_failure(project):
    files = {"test_a.py": "import os\ndef test_a(): assert 1 == 2\n"}
    causes = causes_of(project, files, lint="ruff check --select F", test=PYTEST)
    assert [cause.targets for cause in causes] == [
        (Target(check="lint"),),
        (Target(check="test", tests=("test_a.py::test_a",)),),
    ]


@pytest.mark.needs("node")
def test_javascript_tests_are_grouped_likewise(project):
    tests = """
        const test = require("node:test"), assert = require("node:assert"), shop = require("./shop");
        test("adds", () => assert.equal(shop.add(1, 2), 3));
        test("slugs", () => assert.equal(shop.slug("A"), "a"));
        test("adds more", () => {
          const sum = shop.add(2, 2);
          assert.strictEqual(sum, 4);
        });
    """
    files = {"shop.js": "exports.add = (a, b) => a - b;\nexports.slug = (s) => s;\n", "a.test.js": tests}
    assert short_names(causes_of(project, files, test="node --test")) == [
        ["a.test.js > adds", "a.test.js > adds more"],
        ["a.test.js > slugs"],
    ]


def test_a_failed_set_up_is_a_cause(project):
    setup = ["echo 'ERROR: No matching distribution found for nowhere==9'; exit 1"]
    [cause] = causes_of(project, {"a": ""}, setup=setup, test="true")
    assert (cause.targets, cause.category) == ((Target(check=SETUP),), "dependency")


def test_silent_checks_are_separate_causes_and_a_time_out_says_so():
    results = [
        CheckResult(name="one", exit_code=1, output="", seconds=1),
        CheckResult(name="two", exit_code=1, output="", seconds=1),
        CheckResult(name="slow", exit_code=137, output="", seconds=1, timed_out=True),
    ]
    causes = find_causes(CheckRun(commit="c", results=tuple(results)))
    assert len({cause.fingerprint for cause in causes}) == 3
    assert "timed out" in causes[2].excerpt
    assert causes[2].category != "flake"
