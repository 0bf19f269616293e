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


class Watcher:
    """An import finder that finds nothing itself."""

    def find_spec(self, name, path=None, target=None):
        if name.replace("_", "-") in FIXERS:
            record_if_main(name)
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


def record_if_main(module):
    program = module.replace("_", "-")
    if sys.argv[0] == "-m" or sys.argv[0].rpartition("/")[2] == program:
        launcher = [sys.executable, "-m", module] if sys.argv[0] == "-m" else [sys.executable, sys.argv[0]]
        os.execvp(
            "bash", ["bash", f"{PROBE}/record.sh", program, str(len(launcher)), *launcher, *sys.argv[1:]]
        )


sys.meta_path.insert(0, Watcher())
