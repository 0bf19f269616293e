"""A Python of the sandbox's own, so that a bare `pip install` works and touches nothing of the machine's."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from citriage.sandbox.programs import ask

VENV = ".local/python"
SEED = ".local/python-seed"
QUESTION = """
import json, os, site, sys, sysconfig
packages = [path for path in [site.getusersitepackages()] * (sys.prefix == sys.base_prefix) + site.getsitepackages()]
base = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
print(json.dumps([base, "%d.%d.%d" % sys.version_info[:3], sysconfig.get_path("stdlib"), packages]))
"""
# What a fresh installation comes with.
SEED_PACKAGES = ("pip", "pip-*-info")
SEED_PACKAGES_BEFORE_3_12 = ("setuptools", "setuptools-*-info", "pkg_resources", "_distutils_hack")
PIP = "import sys\nfrom pip._internal.cli.main import main\nsys.exit(main())\n"


@dataclass(frozen=True)
class Interpreter:
    program: Path
    base: Path
    version: str
    library: Path
    packages: tuple[Path, ...]

    @property
    def series(self) -> str:
        return self.version.rpartition(".")[0]


@cache
def interpreter(program: Path) -> Interpreter | None:
    answer = ask(program, "-I", "-c", QUESTION)
    if not answer:
        return None
    base, version, library, packages = json.loads(answer.splitlines()[-1])
    present = tuple(Path(folder) for folder in packages if Path(folder).is_dir())
    return Interpreter(program, Path(base), version, Path(library), present)


def make_environment(python: Interpreter, home: Path, inside: str, lender: Interpreter | None) -> None:
    """Written directly, since `python -m venv` takes seconds. `inside` is `home` as commands see it."""
    venv = home / VENV
    packages = venv / "lib" / python.library.name / "site-packages"
    packages.mkdir(parents=True)
    (venv / "lib64").symlink_to("lib")
    (venv / "bin").mkdir()
    settings = (
        f"home = {python.base.parent}\ninclude-system-site-packages = false\nversion = {python.version}\n"
    )
    (venv / "pyvenv.cfg").write_text(settings)
    for suffix in ("", "3", python.series):
        (venv / "bin" / f"python{suffix}").symlink_to(python.base)
        _write_script(venv / "bin" / f"pip{suffix}", inside, PIP)
    search = [*map(str, lender.packages if lender else ()), *_seed(python, home, inside)]
    (packages / "citriage.pth").write_text("".join(f"{folder}\n" for folder in search))


def lend_scripts(lender: Interpreter, home: Path, inside: str) -> None:
    """The lender's commands, run by our Python so that they also see what set-up installs."""
    for script in lender.program.parent.iterdir():
        ours = home / VENV / "bin" / script.name
        if script.is_file() and script.stat().st_size < 2000 and not ours.exists():
            first, _, body = script.read_text(errors="replace").partition("\n")
            if first.startswith("#!") and "python" in first:
                _write_script(ours, inside, body)


def _seed(python: Interpreter, home: Path, inside: str) -> list[str]:
    """Outside the environment, so that an upgrade installs over it and removes nothing."""
    is_old = int(python.series.split(".")[1]) < 12
    patterns = SEED_PACKAGES + (SEED_PACKAGES_BEFORE_3_12 if is_old else ())
    folders = [python.library / "site-packages", *python.packages]
    source = next((folder for folder in folders if (folder / "pip").is_dir()), None)
    if source is None:
        return [str(wheel) for wheel in python.library.glob("ensurepip/_bundled/*.whl")]
    (home / SEED).mkdir()
    for package in (found for pattern in patterns for found in source.glob(pattern)):
        (home / SEED / package.name).symlink_to(package)
    return [f"{inside}/{SEED}"]


def _write_script(file: Path, inside: str, body: str) -> None:
    python = f"{inside}/{VENV}/bin/python"
    # A first line cannot hold a space, as in macOS's "Application Support".
    start = f"#!/bin/sh\n'''exec' \"{python}\" \"$0\" \"$@\"\n' '''" if " " in python else f"#!{python}"
    file.write_text(f"{start}\n{body}")
    file.chmod(0o755)
