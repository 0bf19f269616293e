const path = require("path");
const probe = require("./probe.cjs");

// What a command that runs the tests again needs, such as `--import tsx`.
const loaders = process.execArgv
  .filter((word) => !word.startsWith("--test") && !word.includes(probe.PROBE))
  .map((word) => word.replace(`${process.cwd()}/`, "./").replace("file://./", "./"));
const events = new probe.Events("node:test", loaders);

module.exports = async function* report(source) {
  const open = [];
  const printed = new Map();
  for await (const { type, data } of source) {
    if (type === "test:stderr") printed.set(data.file, (printed.get(data.file) ?? "") + data.message);
    else if (type === "test:start") open.splice(data.nesting, Infinity, data.name);
    else if (type === "test:pass" || type === "test:fail") {
      const titles = [...open.slice(0, data.nesting), data.name];
      if (data.nesting === 0 && path.resolve(data.name) === data.file) reportFile(data, printed);
      else reportTest(data, titles);
    }
  }
  events.emit("end");
};

/** A file stands for itself where it has no tests, or where its process failed. */
function reportFile({ file, name, details }, printed) {
  const message = details.error ? (printed.get(file) ?? printed.get(name) ?? details.error.message) : "";
  events.case(probe.fromRoot(file), details.error ? "failed" : "passed", { message, group: Boolean(details.error) });
}

function reportTest({ file, entryFile, skip, todo, details: { error, type, duration_ms } }, titles) {
  const group = type === "suite";
  if ((group && !error) || error?.failureType === "subtestsFailed") return;
  const name = events.name(entryFile ?? file ?? process.cwd(), titles);
  const cancelled = error?.failureType === "cancelledByParent" && /before its parent/.test(error.message);
  const outcome = skip !== undefined || todo !== undefined || cancelled ? "skipped" : error ? "failed" : "passed";
  const message = outcome === "failed" ? probe.describeError(error.cause ?? error) : "";
  events.case(name, outcome, { message, milliseconds: duration_ms, group });
}
