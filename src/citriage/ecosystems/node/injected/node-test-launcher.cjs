// Starts `node --test ...` with citriage's reporter beside those that were asked for.
const { spawnSync } = require("child_process");
const { existsSync, readFileSync } = require("fs");
const path = require("path");
const probe = require("./probe.cjs");

const DEFAULT_REPORTER = parseInt(process.versions.node) < 23 ? "tap" : "spec";
const LONG_NAMES = { "-r": "--require", "-C": "--conditions" };
const TAKES_VALUE =
  /^(-r|-C|--(require|import|loader|experimental-loader|conditions|env-file|test-(reporter|reporter-destination|name-pattern|skip-pattern|concurrency|timeout|shard|isolation|global-setup|coverage-\w+)))$/;

function parse(words) {
  const options = [];
  while (words[0]?.startsWith("-")) {
    const word = words.shift();
    options.push(TAKES_VALUE.test(word) ? `${LONG_NAMES[word] ?? word}=${words.shift()}` : word);
  }
  return { options, operands: words };
}

function reporters(options) {
  const count = (pattern) => options.filter((word) => pattern.test(word)).length;
  const asked = count(/^--test-reporter(=|$)/);
  return [
    ...(asked ? [] : [`--test-reporter=${DEFAULT_REPORTER}`]),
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

/** A subtest runs only if its parent test matches too, but a suite that matches would run whole. */
function namePatterns(files) {
  const source = files.map((file) => readFileSync(file, "utf8")).join("\n");
  const suites = new Set([...source.matchAll(/\b(?:describe|suite)\(\s*(["'`])(.*?)\1/g)].map((match) => match[2]));
  const titles = (probe.wantedTitles() ?? []).flatMap((parts) => [
    ...parts.slice(0, -1).filter((part) => !suites.has(part)),
    parts.at(-1),
  ]);
  return [...new Set(titles)].map((title) => `--test-name-pattern=${probe.escapeRegExp(title)}`);
}

let { options, operands } = parse(process.argv.slice(2));
const without = (pattern) => options.filter((word) => !pattern.test(word));
if (!options.some((word) => word === "--test")) {
  process.exit(spawnSync(process.execPath, process.argv.slice(2), { stdio: "inherit" }).status ?? 1);
}
if (probe.serial) options = [...without(/^--test-concurrency/), "--test-concurrency=1"];
if (probe.partial) {
  options = without(/^--(experimental-test-coverage|test-coverage|test-shard)/);
  operands = narrowed(operands);
  if (operands.length === 0) process.exit(0);
  if (!probe.hasArgument(/^--test-name-pattern/)) options.push(...namePatterns(operands));
}

probe.hideFromChildren();
const guard = `--require=${path.join(__dirname, "node-test-guard.cjs")}`;
const words = [...options, ...reporters(options), guard, ...operands];
process.exit(spawnSync(process.execPath, words, { stdio: "inherit" }).status ?? 1);
