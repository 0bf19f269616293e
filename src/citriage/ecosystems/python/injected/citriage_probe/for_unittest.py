"""Reports from unittest's text runner, which `python -m unittest`, `unittest.main` and Django all use."""

import os
import sys
import time
import unittest

from .events import WANTED, Events, choose, from_root, hide_from_children

clock = time.perf_counter


def adapt(runner_module):
    run = runner_module.TextTestRunner.run

    def run_probed(runner, suite):
        if "CITRIAGE_PROBE" not in os.environ:
            return run(runner, suite)
        probe = os.environ["CITRIAGE_PROBE"]
        hide_from_children()
        try:
            return run_and_report(run, runner, suite)
        finally:
            os.environ["CITRIAGE_PROBE"] = probe

    runner_module.TextTestRunner.run = run_probed


def run_and_report(run, runner, suite):
    events = Events("unittest")
    if sys.argv[1:2] == ["test"] and "django" in sys.modules:
        events.emit("options", options=sys.argv[:2])
    if WANTED is not None:
        suite = narrow(suite)
    make_result = runner._makeResult
    runner._makeResult = lambda: Listener(make_result(), events).result
    runner.failfast = False
    result = run(runner, suite)
    if not result.shouldStop:
        events.emit("end")
    # From Python 3.12 on, a run of no tests fails, and would stop the check's later commands.
    if WANTED is not None:
        result.testsRun = result.testsRun or 1
    return result


def narrow(suite):
    tests = list(flatten(suite))
    files = {name.partition("::")[0] for name in WANTED}
    unloadable = [test for test in tests if is_unloadable(test) and name_of(test) in files]
    return unittest.TestSuite(
        unloadable + choose([test for test in tests if test not in unloadable], name_of)
    )


def flatten(suite):
    if isinstance(suite, unittest.BaseTestSuite):
        for test in suite:
            yield from flatten(test)
    else:
        yield suite


def is_unloadable(test):
    return type(test).__module__ == "unittest.loader"


def name_of(test):
    """As pytest would name it: the dotted name depends on where discovery started."""
    if is_unloadable(test):
        return locate(test._testMethodName)
    if not isinstance(test, unittest.TestCase):
        # A failed fixture, described as `setUpClass (module.Class)`.
        return locate(test.id().partition("(")[2].rstrip(")"))
    if type(test).__module__ in ("doctest", "unittest.case"):
        return locate(test.id())
    return f"{locate(type(test).__module__)}::{type(test).__qualname__}::{test._testMethodName}"


def locate(dotted):
    parts = dotted.split(".")
    for end in range(len(parts), 0, -1):
        if file := source_of(parts[:end]):
            return "::".join([from_root(file), *parts[end:]])
    return dotted


def source_of(parts):
    if file := getattr(sys.modules.get(".".join(parts)), "__file__", None):
        return file
    stems = ("/".join([folder or ".", *parts]) for folder in sys.path)
    paths = (stem + ending for stem in stems for ending in (".py", "/__init__.py"))
    return next((path for path in paths if os.access(path, os.F_OK)), None)


class Listener:
    """Wraps the methods of the runner's own result object, whatever its class."""

    def __init__(self, result, events):
        self.result, self.events, self.current = result, events, None
        for method in (name for name in vars(Listener) if hasattr(result, name) and name[0] != "_"):
            self._listen(method)

    def _listen(self, method):
        original = getattr(self.result, method)

        def both(*arguments):
            getattr(self, method)(*arguments)
            return original(*arguments)

        setattr(self.result, method, both)

    def startTest(self, test):
        self.current, self.failures, self.passed, self.started = test, [], False, clock()
        self.events.start(name_of(test))

    def stopTest(self, test):
        outcome = "failed" if self.failures else "passed" if self.passed else "skipped"
        if self.current is test:
            details = {"seconds": clock() - self.started, "group": is_unloadable(test)}
            self.events.case(name_of(test), outcome, "\n".join(self.failures), **details)
        self.current = None

    def addSuccess(self, test):
        self.passed = True

    def addError(self, test, error):
        message = self.result._exc_info_to_string(error, test)
        if self.current is None:
            self.events.case(name_of(test), "failed", message, group=True)
        else:
            self.failures.append(message)

    addFailure = addError

    def addSubTest(self, test, subtest, error):
        if error:
            self.failures.append(f"{subtest}\n{self.result._exc_info_to_string(error, test)}")

    def addUnexpectedSuccess(self, test):
        self.failures.append("Unexpected success")

    def addSkip(self, test, reason):
        if self.current is None:
            self.events.case(name_of(test), "skipped", group=not isinstance(test, unittest.TestCase))
