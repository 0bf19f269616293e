"""Finds the programs on the operator's PATH, and the least that must be visible for them to run."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from citriage.home import home

SYSTEM = (
    *(Path(top, name) for top in ("/", "/usr", "/usr/local") for name in ("bin", "sbin", "lib", "share")),
    *(
        Path("/etc", name)
        for name in ("alternatives", "ssl/certs", "ssl/cert.pem", "pki/tls/certs", "pki/ca-trust")
    ),
)
SYSTEM_PATH = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")
# A folder with one of these holds one toolchain and nothing else: Python, Node, Go, Java, Rust, Maven.
TOOLCHAIN_MARKS = (
    "pyvenv.cfg",
    "lib/python3*/os.py",
    "include/node",
    "pkg/tool",
    "lib/modules",
    "lib/rustlib",
    "boot/plexus*",
)
TOOLCHAIN_PARTS = (
    *("bin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg", "ssl", "conf", "boot"),
    *("release", "jmods", "pkg", "src", "api", "misc", "go.env", "VERSION"),
)
# A version manager's shim chooses by files in the home folder, so it is asked here, once.
SHIM_QUESTIONS = {
    "python3": ("-I", "-c", "import sys; print(sys.executable)"),
    "node": ("-p", "process.execPath"),
    "go": ("env", "GOROOT"),
    "rustc": ("--print", "sysroot"),
}


def search_path(path: str) -> list[Path]:
    """The folders of a PATH, with each folder of shims replaced by those that it stands for."""
    folders = [Path(entry) for entry in path.split(os.pathsep) if entry.startswith("/")]
    real = [
        found for folder in folders for found in (_behind(folder, path) if _is_shims(folder) else [folder])
    ]
    return [
        folder
        for folder in dict.fromkeys([*real, *map(Path, SYSTEM_PATH)])
        if os.access(f"{folder}/", os.R_OK)
    ]


def which(program: str, folders: Iterable[Path]) -> Path | None:
    found = shutil.which(program, path=os.pathsep.join(map(str, folders)))
    return Path(found) if found else None


def ask(program: Path, *arguments: str) -> str:
    """What one of the operator's own programs prints, away from any repository. Empty if it fails."""
    # A copy: a program fails to start if another thread sets a variable while it inherits them.
    call, environment = [str(program), *arguments], os.environ.copy()
    try:
        done = subprocess.run(call, cwd="/", env=environment, capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.strip()


def needed_by(folders: Iterable[Path]) -> list[Path]:
    """What to show, read-only, so that the programs in these folders run."""
    return outermost(path for folder in folders for path in _needed_by(folder))


def outermost(paths: Iterable[Path]) -> list[Path]:
    """Without what is visible anyway, what lies in another of them, and what would show too much."""
    private = (Path.home(), home(), *map(Path, ("/tmp", "/run", "/etc", "/var", "/usr/local/etc")))
    too_much = {folder for secret in private for folder in (secret, *secret.parents)}
    shown, kept = set(SYSTEM), []
    for path in sorted(set(paths) - too_much):
        if shown.isdisjoint([path, *path.parents]):
            shown.add(path)
            kept.append(path)
    return kept


def _is_shims(folder: Path) -> bool:
    return folder.name == "shims" or folder.parts[-2:] == (".volta", "bin")


@cache
def _behind(shims: Path, path: str) -> list[Path]:
    asked = {name: question for name, question in SHIM_QUESTIONS.items() if (shims / name).exists()}
    answers = [Path(ask(shims / name, *question)) for name, question in asked.items()]
    return [found / "bin" if found.is_dir() else found.parent for found in answers if found.is_absolute()]


@cache
def _needed_by(folder: Path) -> frozenset[Path]:
    links = (
        [Path(entry) for entry in os.scandir(folder) if entry.is_symlink()]
        if os.access(folder, os.R_OK)
        else []
    )
    if folder.resolve() in (Path("/usr/bin"), Path("/usr/sbin")):  # thousands, nearly all into /usr
        links = [link for link in links if link.name in ("java", "mvn", "node", "go", "python3")]
    hops = [hop for link in links for hop in _hops(link)]
    homes = {folder, folder.resolve(), *(hop.parent for hop in hops if hop.parent.name == "bin")}
    return frozenset(
        [folder, *map(_package_of, hops), *(part for bin in homes for part in _installation(bin))]
    )


def _hops(link: Path) -> Iterator[Path]:
    if not os.access(link, os.X_OK) or link.is_dir():
        return
    while link.is_symlink():
        link = Path(os.path.normpath(link.parent / link.readlink()))
        yield link
    yield link.resolve()


def _package_of(file: Path) -> Path:
    """A script among Node's packages loads its neighbours."""
    return next((folder for folder in reversed(file.parents) if folder.name == "node_modules"), file)


def _installation(bin: Path) -> list[Path]:
    prefix = bin.parent
    if bin.name != "bin" or bin in SYSTEM:
        return []
    is_toolchain = prefix != Path.home() and any(any(prefix.glob(mark)) for mark in TOOLCHAIN_MARKS)
    if not is_toolchain or prefix.name == ".local":
        return [path for path in (prefix / "libexec", *prefix.glob("lib/python3*")) if path.exists()]
    return [prefix / part for part in TOOLCHAIN_PARTS if (prefix / part).exists()]
