// Listens to Mocha's runner directly, since Mocha takes one reporter only.
const { readFileSync } = require("fs");
const path = require("path");
const probe = require("./probe.cjs");

exports.adapt = (script) => {
  const home = script.slice(0, script.lastIndexOf("/mocha/") + "/mocha/".length);
  const Mocha = require(path.join(home, require(path.join(home, "package.json")).main ?? "index.js"));
  const { prototype } = Mocha.default ?? Mocha;
  const { loadFilesAsync, run } = prototype;
  let events;
  const begin = () => {
    // Not sooner: Mocha starts itself again where it is given options for node.
    probe.hideFromChildren();
    return (events ??= new probe.Events("mocha"));
  };
  prototype.loadFilesAsync = function (...options) {
    if (probe.partial && probe.wanted.length === 0) process.exit(0);
    return watchLoading(this.suite, begin(), () => loadFilesAsync.apply(this, options));
  };
  prototype.run = function (...options) {
    const first = !this.constructor.citriageListens;
    this.constructor.citriageListens = true;
    if (!first) return run.apply(this, options);
    const names = new Map();
    prepare(this.suite, begin(), names);
    if (probe.partial) this.options.failZero = false;
    this.options.bail = false;
    return listen(run.apply(this, options), events, names);
  };
  if (probe.serial) {
    probe.dropArguments(/^(--parallel|-p)$/);
    probe.addArguments("--no-parallel");
  }
};

async function watchLoading(suite, events, load) {
  let name;
  suite.on("pre-require", (_, file) => events.start((name = probe.fromRoot(file)), true));
  suite.on("post-require", (_, file) => {
    events.emit("leave", { name });
    const isHelper = !/\b(it|test|specify)[.(]/.test(readFileSync(file, "utf8"));
    if (isHelper) events.emit("loaded", { name });
  });
  try {
    return await load();
  } catch (error) {
    if (name) events.case(name, "failed", { message: probe.describeError(error), group: true });
    throw error;
  }
}

/** Names every test before any is dropped, so that a test's number does not depend on the selection. */
function prepare(suite, events, names) {
  suite.bail(false);
  suite.tests.forEach((test) => names.set(keyOf(test), nameOf(test, events)));
  if (probe.partial) suite.tests = suite.tests.filter((test) => probe.isWanted(names.get(keyOf(test))));
  suite.suites.forEach((inner) => prepare(inner, events, names));
}

/** With `--parallel`, each event brings a new copy of its test. */
const keyOf = (test) => test.__mocha_id__ ?? test;

function nameOf(test, events) {
  return events.name(test.file ?? test.parent?.file ?? process.cwd(), test.titlePath());
}

function listen(runner, events, names) {
  const name = (test) => {
    const first = (typeof test.retriedTest === "function" && test.retriedTest()) || test;
    if (!names.has(keyOf(first))) names.set(keyOf(first), nameOf(test, events));
    return names.get(keyOf(first));
  };
  runner.on("test", (test) => events.start(name(test)));
  runner.on("pass", (test) => events.case(name(test), "passed", { milliseconds: test.duration }));
  runner.on("pending", (test) => events.case(name(test), "skipped"));
  runner.on("fail", (failed, error) => {
    const details = { message: probe.describeError(error), milliseconds: failed.duration };
    if (failed.type !== "hook") return events.case(name(failed), "failed", details);
    const current = failed.ctx?.currentTest;
    if (current?.titlePath && / each"/.test(failed.title)) return events.case(name(current), "failed", details);
    const file = probe.fromRoot(failed.file ?? current?.file ?? process.cwd());
    events.case([file, ...failed.titlePath().slice(0, -1)].join(probe.SEPARATOR), "failed", { ...details, group: true });
  });
  return runner.once("end", () => events.emit("end"));
}
