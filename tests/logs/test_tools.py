"""`outputs/` holds what the real tools printed for one small broken project, with folders renamed."""

from pathlib import Path

import pytest

from citriage.logs import diagnose, diagnose_text

OUTPUTS = Path(__file__).with_name("outputs")
PYTEST = [
    "tests/test_cart.py::test_total[small]",
    "tests/test_cart.py::test_total[a - b]",
    "tests/test_cart.py::TestApi::test_endpoint",
    "tests/test_cart.py::TestApi::test_endpoint_is_https",
]
TITLES = ["cart adds prices", "cart when empty has no owner"]
GO = ["TestTotal/two_items", "TestOwner"]

# output: the class of each cause, words of the best evidence, the failed tests
EXPECTED = {
    "pytest": (["bug", "env"], "assert 2 == 3", PYTEST),
    "pytest-short": (["bug", "env"], "assert 2 == 3", PYTEST),
    "pytest-collect": (["dependency"], "No module named 'yamlx'", ["tests/broken_import.py"]),
    "unittest": (
        ["bug", "bug"],
        "TypeError",
        ["check_cart.CartTest.test_none", "check_cart.CartTest.test_total"],
    ),
    "mypy": (["bug"], "Incompatible return value", []),
    "ruff": (["bug"], "I001", []),
    "ruff-format": (["bug"], "would be reformatted", []),
    "pip": (["dependency"], "conflicting dependencies", []),
    "pip-missing": (["dependency"], "requests==99", []),
    "uv": (["dependency"], "No solution found", []),
    "jest": (["bug", "bug"], "expect(received)", TITLES),
    "vitest": (["bug", "bug"], "expected 2 to be 3", TITLES),
    "mocha": (["bug", "bug"], "strictly equal", TITLES),
    "bun": (["bug", "bug"], "expect(received)", TITLES),
    "node-spec": (["bug", "bug"], "strictly equal", ["adds prices", "has no owner"]),
    "node-tap": (["bug", "bug"], "strictly equal", ["adds prices", "has no owner"]),
    "tsc": (["bug"], "TS2322", []),
    "eslint": (["bug"], "no-unused-vars", []),
    "prettier": (["bug"], "Code style issues", []),
    "npm": (["dependency"], "does not satisfy", []),
    "pnpm": (["dependency"], "OUTDATED_LOCKFILE", []),
    "yarn": (["dependency"], "lockfile needs to be updated", []),
    "go": (["bug", "bug"], "want 3", GO),
    "go-verbose": (["bug", "bug"], "want 3", GO),
    "go-build": (["bug"], "undefined: price", []),
    "cargo": (["bug"], "panicked at", ["tests::adds"]),
    "cargo-build": (["bug"], "mismatched types", []),
    "gcc": (["bug"], "undeclared", []),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_real_output_is_understood(name):
    classes, words, tests = EXPECTED[name]
    diagnosis = diagnose(OUTPUTS / f"{name}.log")
    assert [cause.category for cause in diagnosis.causes] == classes
    assert words in diagnosis.evidence[0].text
    assert words in diagnosis.excerpt
    assert list(diagnosis.failed_tests) == tests


@pytest.mark.parametrize("name", EXPECTED)
def test_ci_and_a_local_run_share_their_fingerprints(name):
    local = (OUTPUTS / f"{name}.log").read_text(encoding="utf-8")
    moved = local.replace("/home/ci/", "/builds/runner-7/team/").replace("0.00s", "1.73s")
    job = f"##[group]Run make check\n##[endgroup]\n{moved}##[error]Process completed with exit code 1."
    in_ci = "".join(f"2026-03-01T09:00:01.1234567Z {line}\n" for line in job.split("\n"))
    assert diagnose_text(in_ci).fingerprint == diagnose_text(local).fingerprint


@pytest.mark.parametrize(("one", "other"), [("pytest", "pytest-short"), ("go", "go-verbose")])
def test_a_runners_verbosity_changes_no_fingerprint(one, other):
    assert diagnose(OUTPUTS / f"{one}.log").fingerprint == diagnose(OUTPUTS / f"{other}.log").fingerprint


NAMES = {
    "shop.CartTest#total": "shop.CartTest.total -- Time elapsed: 0.01 s <<< FAILURE!\n  CartTest.total:41 no",
    "shop.web.CartTest": "[ERROR] shop.web.CartTest  Time elapsed: 1.4 s  <<< ERROR!",
    "shop.CartTest.total": "shop.CartTest > total() FAILED\n> Task :test FAILED",
    "testB": "  [junit] Testcase: testA took 1 sec\n  [junit] Testcase: testB took 1 sec\n  [junit] \tFAILED",
    "./cart_spec.rb:4": "Failures:\n  1) Cart adds\nFailed examples:\nrspec ./cart_spec.rb:4 # Cart adds",
    "CartTest#test_total": "Failure:\nCartTest#test_total [test/cart_test.rb:8]:\nExpected: 3",
    "CartTest::testA": "There was 1 failure:\n1) CartTest::testA\nThere was 1 skipped test:\n1) CartTest::testB",
    "Shop.CartTests.Total": "  Failed Shop.CartTests.Total [12 ms]",
    "src/cart.test.js": "FAIL src/cart.test.js\n  ● Test suite failed to run\n    SyntaxError: no",
    "Adds the prices up.": f"FAIL: Adds the prices up.\n{'-' * 70}\nAssertionError: 2 != 3",
    "Cart tests.total": "Gradle suite > Gradle test > Cart tests > total FAILED",
    "TestTotal": "#12 3.45 --- FAIL: TestTotal (0.00s)",
    "cart adds": "web:test:   ● cart \u203a adds",
}


@pytest.mark.parametrize("name", NAMES)
def test_names_are_those_that_the_runner_accepts(name):
    assert diagnose_text(NAMES[name]).failed_tests == (name,)


def test_a_test_that_the_summary_leaves_out_is_still_named():
    output = (
        "__ ERROR at setup of test_a __\nE   OSError\n__ test_b __\nE   assert 0\nERROR test_cart.py::test_a"
    )
    assert diagnose_text(output).failed_tests == ("test_cart.py::test_a", "test_b")
