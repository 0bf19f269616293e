"""A Python of the sandbox's own, so that a bare `pip install` works and touches nothing of the machine's."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from citriage.sandbox.programs import ask

PREFIX = ".local/python"
SEED = ".local/python-seed"
BINS = (f"{PREFIX}/local/bin", f"{PREFIX}/bin")  # Debian's Python installs into the first
QUESTION = """
import json, os, site, sys, sysconfig
base = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
user = [site.getusersitepackages()] if sys.prefix == sys.base_prefix else []
print(json.dumps({
    "base": base,
    "version": "%d.%d.%d" % sys.version_info[:3],
    "library": os.path.dirname(os.__file__),
    "packages": user + site.getsitepackages(),
    "layout": site.getsitepackages(["."])[0],
    "is_movable": sys.platform == "linux" and sys.implementation.name == "cpython",
}))
"""
NOT_STANDARD = ("site-packages", "dist-packages", "EXTERNALLY-MANAGED")
# What a fresh installation comes with.
SEED_PACKAGES = ("pip",)
SEED_PACKAGES_BEFORE_3_12 = ("setuptools", "pkg_resources", "_distutils_hack")
METADATA = {"METADATA": "METADATA", "PKG-INFO": "METADATA", "entry_points.txt": "entry_points.txt"}
PIP = "import sys\nfrom pip._internal.cli.main import main\nsys.exit(main())\n"


@dataclass(frozen=True)
class Interpreter:
    program: Path
    base: Path
    """The real program behind an environment's link."""
    version: str
    library: Path
    packages: tuple[Path, ...]
    layout: str
    """Where it installs packages, relative to its prefix."""
    is_movable: bool
    """A copy of the program looks for its library beside itself."""

    @property
    def series(self) -> str:
        return self.version.rpartition(".")[0]


@cache
def interpreter(program: Path) -> Interpreter | None:
    answer = ask(program, "-I", "-c", QUESTION)
    if not answer:
        return None
    facts = json.loads(answer.splitlines()[-1])
    packages = tuple(Path(folder) for folder in facts["packages"] if Path(folder).is_dir())
    paths = {"base": Path(facts["base"]), "library": Path(facts["library"]), "packages": packages}
    return Interpreter(program, **facts | paths)


def install(python: Interpreter, home: Path, inside: str, borrowed: Sequence[str]) -> None:
    """`inside` is `home` as commands see it. The `borrowed` folders come after those that set-up installs."""
    prefix = home / PREFIX
    (prefix / "bin").mkdir(parents=True)
    # Only from a virtual environment does pip leave borrowed packages alone when it installs other versions.
    make = _make_installation if python.is_movable and not borrowed else _make_venv
    packages = make(python, prefix)
    packages.mkdir(parents=True)
    search = [*borrowed, *_seed(python, home, inside)]
    (packages / "citriage.pth").write_text("".join(f"{folder}\n" for folder in search))
    for suffix in ("", "3"):
        (prefix / "bin" / f"python{suffix}").symlink_to(f"python{python.series}")
    for suffix in ("", "3", python.series):
        _write_script(prefix / "bin" / f"pip{suffix}", inside, PIP)


def lent_folders(lender: Interpreter, checkout: str, work: str) -> list[str]:
    """Where the lender has the user's checkout installed as editable, the work tree takes its place."""
    lists = (file for folder in lender.packages for file in folder.glob("*.pth") if file.is_file())
    lines = (line for file in lists for line in file.read_text(errors="replace").splitlines())
    editable = [work + line.removeprefix(checkout) for line in lines if Path(line).is_relative_to(checkout)]
    return [*editable, *map(str, lender.packages)]


def lend_scripts(lender: Interpreter, home: Path, inside: str) -> None:
    """The lender's commands, run by our Python so that they see the same packages."""
    for script in lender.program.parent.iterdir():
        ours = home / PREFIX / "bin" / script.name
        if script.is_file() and script.stat().st_size < 2000 and not ours.exists():
            first, _, body = script.read_text(errors="replace").partition("\n")
            if first.startswith("#!") and "python" in first:
                _write_script(ours, inside, body)


def _make_installation(python: Interpreter, prefix: Path) -> Path:
    """Not a virtual environment, which `uv pip install --system` and `pip install --user` would refuse."""
    source = python.library.parent.parent
    shutil.copy(python.base, prefix / "bin" / f"python{python.series}")
    (prefix / python.library.relative_to(source)).mkdir(parents=True)
    # The program may look for any library that it was built with at `../lib`.
    libraries = [] if source == Path("/usr") else [*source.glob("lib/*.so*"), *source.glob("lib/t[ck]*")]
    for part in (*python.library.iterdir(), *libraries, source / "include"):
        if part.name not in NOT_STANDARD:
            (prefix / part.relative_to(source)).symlink_to(part)
    return prefix / python.layout


def _make_venv(python: Interpreter, prefix: Path) -> Path:
    (prefix / "bin" / f"python{python.series}").symlink_to(python.base)
    settings = {
        "home": python.base.parent,
        "include-system-site-packages": "false",
        "version": python.version,
    }
    (prefix / "pyvenv.cfg").write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
    return prefix / "lib" / python.library.name / "site-packages"


def _seed(python: Interpreter, home: Path, inside: str) -> list[str]:
    """Linked from a folder of their own, which comes last, so that an upgrade takes their place."""
    is_old = int(python.series.split(".")[1]) < 12
    source = next((folder for folder in python.packages if (folder / "pip").is_dir()), None)
    if source is None:
        return [str(wheel) for wheel in python.library.glob("ensurepip/_bundled/*.whl")]
    (home / SEED).mkdir()
    for name in SEED_PACKAGES + (SEED_PACKAGES_BEFORE_3_12 if is_old else ()):
        (home / SEED / name).symlink_to(source / name)
        for info in source.glob(f"{name}-*-info"):
            _register(info, home / SEED / info.with_suffix(".dist-info").name)
    return [f"{inside}/{SEED}"]


def _register(source: Path, info: Path) -> None:
    """With a list of files that names no code: uninstalling must not reach through the links."""
    info.mkdir(exist_ok=True)
    for name, copy in METADATA.items():
        if (source / name).is_file():
            shutil.copyfile(source / name, info / copy)
    names = {"RECORD", *(file.name for file in info.iterdir())}
    (info / "RECORD").write_text("".join(f"{info.name}/{name},,\n" for name in sorted(names)))


def _write_script(file: Path, inside: str, body: str) -> None:
    python = f"{inside}/{PREFIX}/bin/python"
    # A first line cannot hold a space, as in macOS's "Application Support".
    start = f"#!/bin/sh\n'''exec' \"{python}\" \"$0\" \"$@\"\n' '''" if " " in python else f"#!{python}"
    file.write_text(f"{start}\n{body}")
    file.chmod(0o755)
