// node:test counts a file as passed if its process exits with 0, even before the tests have run.
const { exit } = process;

if (process.env.NODE_TEST_CONTEXT && !process.execArgv.includes("--test-force-exit")) {
  process.exit = function exitEarly(code = process.exitCode) {
    const hasTests = process.moduleLoadList.includes("NativeModule internal/test_runner/harness");
    if (!code && hasTests) {
      require("fs").writeSync(2, `${new Error("process.exit(0) was called before the tests had ended").stack}\n`);
    }
    exit.call(process, code || Number(hasTests));
  };
}
