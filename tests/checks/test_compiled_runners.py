import os
import time

import pytest

pytestmark = pytest.mark.needs("bwrap")

GO = {
    "go.mod": "module shop.example/m\n\ngo 1.21\n",
    "cart/cart_test.go": """
        package cart

        import "testing"

        func TestPasses(t *testing.T) {}
        func TestTable(t *testing.T) {
            t.Run("bad one", func(t *testing.T) { t.Error("want <1>, got \\"2\\"") })
            t.Run("skipped", func(t *testing.T) { t.Skip() })
        }
        func TestPanics(t *testing.T) { var none []int; _ = none[0] }
    """,
    "leaves/a_test.go": 'package a\nimport ("syscall"; "testing")\nfunc TestA(*testing.T) { syscall.Exit(0) }\n',
    "untested/a.go": "package a\n",
    "broken/broken_test.go": "package broken\n\nvar _ = nowhere\n",
}


@pytest.mark.needs("go")
def test_go(project):
    made = project(GO)
    result = made.run("go test -vet=off -failfast -timeout 1m ./...")
    assert {name: case.outcome for name, case in result.tests.items()} == {
        "shop.example/m/broken": "failed",
        "shop.example/m/cart::TestPasses": "passed",
        "shop.example/m/cart::TestTable/bad_one": "failed",
        "shop.example/m/cart::TestTable/skipped": "skipped",
        "shop.example/m/cart::TestPanics": "failed",
        "shop.example/m/leaves::TestA": "failed",
    }
    assert 'cart_test.go:7: want <1>, got "2"' in result.output
    assert "undefined: nowhere" in result.tests["shop.example/m/broken"].message
    assert result.tests["shop.example/m/cart::TestTable/bad_one"].file == "cart/cart_test.go"
    assert result.outcome("shop.example/m/untested") == "passed"
    partial = made.run("go test -vet=off ./...", ["shop.example/m/cart::TestPasses"])
    assert partial.green
    assert "broken" not in partial.output


def crate(name, library="", integration="#[test] fn works() {}\n"):
    return {
        f"{name}/Cargo.toml": f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n',
        f"{name}/src/lib.rs": library,
        f"{name}/tests/api.rs": integration,
    }


RUST_LIBRARY = """
    /// ```
    /// assert_eq!(my_cart::one(), 2);
    /// ```
    pub fn one() -> u8 { 1 }

    #[test] fn fails() { assert_eq!(one(), 2); }
    #[test] #[should_panic] fn panics() {
        std::io::Write::write(&mut std::io::stderr(), b"noise from a logger").unwrap();
        panic!()
    }
    #[test] #[ignore = "slow"] fn ignored() {}
"""


@pytest.mark.needs("cargo")
def test_cargo(project):
    workspace = {"Cargo.toml": '[workspace]\nmembers = ["my-cart", "quits"]\nresolver = "2"\n'}
    quitting = "#[test] fn works() { std::process::exit(0) }\n"
    made = project(workspace | crate("my-cart", RUST_LIBRARY) | crate("quits", integration=quitting))
    result = made.run("cargo test -q -- --nocapture --test-threads 1")
    assert {name: case.outcome for name, case in result.tests.items()} == {
        "my-cart/src/lib.rs::fails": "failed",
        "my-cart/src/lib.rs::panics": "passed",
        "my-cart/src/lib.rs::ignored": "skipped",
        "my-cart/src/lib.rs::doc::one": "failed",
        "my-cart/tests/api.rs::works": "passed",
        "quits/tests/api.rs::works": "failed",
    }
    assert "left: 1" in result.tests["my-cart/src/lib.rs::fails"].message
    partial = made.run("cargo test --verbose", ["my-cart/src/lib.rs::panics"])
    assert (list(partial.tests), partial.green) == (["my-cart/src/lib.rs::panics"], True)
    assert "Doc-tests" not in partial.output


SUREFIRE = """<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.CartTest">
  <testcase name="adds" classname="shop.CartTest" time="1,000.5"/>
  <testcase name="totals(int)[1]" classname="shop.CartTest"><failure>expected 1</failure></testcase>
  <testcase name="later()" classname="shop.CartTest"><skipped/></testcase>
  <testcase name="" classname="shop.DbTest"><error message="no database"/></testcase>
</testsuite>
"""


@pytest.mark.parametrize("folder", ["target/surefire-reports", "build/test-results/test"])
def test_only_the_junit_reports_of_this_run_are_read(project, folder):
    stale = SUREFIRE.replace("shop.", "stale.")
    made = project({"pom.xml": "", "fresh.xml": SUREFIRE, f"core/{folder}/TEST-old.xml": stale})
    os.utime(made.tree.path / f"core/{folder}/TEST-old.xml", (time.time() + 3600,) * 2)
    assert made.run("true").tests is None
    writing = f"sleep 0.02; cp fresh.xml core/{folder}/TEST-a.xml; sed s/Db/Net/ fresh.xml >core/{folder}/TEST-b.xml"
    assert made.outcomes(writing) == {
        "core::shop.CartTest#adds": "passed",
        "core::shop.CartTest#totals(int)[1]": "failed",
        "core::shop.CartTest#later": "skipped",
        "core::shop.DbTest": "failed",
        "core::shop.NetTest": "failed",
    }
    assert made.run("true").tests is None
