"""The toolchains, the home folder and the variables that a recipe's commands start with."""

import os
import re
import shutil
import sys
import threading
from contextlib import suppress
from pathlib import Path
from shlex import quote

from citriage.errors import CitriageError, InputError
from citriage.recipe.model import Recipe
from citriage.sandbox import programs, python, services, versions

LENT_PYTHON = "CITRIAGE_LEND_PYTHON"
"""Names an interpreter whose packages and commands every sandbox may use, read-only."""
NOTE = "citriage note: "
INSTALLS_PYTHON_PACKAGES = re.compile(r"\b(pip[\d.]*|uv|poetry|pdm|pipenv|hatch|flit|setup\.py)\b")
USES_MAVEN = re.compile(r"\bmvnw?\b")
PRIVATE_PATH = (
    *python.BINS,
    ".local/bin",
    ".local/share/pnpm",
    ".cargo/bin",
    "go/bin",
    ".bun/bin",
    ".yarn/bin",
)
FIXED = {
    "CI": "true",
    "RUNNER_OS": "Linux" if sys.platform == "linux" else "macOS",
    "USER": "runner",
    "LOGNAME": "runner",
    "SHELL": "/bin/bash",
    "LANG": "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "npm_config_update_notifier": "false",
    "npm_config_fund": "false",
    "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
    "DO_NOT_TRACK": "1",
}
# A result that is replayed from a cache says nothing about this run.
NO_REPLAY = {"TURBO_FORCE": "true", "NX_SKIP_NX_CACHE": "true", "NX_DAEMON": "false"}
NO_REPLAY_OPTIONS = {
    "GOFLAGS": "-count=1",
    "GRADLE_OPTS": "-Dorg.gradle.caching=false -Dorg.gradle.daemon=false",
}


