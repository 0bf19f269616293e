import { createRequire } from "node:module";

const probe = createRequire(import.meta.url)("./probe.cjs");
const OUTCOMES = { pass: "passed", fail: "failed" };

const describe = (errors) => (errors ?? []).map((error) => probe.describeError(error)).join("\n");

export default class Reporter {
  onInit(vitest) {
    this.vitest = vitest;
    this.events = new probe.Events("vitest");
    if (probe.serial) vitest.config.fileParallelism = false;
  }

  // Up to Vitest 3.
  onFinished(files = [], errors = []) {
    if (this.reported) return;
    this.reported = true;
    for (const file of files) {
      this.events.counts.clear();
      this.report(file, file.filepath, []);
    }
    if (!errors.some((error) => /Worker (exited|forks emitted)/.test(error.message))) {
      this.events.emit("end");
    }
  }

  onTestRunEnd(_, errors) {
    this.onFinished(this.vitest.state.getFiles(), errors);
  }

  report(suite, file, titles) {
    if (suite.result?.errors?.length) {
      const name = [probe.fromRoot(file), ...titles].join(probe.SEPARATOR);
      this.events.case(name, "failed", { message: describe(suite.result.errors), group: true });
    }
    for (const task of suite.tasks) {
      if (task.type === "suite") this.report(task, file, [...titles, task.name]);
      else this.reportTest(task, this.events.name(file, [...titles, task.name]));
    }
  }

  reportTest({ result, fails }, name) {
    if (result?.state === "run") this.events.start(name);
    else {
      const outcome = fails && result?.state === "pass" ? "skipped" : (OUTCOMES[result?.state] ?? "skipped");
      const message = outcome === "failed" ? describe(result.errors) : "";
      this.events.case(name, outcome, { message, milliseconds: result?.duration });
    }
  }
}
