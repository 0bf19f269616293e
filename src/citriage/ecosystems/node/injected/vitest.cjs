const { existsSync } = require("fs");
const path = require("path");
const probe = require("./probe.cjs");

exports.adapt = () => {
  probe.hideFromChildren();
  if (probe.hasArgument(/^(list|bench|init)$/)) return;
  if (!probe.hasArgument(/^--reporter/)) probe.addArguments("--reporter=default");
  probe.dropArguments(/^--bail(=|$)/, /^--bail$/);
  probe.addArguments(`--reporter=${path.join(__dirname, "vitest-reporter.mjs")}`, "--bail=0");
  if (probe.serial) {
    probe.dropArguments(/^--sequence\.shuffle/);
    probe.addArguments("--sequence.shuffle.tests=false");
  }
  if (probe.partial) select();
};

function select() {
  const root = probe.hasArgument(/\.\.|^(--root|-r|--dir)/) ? "" : process.cwd();
  const files = probe.wantedFiles.filter((file) => file.startsWith(`${root}/`) && existsSync(file));
  if (files.length === 0) process.exit(0);
  probe.dropArguments(/^(--coverage(\.enabled)?(=|$)|--passWithNoTests$|--shard=)/);
  probe.addArguments("--coverage.enabled=false", ...files, "--passWithNoTests");
  probe.addTitlePattern();
}
