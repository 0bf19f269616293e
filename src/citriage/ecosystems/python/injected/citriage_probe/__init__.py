"""Runs inside the repository's own Python (3.8 or later), and waits for a runner or fixer to be imported."""

import os
import sys

PROBE = os.environ["CITRIAGE_PROBE"]
ADAPTERS = {
    "_pytest.config": "for_pytest",
    "unittest.runner": "for_unittest",
    "tox": "for_tox",
    "coverage.inorout": "for_coverage",
}
FIXERS = os.environ.get("CITRIAGE_PYTHON_FIXERS", "").split()
# Slow, and of no use to a run of a few tests, such as one through tox or `make check`.
ANALYSERS = ("mypy", "pyright", "basedpyright", "pylint", "flake8", "bandit", "check_manifest")


class Watcher:
    """An import finder that finds nothing itself."""

    def find_spec(self, name, path=None, target=None):
        if name.replace("_", "-") in FIXERS and is_main(name):
            record(name)
        if name in ANALYSERS and is_beside_the_point(name):
            os._exit(0)
        if name not in ADAPTERS:
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.origin and spec.origin.endswith(".py"):
            adapt_once_loaded(spec.loader, name)
        return spec


def adapt_once_loaded(loader, name):
    load = loader.exec_module

    def load_and_adapt(module):
        load(module)
        if module.__name__ == name and "CITRIAGE_PROBE" in os.environ:
            __import__(f"{__name__}.{ADAPTERS[name]}", fromlist=["adapt"]).adapt(module)

    loader.exec_module = load_and_adapt


def is_main(module):
    return sys.argv[0] == "-m" or sys.argv[0].rpartition("/")[2] == module.replace("_", "-")


def is_beside_the_point(analyser):
    """Not where a test, or the package that `-m` names, imports it."""
    is_named = sys.argv[0] != "-m" or analyser in getattr(sys, "orig_argv", ())
    return {"CITRIAGE_PARTIAL", "CITRIAGE_PROBE"} <= set(os.environ) and is_main(analyser) and is_named


def record(module):
    launcher = [sys.executable, "-m", module] if sys.argv[0] == "-m" else [sys.executable, sys.argv[0]]
    program = module.replace("_", "-")
    os.execvp("bash", ["bash", f"{PROBE}/record.sh", program, str(len(launcher)), *launcher, *sys.argv[1:]])


sys.meta_path.insert(0, Watcher())
