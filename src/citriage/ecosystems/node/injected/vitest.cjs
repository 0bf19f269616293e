const { existsSync, mkdirSync, writeFileSync } = require("fs");
const path = require("path");
const probe = require("./probe.cjs");

exports.adapt = () => {
  probe.hideFromChildren();
  if (probe.hasArgument(/^(list|bench|init)$/)) return;
  if (!probe.hasArgument(/^--reporter/)) probe.addArguments("--reporter=default");
  probe.dropArguments(/^--bail(=|$)/, /^--bail$/);
  probe.addArguments(`--reporter=${reporter()}`, "--bail=0");
  if (probe.serial) {
    probe.dropArguments(/^--sequence\.shuffle/);
    probe.addArguments("--sequence.shuffle.tests=false");
  }
  if (probe.partial) select();
};

// Vite may refuse to load a file from outside the project, but leaves one under `node_modules` to Node.
function reporter() {
  const file = path.join(__dirname, "node_modules", `reporter-${process.pid}.mjs`);
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, 'export { default } from "../vitest-reporter.mjs";');
  return file;
}

function select() {
  const root = probe.hasArgument(/\.\.|^(--root|-r|--dir)/) ? "" : process.cwd();
  const files = probe.wantedFiles.filter((file) => file.startsWith(`${root}/`) && existsSync(file));
  if (files.length === 0) process.exit(0);
  probe.dropArguments(/^(--coverage(\.enabled)?(=|$)|--passWithNoTests$|--shard=)/);
  probe.addArguments("--coverage.enabled=false", ...files, "--passWithNoTests");
  probe.addTitlePattern();
}