class Toolbox:
    def __init__(self, recipe: Recipe) -> None:
        self.lent = _lent_python()
        self.path = programs.search_path(os.environ.get("PATH", ""))
        self.path[:0] = [self.lent.program.parent] if self.lent else []
        self.preparation = "".join(self._select(name, wanted) for name, wanted in recipe.toolchains.items())
        """A script to run before set-up."""
        found = python.interpreter(programs.which("python3", self.path) or Path(sys.executable))
        self.python = python.interpreter(found.base) if found else None
        # Where set-up installs packages, the machine's own would hide one that it forgot.
        installs = any(INSTALLS_PYTHON_PACKAGES.search(step.command) for step in recipe.setup)
        self.lender = self.lent or (None if installs else found)
        self.servers = [(service, services.program_folder(service, self.path)) for service in recipe.services]
        self.preparation += "".join(services.preparing(*server) for server in self.servers)
        self.rustup = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
        uses_maven = any(USES_MAVEN.search(step.command) for step in (*recipe.setup, *recipe.checks))
        self.maven = [Path.home() / ".m2/repository"] if uses_maven else []
        self.other_pythons = versions.installations(versions.TOOLCHAINS["python"])

    def visible(self) -> list[Path]:
        folders = [*self.path, Path(sys.executable).parent, *(folder for _, folder in self.servers)]
        whole = [folder.parent for folder in self.other_pythons]
        lent = self.lender.packages if self.lender else ()
        return [*programs.needed_by(folders), *whole, *lent, self.rustup / "toolchains", *self.maven]

    def starting_services(self) -> str:
        return "".join(services.starting(*server) for server in self.servers)

    def variables(self, home: str) -> dict[str, str]:
        path = [*(f"{home}/{folder}" for folder in PRIVATE_PATH), *map(str, self.path)]
        compiler = programs.which("javac", self.path)
        return {
            **FIXED,
            **(
                {"JAVA_HOME": str(compiler.resolve().parent.parent)}
                if compiler and sys.platform == "linux"
                else {}
            ),
            "HOME": home,
            "PATH": os.pathsep.join(path),
            "npm_config_prefix": f"{home}/.local",
            "PNPM_HOME": f"{home}/.local/share/pnpm",
            "MAVEN_OPTS": f"-Duser.home={home}",  # Java does not read HOME
        }

    def furnish(self, home: Path, inside: str, *, checkout: str, work: str) -> None:
        """`inside` is `home` as commands see it, and `work` is their copy of the user's `checkout`."""
        (home / ".local/bin").mkdir(parents=True)
        borrowed = python.lent_folders(self.lender, checkout, work) if self.lender else []
        if self.python:
            python.install(self.python, home, inside, borrowed)
        if self.lender and (self.lent or self.lender.program.parent != self.lender.base.parent):
            python.lend_scripts(self.lender, home, inside)
        self._link_programs(home / ".local/bin")
        self._link_rust(home / ".rustup")
        for seed in self.maven:
            _link_artifacts(seed, home / ".m2/repository")

    def _select(self, name: str, wanted: str) -> str:
        """Puts the wanted version first on PATH, or returns a script that tries to install it."""
        toolchain, specifier = versions.TOOLCHAINS.get(name), versions.accepted(wanted)
        is_channel = name == "rust" and wanted.startswith(("nightly", "beta"))
        if toolchain is None or not (specifier or is_channel):
            return ""
        if specifier and versions.is_installed(toolchain, specifier, self.path):
            return ""
        if specifier and (folder := versions.newest_fitting(toolchain, specifier)):
            self.path.insert(0, folder)
            return ""
        numbers = versions.NUMBERS.search(wanted)
        version = numbers[0] if numbers and not is_channel else quote(wanted)
        installing = toolchain.installer(version) if toolchain.installer else "false"
        present = versions.default_version(toolchain, self.path) or "none"
        note = f"{NOTE}the job asks for {name} {wanted}, which could not be installed; this machine has {present}"
        return f"{{ {installing}; }} || echo {quote(note)}; "

    def _link_programs(self, folder: Path) -> None:
        """Other Pythons, for tox and uv; and corepack, which writes its shims beside itself."""
        pythons = [program for bin in self.other_pythons for program in bin.glob("python3.*[0-9]")]
        corepack = programs.which("corepack", self.path)
        for name, program in {found.name: found for found in (*pythons, corepack) if found}.items():
            (folder / name).symlink_to(program)

    def _link_rust(self, private: Path) -> None:
        if (self.rustup / "settings.toml").exists():
            (private / "toolchains").mkdir(parents=True)
            shutil.copy(self.rustup / "settings.toml", private)
            for toolchain in self.rustup.glob("toolchains/*"):
                (private / "toolchains" / toolchain.name).symlink_to(toolchain)


def survey_in_background(recipe: Recipe | None = None) -> None:
    """Asks the toolchains about themselves while the caller does something else. Their answers are cached."""

    def survey() -> None:
        with suppress(CitriageError, OSError):  # a lab raises it again
            Toolbox(recipe or Recipe(origin="", setup=(), checks=())).visible()

    threading.Thread(target=survey, daemon=True).start()


def without_result_caches(variables: dict[str, str]) -> dict[str, str]:
    """Whatever the job itself sets. Its own options come later, so that `-count=3` still holds."""
    options = {name: f"{ours} {variables.get(name, '')}".strip() for name, ours in NO_REPLAY_OPTIONS.items()}
    return variables | NO_REPLAY | options


def _link_artifacts(seed: Path, private: Path) -> None:
    """Released artifacts only, which never change. Maven's own notes would tie them to one repository."""
    for folder, _, names in os.walk(seed):
        artifacts = [name for name in names if name.endswith((".jar", ".pom"))]
        if artifacts and not folder.endswith("SNAPSHOT"):
            copy = private / Path(folder).relative_to(seed)
            copy.mkdir(parents=True, exist_ok=True)
            for name in artifacts:
                (copy / name).symlink_to(Path(folder, name))


def _lent_python() -> python.Interpreter | None:
    program = os.environ.get(LENT_PYTHON)
    lent = python.interpreter(Path(program)) if program else None
    if program and not lent:
        raise InputError(f"{LENT_PYTHON} names {program}, which is not a Python that runs")
    return lent
