"""Releases of real Node packages that broke their users, under each package manager."""

from bench.repair.dependency_scenarios import fixed
from bench.repair.node_scenarios import manifest
from bench.repair.project import Project
from bench.repair.scenario import scenario

TEST = {"test": "node --test"}


def app(source, assertion, folder=""):
    test = 'const app = require("../src/app");\n'
    test += f'require("node:test")("app", () => require("node:assert")({assertion}));\n'
    return {f"{folder}src/app.js": source, f"{folder}test/app.test.js": test}


def needing(needs, folder=""):
    return {f"{folder}package.json": manifest("app", scripts=TEST, dependencies=needs)}


def node(shop, steps, files):
    return Project(
        shop.folder / "app", steps, files, busy=["**/src/app.js"] if "pnpm" in steps[0] else ["src/*.js"]
    )


def bumped(project, lock, files):
    project.lock(lock).commit("Bump the dependencies", files)
    return project.lock(lock)


COLOURS = app(
    'const chalk = require("chalk");\nmodule.exports = (text) => chalk.red(text);\n', 'app("a").includes("a")'
)
IDS = app('const uuid = require("uuid/v4");\nmodule.exports = () => uuid();\n', "app().length === 36")
NPM_LOCK = "npm install --package-lock-only"


@scenario("node", "npm")
def npm_esm_only_major(shop):
    project = node(shop, ["npm ci", "npm test"], COLOURS | needing({"chalk": "^4.1.0", "ms": "2.1.2"}))
    bumped(project, NPM_LOCK, needing({"chalk": "^5.3.0", "ms": "2.1.3"}))
    return fixed(project, "chalk==5.0.0", keeps={"package.json": '"ms": "2.1.3"'})


@scenario("node", "npm")
def npm_open_range_with_no_lock(shop):
    project = node(shop, ["npm install --no-package-lock", "npm test"], IDS | needing({"uuid": ">=3.3.0"}))
    return fixed(project, "uuid==8.0.0")


@scenario("node", "npm")
def npm_stale_lock(shop):
    project = node(shop, ["npm ci", "npm test"], app("", "app") | needing({"ms": "^2"})).lock(NPM_LOCK)
    project.commit("Add colours", COLOURS | needing({"chalk": "^4", "ms": "^2"}))
    return fixed(project, keeps={"package-lock.json": "node_modules/chalk"})


@scenario("node", "pnpm")
def pnpm_workspace_bump(shop):
    """The other member uses the new major on purpose."""
    source = 'const camel = require("camelcase");\nmodule.exports = (text) => camel(text);\n'
    modern = app(
        'module.exports = require("camelcase").default;\n', 'app("a-b") === "aB"', "packages/modern/"
    )
    files = {
        "package.json": manifest("root"),
        "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
        "packages/modern/package.json": manifest(
            "modern", scripts=TEST, dependencies={"camelcase": "^8.0.0"}
        ),
        **modern,
        **app(source, 'app("a-b") === "aB"', "packages/app/"),
        **needing({"camelcase": "^6.2.0"}, "packages/app/"),
    }
    project = node(shop, ["pnpm install --frozen-lockfile", "pnpm -r test"], files)
    bumped(
        project,
        "pnpm install --lockfile-only --no-frozen-lockfile",
        needing({"camelcase": "^8.0.0"}, "packages/app/"),
    )
    return fixed(project, "camelcase==7.0.0", keeps={"packages/modern/package.json": "^8.0.0"})


@scenario("node", "yarn")
def yarn_bump(shop):
    project = node(shop, ["yarn install --frozen-lockfile", "yarn test"], IDS | needing({"uuid": "^3.3.0"}))
    return fixed(bumped(project, "yarn install", needing({"uuid": "^9.0.0"})), "uuid==8.0.0")


@scenario("node", "bun")
def bun_bump(shop):
    test = 'import { expect, test } from "bun:test";\n'
    test += 'test("app", () => expect(require("../src/app")()).toHaveLength(36));\n'
    files = IDS | {"test/app.test.js": test} | needing({"uuid": "~3.4.0"})
    project = node(shop, ["bun install --frozen-lockfile", "bun test"], files)
    return fixed(bumped(project, "bun install --lockfile-only", needing({"uuid": "~9.0.0"})), "uuid==8.0.0")
