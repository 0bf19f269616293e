import json

import pytest

from citriage.checks.rerun import rerun_command
from citriage.recipe.model import Step

pytestmark = pytest.mark.needs("bwrap", "node")

HEADERS = {
    "node": 'const { describe, it } = require("node:test");',
    "jest": "",
    "vitest": "",
    "mocha": "",
    "bun": 'const { describe, it } = require("bun:test");',
}
COMMANDS = {
    "node": "node --test",
    "jest": "jest --bail",
    "vitest": "vitest run --globals --bail 1",
    "mocha": "mocha --bail",
    "bun": "bun test --bail",
}
every_runner = pytest.mark.parametrize(
    "runner", [pytest.param(name, marks=pytest.mark.needs(name)) for name in COMMANDS]
)
SUITE = """
    describe("cart", () => {
      it("fails", () => { throw new Error("wrong total"); });
      it("twice (same)", () => {});
      it("twice (same)", () => { throw new Error("the second"); });
      it.skip("later", () => {});
    });
"""
FILE = "test/cart.test.js"


def files_for(runner, **tests):
    package = {"name": "shop", "scripts": {"test": f"NODE_OPTIONS=--no-warnings {COMMANDS[runner]}"}}
    sources = {f"test/{name}.test.js": f"{HEADERS[runner]}\n{body}" for name, body in tests.items()}
    return sources | {"package.json": json.dumps(package)}


@every_runner
def test_reports_and_selects_through_npm(project, runner):
    made = project(files_for(runner, cart=SUITE, other='it("other", () => {});'))
    result = made.run("npm test")
    assert {name: case.outcome for name, case in (result.tests or {}).items()} == {
        f"{FILE} > cart > fails": "failed",
        f"{FILE} > cart > twice (same)": "passed",
        f"{FILE} > cart > twice (same) #2": "failed",
        f"{FILE} > cart > later": "skipped",
        "test/other.test.js > other": "passed",
    }, result.output
    assert "wrong total" in result.tests[f"{FILE} > cart > fails"].message
    wanted = [f"{FILE} > cart > twice (same) #2", "test/gone.test.js > gone"]
    assert made.outcomes(COMMANDS[runner], wanted) == {wanted[0]: "failed"}


@every_runner
def test_leaving_early_or_failing_to_load_is_red(project, runner):
    leaves = project(
        files_for(runner, cart='it("leaves", () => { process.exit(0); }); it("next", () => {});')
    )
    assert not leaves.run(COMMANDS[runner]).green
    result = project(files_for(runner, cart='require("./nowhere");')).run(COMMANDS[runner])
    assert result.outcome(FILE) == "failed", result.output
    assert result.tests[FILE].group
    assert "nowhere" in result.tests[FILE].message


def test_node_runs_a_wanted_subtest_but_not_its_neighbours(project):
    source = """
        const { describe, it, test } = require("node:test");
        test("parent", (t) => t.test("child", () => {}));
        describe("suite", () => { it("wanted", () => {}); it("other", () => console.log("SLOW")); });
    """
    wanted = ["a.test.js > parent > child", "a.test.js > suite > wanted"]
    result = project({"a.test.js": source}).run("node --test", wanted)
    assert result.state(wanted) == "green"
    assert "SLOW" not in result.output


@pytest.mark.parametrize(
    "command",
    [
        pytest.param("pnpm -r test", marks=pytest.mark.needs("pnpm")),
        pytest.param("yarn workspaces run test", marks=pytest.mark.needs("yarn")),
    ],
)
def test_packages_of_a_workspace_keep_their_tests_apart(project, command):
    files = {
        "package.json": json.dumps({"private": True, "workspaces": ["a", "b"]}),
        "pnpm-workspace.yaml": "packages: [a, b]\n",
    }
    for name in "ab":
        files[f"{name}/package.json"] = json.dumps(
            {"name": name, "version": "1.0.0", "scripts": {"test": "node --test --test-reporter tap"}}
        )
        files[f"{name}/x.test.js"] = 'require("node:test")("works", () => {});'
    made = project(files)
    result = made.run(command)
    assert sorted(result.tests or ()) == ["a/x.test.js > works", "b/x.test.js > works"], result.output
    pasted = rerun_command(Step(name="test", command=command), result, ["b/x.test.js > works"])
    assert made.outcomes(pasted) == {"b/x.test.js > works": "passed"}
