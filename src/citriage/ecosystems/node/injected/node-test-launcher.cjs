// Starts `node --test ...` with citriage's reporter beside those that were asked for.
const { spawnSync } = require("child_process");
const { existsSync } = require("fs");
const path = require("path");
const probe = require("./probe.cjs");

const TAKES_VALUE =
  /^(-r|-C|--(require|import|loader|experimental-loader|conditions|env-file|test-(reporter|reporter-destination|name-pattern|skip-pattern|concurrency|timeout|shard|isolation|global-setup|coverage-\w+)))$/;

function parse(words) {
  const options = [];
  while (words[0]?.startsWith("-")) {
    const word = words.shift();
    options.push(TAKES_VALUE.test(word) ? [word, words.shift()] : [word]);
  }
  return { options, operands: words };
}

function reporters(options) {
  const count = (pattern) => options.filter(([word]) => pattern.test(word)).length;
  const asked = count(/^--test-reporter(=|$)/);
  return [
    ...(asked ? [] : ["--test-reporter=spec"]),
    ...(count(/^--test-reporter-destination/) ? [] : ["--test-reporter-destination=stdout"]),
    `--test-reporter=${path.join(__dirname, "node-test-reporter.cjs")}`,
    "--test-reporter-destination=stderr",
  ];
}

/** The wanted files that this call would have run. */
function narrowed(operands) {
  const scopes = operands.map((operand) => path.resolve(operand.replace(/[^/]*[*?{[].*/, "")));
  const covers = (scope, file) => file === scope || file.startsWith(`${scope}/`);
  const files = probe.wantedFiles.filter((file) => existsSync(file));
  return files.filter((file) => (scopes.length ? scopes : [process.cwd()]).some((scope) => covers(scope, file)));
}

let { options, operands } = parse(process.argv.slice(2));
const without = (pattern) => options.filter(([word]) => !pattern.test(word));
if (!options.some(([word]) => word === "--test")) {
  process.exit(spawnSync(process.execPath, process.argv.slice(2), { stdio: "inherit" }).status ?? 1);
}
if (probe.serial) options = [...without(/^--test-concurrency/), ["--test-concurrency=1"]];
if (probe.partial) {
  options = without(/^--(experimental-test-coverage|test-coverage|test-shard)/);
  operands = narrowed(operands);
  if (operands.length === 0) process.exit(0);
}

probe.hideFromChildren();
const guard = `--require=${path.join(__dirname, "node-test-guard.cjs")}`;
const words = [...options.flat(), ...reporters(options), guard, ...operands];
process.exit(spawnSync(process.execPath, words, { stdio: "inherit" }).status ?? 1);
