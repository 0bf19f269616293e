"""A plugin that is added to pytest's own, so that no setting of the repository can leave it out."""

import os
import re
from pathlib import Path

from pluggy import HookimplMarker

from .events import REQUEST, WANTED, Events, choose, from_root, hide_from_children, rank

hookimpl = HookimplMarker("pytest")

NO_TESTS_COLLECTED = 5
ONLY_LISTS = (
    "help",
    "version",
    "collectonly",
    "showfixtures",
    "show_fixtures_per_test",
    "markers",
    "setuponly",
)


def adapt(config_module):
    get_config = config_module.get_config

    def get_probed_config(*arguments, **options):
        config = get_config(*arguments, **options)
        if "CITRIAGE_PROBE" in os.environ and not Reporter.running:
            register(config)
        return config

    config_module.get_config = get_probed_config


def register(config):
    config.pluginmanager.register(Options())
    if WANTED is not None:
        config.pluginmanager.register(Selector())
    if "PYTEST_XDIST_WORKER" not in os.environ:
        config.pluginmanager.register(Reporter(config))


def name_of(path, node_id):
    """Without the `@group` that xdist may add."""
    _, separator, rest = node_id.partition("::")
    if not separator and Path(path).is_dir():
        return f"{from_root(path)}/"
    return from_root(path) + separator + re.sub(r"@[^\]]*$", "", rest)


def name_of_node(node):
    """By its own path, since the id of a file outside pytest's root folder does not say where it is."""
    return name_of(getattr(node, "path", None) or node.fspath, node.nodeid)


def override(options, **values):
    """Sets those options that some installed plugin knows."""
    vars(options).update({name: value for name, value in values.items() if hasattr(options, name)})


class Options:
    @hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config):
        # pytest-cov starts here. On a part of the suite it costs time and its threshold means nothing.
        if WANTED is not None:
            override(early_config.known_args_namespace, cov_source=[], cov_fail_under=None)
        yield

    @hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config):
        # A test that never ran cannot be compared, so one failure must not hide the rest.
        override(config.option, maxfail=0, continue_on_collection_errors=True)
        if config.option.tbstyle in ("no", "line"):
            config.option.tbstyle = "short"
        if WANTED is not None:
            override(config.option, cov_source=[], cov_fail_under=None, lf=False, stepwise=False)
        if REQUEST["serial"]:
            override(config.option, numprocesses=0, dist="no", tx=[], randomly_reorganize=False)
            override(config.option, random_order_enabled=False, random_order_bucket="none")

    def pytest_collection(self, session):
        # The controller of xdist runs no test, and may yet have to replace a worker.
        if not session.config.pluginmanager.has_plugin("dsession"):
            hide_from_children()


class Selector:
    def __init__(self):
        files = {Path(name.partition("::")[0]) for name in WANTED}
        self.paths = {str(path) for file in files for path in (file, *file.parents)}

    def is_needed(self, path):
        name = from_root(path)
        return name in self.paths or rank(f"{name}/") is not None

    def pytest_configure(self, config):
        import pytest

        hook = "by_path" if int(pytest.__version__.split(".")[0]) >= 7 else "by_legacy_path"
        plugin = type("Ignore", (), {"pytest_ignore_collect": getattr(self, hook)})
        config.pluginmanager.register(plugin())

    def by_path(self, collection_path):
        return None if self.is_needed(collection_path) or collection_path.name == "__init__.py" else True

    def by_legacy_path(self, path):
        return self.by_path(Path(str(path)))

    def pytest_sessionstart(self, session):
        # A file that the command names is loaded even if it is ignored.
        arguments = session.config.args
        paths = [Path.cwd() / argument.partition("::")[0] for argument in arguments]
        arguments[:] = [a for a, path in zip(arguments, paths) if not path.is_file() or self.is_needed(path)]

    @hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        items[:] = choose(items, name_of_node)

    def pytest_sessionfinish(self, session):
        if session.exitstatus == NO_TESTS_COLLECTED:
            session.exitstatus = 0


class Reporter:
    running = False

    def __init__(self, config):
        self.config = config
        self.phases = {}
        self.names = {}
        self.reported = 0
        self.interrupted = False

    @hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self):
        self.events = Events("pytest")
        Reporter.running = True
        self.config.add_cleanup(self.leave)

    def leave(self):
        Reporter.running = False
        if any(getattr(self.config.option, option, False) for option in ONLY_LISTS):
            self.events.emit("void")

    def pytest_sessionstart(self):
        plugins = [name for name in ("xdist", "randomly") if self.config.pluginmanager.has_plugin(name)]
        self.events.emit("options", options=plugins)

    def name(self, node_id):
        """The controller of xdist sees ids only."""
        root = getattr(self.config, "rootpath", None) or self.config.rootdir
        return self.names.get(node_id) or name_of(Path(root, node_id.partition("::")[0]), node_id)

    def pytest_collectstart(self, collector):
        self.names[collector.nodeid] = name_of_node(collector)

    @hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item):
        self.names[item.nodeid] = name_of_node(item)
        yield

    def pytest_collectreport(self, report):
        if report.failed or report.skipped:
            name = self.name(report.nodeid)
            self.events.case(name, report.outcome, report.longreprtext if report.failed else "", group=True)
        else:
            self.note_loaded(report.nodeid)

    def note_loaded(self, node_id):
        """A module that is searched for doctests need not have any."""
        if node_id.endswith(".py") and not re.search(r"(^|/)test[^/]*$|_test\.py$", node_id):
            self.events.emit("loaded", name=self.name(node_id))

    def pytest_runtest_logstart(self, nodeid):
        self.events.start(self.name(nodeid))

    def pytest_runtest_logreport(self, report):
        if report.outcome == "rerun":
            return
        self.phases.setdefault(report.nodeid, []).append(report)
        # xdist reports a crashed worker's test in a phase of its own.
        if report.when not in ("setup", "call"):
            self.report(report.nodeid, self.phases.pop(report.nodeid))

    def report(self, node_id, phases):
        failures = [phase.longreprtext for phase in phases if phase.failed]
        own = [phase for phase in phases if not hasattr(phase, "context")]
        passed = any(phase.when == "call" and phase.passed for phase in own)
        outcome = "failed" if failures else "passed" if passed else "skipped"
        seconds = sum(getattr(phase, "duration", 0) for phase in own)
        self.events.case(self.name(node_id), outcome, "\n".join(failures), seconds=seconds)
        self.reported += 1

    def pytest_keyboard_interrupt(self):
        self.interrupted = True

    def pytest_internalerror(self):
        self.interrupted = True

    def pytest_sessionfinish(self, session):
        if not self.interrupted and self.reported >= session.testscollected:
            self.events.emit("end")
