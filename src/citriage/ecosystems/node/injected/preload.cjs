// Loaded at the start of every Node process in a check. It acts only in a known runner or fixer.
const childProcess = require("child_process");
const { realpathSync } = require("fs");
const path = require("path");

const RUNNERS = [
  [/\/(jest|jest-cli)\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/, "./jest.cjs"],
  [/\/vitest\/vitest\.mjs$/, "./vitest.cjs"],
  [/\/mocha\/(bin\/_?mocha(\.js)?|lib\/cli\/cli\.c?js)$/, "./mocha.cjs"],
];

function mainScript() {
  try {
    return realpathSync(process.argv[1]);
  } catch {
    return "";
  }
}

/** Package managers put their own folders first on PATH, and tools such as tsx start node by its full path. */
function keepStandInsFirst() {
  const bin = path.join(__dirname, "bin");
  const { spawn } = childProcess.ChildProcess.prototype;
  childProcess.ChildProcess.prototype.spawn = function (options) {
    if (process.env.CITRIAGE_PROBE) {
      options.envPairs = options.envPairs?.map((pair) => pair.replace(/^PATH=/, () => `PATH=${bin}:`));
      if (options.file === process.execPath && options.args.includes("--test")) {
        options.args.splice(1, 0, path.join(__dirname, "node-test-launcher.cjs"));
      }
    }
    return spawn.call(this, options);
  };
}

function recordIfFixer(script) {
  const fixers = (process.env.CITRIAGE_NODE_FIXERS ?? "").split(" ");
  const program = script.match(/.*\/node_modules\/(?:@[^/]+\/)?([^/]+)\//)?.[1];
  if (!fixers.includes(program)) return;
  const record = [path.join(__dirname, "../record.sh"), program, "2", process.execPath, ...process.argv.slice(1)];
  childProcess.spawnSync("bash", record);
  process.exit(0);
}

if (process.env.CITRIAGE_PROBE && require("worker_threads").isMainThread) {
  const script = mainScript();
  const runner = RUNNERS.find(([pattern]) => pattern.test(script));
  recordIfFixer(script);
  if (runner) require(runner[1]).adapt(script);
  else keepStandInsFirst();
}
