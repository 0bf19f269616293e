// Adapts Jest's command line, and is the reporter that it then names.
const path = require("path");
const probe = require("./probe.cjs");

const OUTCOMES = { passed: "passed", failed: "failed" };
let events;

module.exports = class Reporter {
  onRunStart() {
    events ??= new probe.Events("jest");
  }

  onTestFileStart({ path: file }) {
    events.start(probe.fromRoot(file), true);
  }

  onTestFileResult({ path: file }, result) {
    const name = probe.fromRoot(file);
    events.counts.clear();
    for (const test of result.testResults) {
      const details = { message: test.failureMessages.join("\n"), milliseconds: test.duration };
      const outcome = test.failing && test.status === "passed" ? "skipped" : (OUTCOMES[test.status] ?? "skipped");
      events.case(events.name(file, [...test.ancestorTitles, test.title]), outcome, details);
    }
    if (result.testExecError) events.case(name, "failed", { message: result.failureMessage ?? "", group: true });
    else events.emit("leave", { name });
  }

  onRunComplete(_, { wasInterrupted }) {
    if (!wasInterrupted) events.emit("end");
  }
};

module.exports.adapt = () => {
  probe.hideFromChildren();
  probe.dropArguments(/^(--bail|-b)(=|$)/, /^(--bail|-b)$/);
  if (!probe.hasArgument(/^--reporters/)) probe.addArguments("--reporters=default");
  probe.addArguments(`--reporters=${__filename}`, "--bail=0");
  if (probe.serial) {
    probe.dropArguments(/^(--maxWorkers|--max-workers|-w|--runInBand|-i|--randomize)(=|$)/, /^(--max-?workers|-w)$/i);
    probe.addArguments("--runInBand");
  }
  if (probe.partial) select();
};

function select() {
  if (probe.wantedFiles.length === 0) process.exit(0);
  probe.dropArguments(/^(--(coverage|collectCoverage|passWithNoTests)(=|$)|--(testSequencer|shard)=)/);
  const sequencer = path.join(__dirname, "jest-sequencer.cjs");
  probe.addArguments(`--testSequencer=${sequencer}`, "--coverage=false", "--passWithNoTests");
  probe.addTitlePattern();
}
