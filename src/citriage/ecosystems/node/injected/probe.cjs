// What citriage asked for, and the file of events that answers it.
const { openSync, readFileSync, writeSync } = require("fs");
const path = require("path");

const PROBE = path.dirname(__dirname);
const SEPARATOR = " > ";
const MESSAGE_LIMIT = 20000;
const request = JSON.parse(readFileSync(path.join(PROBE, "request.json"), "utf8"));
const partial = request.tests !== null;
const wanted = (request.tests ?? []).filter((name) => /^[^>]*\.[cm]?[jt]sx?( > |$)/.test(name));

const fromRoot = (file) => path.relative(request.root, file) || ".";
const wantedFiles = [...new Set(wanted.map((name) => path.join(request.root, name.split(SEPARATOR)[0])))];
const withoutNumber = (name) => name.replace(/ #\d+$/, "");
const escapeRegExp = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

function isWanted(name) {
  return wanted.some((other) => other === name || withoutNumber(other) === name || name.startsWith(other + SEPARATOR));
}

/** For each wanted test, the titles of its suites and its own. Undefined where a whole file is wanted. */
function wantedTitles() {
  const titles = wanted.map((name) => withoutNumber(name).split(SEPARATOR).slice(1));
  return titles.every((parts) => parts.length > 0) ? titles : undefined;
}

/** For Jest and Vitest: matches at least the wanted tests, however the runner joins titles. */
function addTitlePattern() {
  const patterns = wantedTitles()?.map((parts) => parts.map(escapeRegExp).join("\\s*(?:> )?"));
  if (patterns && !hasArgument(/^(-t|--testNamePattern)(=|$)/)) addArguments(`--testNamePattern=${patterns.join("|")}`);
}

/** A runner that a test starts is part of that test: it must be neither reported nor filtered. */
function hideFromChildren() {
  delete process.env.CITRIAGE_PROBE;
  const options = (process.env.NODE_OPTIONS ?? "").replace(`--require "${__dirname}/preload.cjs"`, "").trim();
  if (options) process.env.NODE_OPTIONS = options;
  else delete process.env.NODE_OPTIONS;
}

/** Adds options where they cannot be taken for operands. */
function addArguments(...added) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...added);
}

function dropArguments(pattern, takesNumber = /^$/) {
  const dropped = (word, n, words) => pattern.test(word) || (/^\d+%?$/.test(word) && takesNumber.test(words[n - 1]));
  process.argv.splice(2, Infinity, ...process.argv.slice(2).filter((...each) => !dropped(...each)));
}

const hasArgument = (pattern) => process.argv.slice(2).some((word) => pattern.test(word));

function describeError(error) {
  const text = typeof error === "object" && error !== null ? error.stack || error.message : error;
  const message = String(error?.message ?? "");
  return String(text).includes(message) ? String(text) : `${message}\n${text}`;
}

class Events {
  constructor(runner, options = []) {
    this.file = openSync(path.join(PROBE, `${Date.now()}000000-${process.pid}.events`), "a");
    this.counts = new Map();
    this.emit("begin", { runner, directory: fromRoot(process.cwd()), options });
  }

  emit(event, fields) {
    // Through a buffer, which replaces the halves of a character that was cut in two.
    const wellFormed = (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value);
    writeSync(this.file, JSON.stringify({ event, ...fields }, wellFormed) + "\n");
  }

  /** Tests of one title in one file are numbered in the order of asking. */
  name(file, titles) {
    const name = [fromRoot(file), ...titles].join(SEPARATOR);
    const count = (this.counts.get(name) ?? 0) + 1;
    this.counts.set(name, count);
    return count === 1 ? name : `${name} #${count}`;
  }

  start(name, group = false) {
    this.emit("start", { name, file: name.split(SEPARATOR)[0], group });
  }

  case(name, outcome, { message = "", milliseconds, group = false } = {}) {
    const plain = message.slice(0, MESSAGE_LIMIT).replace(/\x1b\[[\d;]*m/g, "");
    const seconds = (milliseconds || 0) / 1000;
    this.emit("case", { name, outcome, message: plain, file: name.split(SEPARATOR)[0], seconds, group });
  }
}

module.exports = {
  Events,
  PROBE,
  SEPARATOR,
  addArguments,
  addTitlePattern,
  describeError,
  dropArguments,
  escapeRegExp,
  fromRoot,
  hasArgument,
  hideFromChildren,
  isWanted,
  partial,
  serial: request.serial,
  wanted,
  wantedFiles,
  wantedTitles,
};
