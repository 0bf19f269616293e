"""Node projects, under each package manager and the common runners."""

import json
import shutil

from bench.repair.project import Project
from bench.repair.scenario import Expect, scenario
from bench.repair.sources import from_npm

SETUP_NODE = {"uses": "actions/setup-node@v4", "with": {"node-version": "20"}}
WRONG_HEX = "/^0x[0-9a-f]+$/i", "/^0x[0-9]+$/i"
CASES = """
    test("reads a flag", () => {
      expect(parse(["--fast"]).fast).toBe(true);
    });

    test("reads hexadecimal numbers", () => {
      expect(parse(["--mask", "0xff"]).mask).toBe(255);
    });
"""


def manifest(name, **fields):
    return json.dumps({"name": name, "version": "1.0.0", "private": True, **fields}, indent=2) + "\n"


def parser_source(shop):
    return (from_npm(shop, "minimist", "1.2.8") / "index.js").read_text()


def around_the_parser(shop, steps, files):
    """minimist's source, with tests of our own for another runner."""
    return Project(
        shop.folder / "flags", steps, {"src/parse.js": parser_source(shop)} | files, busy=["src/*.js"]
    )


@scenario("node", "npm")
def real_minimist(shop):
    # Its own `npm test` also audits over the network, and lints with a toolchain a hundred times its size.
    files = {
        "package.json": manifest(
            "minimist", scripts={"test": "tape 'test/**/*.js'"}, devDependencies={"tape": "^5"}
        )
    }
    project = Project(
        from_npm(shop, "minimist", "1.2.8"), [SETUP_NODE, "npm ci", "npm test"], files, busy=["index.js"]
    )
    project.lock("npm install --package-lock-only").work(6)
    project.replace("index.js", "if (!opts) { opts = {}; }", "opts = opts || {};")
    culprit = project.replace("index.js", *WRONG_HEX).commit("Tidy")
    project.work(6)
    return project.case(Expect("bug", culprit=culprit), keeps={"index.js": "opts = opts || {};"})


@scenario("node", "pnpm")
def pnpm_monorepo(shop):
    member = {"scripts": {"test": "vitest run --globals"}, "devDependencies": {"vitest": "^3", "vite": "^6"}}
    files = {
        "package.json": manifest("tools"),
        "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
        "packages/parse/package.json": manifest("@tools/parse", main="src/parse.js", **member),
        "packages/parse/src/parse.js": parser_source(shop),
        "packages/parse/test/parse.test.js": """
            import parse from "../src/parse.js";

            test("reads nothing", () => expect(parse([])._).toEqual([]));
        """,
        "packages/cli/package.json": manifest(
            "@tools/cli", dependencies={"@tools/parse": "workspace:*"}, **member
        ),
        "packages/cli/src/options.js": 'module.exports = (words) => require("@tools/parse")(words);\n',
        "packages/cli/test/options.test.js": f'    import parse from "../src/options.js";\n{CASES}',
    }
    steps = [{"uses": "pnpm/action-setup@v4"}, SETUP_NODE, "pnpm install --frozen-lockfile", "pnpm -r test"]
    project = Project(shop.folder / "tools", steps, files, busy=["packages/*/src/*.js"])
    project.lock("pnpm install --lockfile-only")
    return project.case(Expect("bug", culprit=project.bug("packages/parse/src/parse.js", *WRONG_HEX)))


@scenario("node", "yarn")
def yarn_with_jest_and_prettier(shop):
    scripts = {"test": "jest", "lint": "prettier --check src"}
    files = {
        "package.json": manifest("flags", scripts=scripts, devDependencies={"jest": "^29", "prettier": "^3"}),
        "test/parse.test.js": f'    const parse = require("../src/parse");\n{CASES}',
    }
    project = around_the_parser(
        shop, [SETUP_NODE, "yarn install --frozen-lockfile", "yarn lint", "yarn test"], files
    )
    project.lock("yarn install && yarn prettier --write src")
    shutil.rmtree(project.path / "node_modules")
    culprit = project.bug("src/parse.js", *WRONG_HEX)
    project.append("src/parse.js", "module.exports.version   =  '1'").commit("Tell the version")
    return project.case(Expect("bug", culprit=culprit), keeps={"src/parse.js": "module.exports.version"})


@scenario("node", "bun")
def bun_test(shop):
    imports = '    import { expect, test } from "bun:test";\n    import parse from "../src/parse";\n'
    files = {"package.json": manifest("flags"), "test/parse.test.js": imports + CASES}
    project = around_the_parser(shop, [{"uses": "oven-sh/setup-bun@v2"}, "bun install", "bun test"], files)
    return project.case(Expect("bug", culprit=project.bug("src/parse.js", *WRONG_HEX)))


@scenario("node", "npm")
def typescript_error(shop):
    files = {
        "package.json": manifest(
            "prices", scripts={"typecheck": "tsc"}, devDependencies={"typescript": "^5"}
        ),
        "tsconfig.json": json.dumps({"compilerOptions": {"strict": True, "noEmit": True, "lib": ["es5"]}}),
        "src/cents.ts": "export const cents = (price: number) => Math.round(price * 100);\n",
        "src/total.ts": 'import { cents } from "./cents";\n\nexport const total: number = cents(1) * 2;\n',
    }
    project = Project(
        shop.folder / "prices", [SETUP_NODE, "npm ci", "npm run typecheck"], files, busy=["src/*.ts"]
    )
    project.lock("npm install --package-lock-only")
    return project.case(
        Expect(
            "bug", culprit=project.bug("src/cents.ts", "Math.round(price * 100)", "(price * 100).toFixed()")
        )
    )


@scenario("node", "npm")
def flake_by_a_race(shop):
    test = """
        const assert = require("node:assert");
        const test = require("node:test");
        const { setTimeout } = require("node:timers/promises");
        const parse = require("../src/parse");

        test("the first job ends first", async () => {
          const job = (word) => setTimeout(Math.random() * 40, parse([word])._[0]);
          assert.equal(await Promise.race([job("first"), job("second")]), "first");
        });
    """
    files = {"package.json": manifest("flags", scripts={"test": "node --test"}), "test/jobs.test.js": test}
    return around_the_parser(shop, [SETUP_NODE, "npm test"], files).flaky_case()
