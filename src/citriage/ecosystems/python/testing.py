"""pytest and unittest."""

from collections.abc import Sequence
from pathlib import Path

from citriage.checks.model import RunnerCall
from citriage.ecosystems.testing import Runners, Selection, from_directory


def _python(call: RunnerCall, selection: Selection) -> list[str]:
    seed = [] if selection.hash_seed is None else [f"PYTHONHASHSEED={selection.hash_seed}"]
    return [*seed, call.program or "python"]


def _pytest(call: RunnerCall, tests: Sequence[str], selection: Selection) -> list[str]:
    serial = [word for plugin in call.options for word in _SERIAL.get(plugin, ())] if selection.serial else []
    return [
        *_python(call, selection),
        "-m",
        "pytest",
        *serial,
        *(from_directory(call, test) for test in tests),
    ]


def _unittest(call: RunnerCall, tests: Sequence[str], selection: Selection) -> list[str]:
    names = [from_directory(call, test).replace(".py::", "::").removesuffix(".py") for test in tests]
    dotted = [name.replace("/", ".").replace("::", ".") for name in names]
    return [*_python(call, selection), *(call.options or ("-m", "unittest")), *dotted]


_SERIAL = {"xdist": ("-n", "0"), "randomly": ("-p", "no:randomly")}

RUNNERS = Runners(Path(__file__).parent / "injected", reruns={"pytest": _pytest, "unittest": _unittest})
