"""The toolchains, the home folder and the variables that a recipe's commands start with."""

import os
import re
import sys
from pathlib import Path

from citriage.errors import InputError
from citriage.recipe.model import Recipe
from citriage.sandbox import programs, python

LENT_PYTHON = "CITRIAGE_LEND_PYTHON"
"""Names an interpreter whose packages and commands every sandbox may use, read-only."""
INSTALLS_PYTHON_PACKAGES = re.compile(r"\b(pip[\d.]*|uv|poetry|pdm|pipenv|hatch|flit|setup\.py)\b")
PRIVATE_PATH = (f"{python.VENV}/bin", ".local/bin", ".cargo/bin", "go/bin", ".bun/bin", ".yarn/bin")
FIXED = {
    "CI": "true",
    "USER": "runner",
    "LOGNAME": "runner",
    "SHELL": "/bin/bash",
    "LANG": "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "npm_config_update_notifier": "false",
    "npm_config_fund": "false",
    "DO_NOT_TRACK": "1",
    # A result that is replayed from a cache says nothing about this run.
    "GOFLAGS": "-count=1",
    "TURBO_FORCE": "true",
    "NX_SKIP_NX_CACHE": "true",
    "NX_DAEMON": "false",
    "GRADLE_OPTS": "-Dorg.gradle.caching=false -Dorg.gradle.daemon=false",
}


class Toolbox:
    def __init__(self, recipe: Recipe) -> None:
        self.lent = _lent_python()
        lent_path = [self.lent.program.parent] if self.lent else []
        self.path = [*lent_path, *programs.search_path(os.environ.get("PATH", ""))]
        found = programs.which("python3", self.path) or Path(sys.executable)
        self.python = python.interpreter(found)
        # Where set-up installs packages, the machine's own would hide one that it forgot.
        installs = any(INSTALLS_PYTHON_PACKAGES.search(step.command) for step in recipe.setup)
        self.lender = self.lent or (None if installs else self.python)
        self.rustup = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
        needed = programs.needed_by([*self.path, Path(sys.executable).parent])
        self.visible = programs.outermost([*needed, self.rustup / "toolchains"])

    def furnish(self, home: Path, inside: str) -> None:
        if self.python:
            python.make_environment(self.python, home, inside, self.lender)
        if self.lent:
            python.lend_scripts(self.lent, home, inside)
        if (self.rustup / "settings.toml").exists():
            (home / ".rustup/toolchains").mkdir(parents=True)
            (home / ".rustup/settings.toml").write_bytes((self.rustup / "settings.toml").read_bytes())
            for toolchain in self.rustup.glob("toolchains/*"):
                (home / ".rustup/toolchains" / toolchain.name).symlink_to(toolchain)

    def variables(self, home: str) -> dict[str, str]:
        path = [*(f"{home}/{folder}" for folder in PRIVATE_PATH), *map(str, self.path)]
        return FIXED | {"HOME": home, "PATH": os.pathsep.join(path), "npm_config_prefix": f"{home}/.local"}


def _lent_python() -> python.Interpreter | None:
    program = os.environ.get(LENT_PYTHON)
    lent = python.interpreter(Path(program)) if program else None
    if program and not lent:
        raise InputError(f"{LENT_PYTHON} names {program}, which is not a Python that runs")
    return lent
