"""Finds the version of a toolchain that a job asks for, or says how set-up can install it."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from citriage.sandbox.programs import ask, search_path, which
from citriage.sandbox.python import PREFIX

NUMBERS = re.compile(r"\d+(?:\.\d+){0,2}")


@dataclass(frozen=True)
class Toolchain:
    program: str
    version_option: str
    places: tuple[str, ...]
    """Where version managers keep their installations."""
    installer: Callable[[str], str] | None = None


def _managed(asdf: str, mise: str, hosted: str) -> tuple[str, ...]:
    cache = f"/opt/hostedtoolcache/{hosted}/*/*"
    return f"~/.asdf/installs/{asdf}/*", f"~/.local/share/mise/installs/{mise}/*", cache


def _install_python(version: str) -> str:
    prefix = f'"$HOME/{PREFIX}"'
    return f"uv python install {version} && rm -rf {prefix} && uv venv --seed --python {version} {prefix}"


def _install_node(version: str) -> str:
    """Add-ons must then be built against its headers, not against those of the machine's Node."""
    headers = "$(dirname $HOME/.local/lib/node_modules/node/node_modules/*/include)"
    return f'npm install --global node@{version} && echo "npm_config_nodedir={headers}" >>"$GITHUB_ENV"'


def _install_go(version: str) -> str:
    setting = f"GOTOOLCHAIN=go{version if version.count('.') == 2 else f'{version}.0'}+auto"
    return f'(cd / && {setting} go version) && echo {setting} >>"$GITHUB_ENV"'


def _install_rust(version: str) -> str:
    return f"rustup default {version}"  # installs it where it is missing


TOOLCHAINS = {
    "python": Toolchain(
        "python3",
        "--version",
        (
            "$PYENV_ROOT/versions/3*",
            "~/.pyenv/versions/3*",
            "~/.local/share/uv/python/cpython-*",
            *_managed("python", "python", "Python"),
        ),
        _install_python,
    ),
    "node": Toolchain(
        "node",
        "--version",
        (
            *("$NVM_DIR/versions/node/*", "~/.nvm/versions/node/*", "~/.volta/tools/image/node/*"),
            *(
                "~/.local/share/fnm/node-versions/*/installation",
                "~/.nodenv/versions/*",
                *_managed("nodejs", "node", "node"),
            ),
        ),
        _install_node,
    ),
    "go": Toolchain(
        "go",
        "version",
        ("~/sdk/go*", "/usr/lib/go-*", "/usr/local/go", *_managed("golang", "go", "go")),
        _install_go,
    ),
    "java": Toolchain(
        "javac",
        "-version",
        ("/usr/lib/jvm/*", "~/.sdkman/candidates/java/*", *_managed("java", "java", "Java_*")),
    ),
    "rust": Toolchain("rustc", "--version", (), _install_rust),
}


def installations(toolchain: Toolchain) -> list[Path]:
    """The `bin` folder of each."""
    places = (
        Path(os.path.expandvars(place), "bin", toolchain.program).expanduser() for place in toolchain.places
    )
    found = (program for place in places for program in Path("/").glob(str(place).lstrip("/")))
    return sorted({program.parent.resolve() for program in found})


@cache
def version_in(folder: Path, toolchain: Toolchain) -> Version | None:
    numbers = NUMBERS.search(ask(folder / toolchain.program, toolchain.version_option))
    return Version(numbers[0]) if numbers else None


def accepted(wanted: str) -> SpecifierSet | None:
    """None for a name such as `stable` or `lts/*`. A patch level is not insisted on."""
    wanted = wanted.strip()
    if plain := re.fullmatch(r"[v~=]*(\d+(?:\.\d+)?)(?:\.[\dx*]+)*", wanted):
        return SpecifierSet(f"=={plain[1]}.*")
    if caret := re.fullmatch(r"\^((\d+)[\d.]*\d|(\d+))", wanted):
        return SpecifierSet(f">={caret[1]},=={caret[2] or caret[3]}.*")
    try:
        return SpecifierSet(re.sub(r"(?<=\d) +(?=[<>])", ",", wanted)) or None
    except InvalidSpecifier:
        return None


def is_installed(toolchain: Toolchain, specifier: SpecifierSet, path: Sequence[Path]) -> bool:
    """As the first of its name on this PATH."""
    version = default_version(toolchain, path)
    return version is not None and version in specifier


def default_version(toolchain: Toolchain, path: Sequence[Path]) -> Version | None:
    program = which(toolchain.program, path)
    return version_in(program.parent, toolchain) if program else None


def can_serve(name: str, wanted: str) -> bool:
    """Whether this machine has that version already. Any will do for a name such as `stable`."""
    toolchain, specifier = TOOLCHAINS.get(name), accepted(wanted)
    if toolchain is None or re.match(r"pypy|graal|nightly|beta", wanted):
        return False
    path = search_path(os.environ.get("PATH", ""))
    if specifier is None:
        return which(toolchain.program, path) is not None
    return is_installed(toolchain, specifier, path) or newest_fitting(toolchain, specifier) is not None


def newest_fitting(toolchain: Toolchain, specifier: SpecifierSet) -> Path | None:
    versions = {folder: version_in(folder, toolchain) for folder in installations(toolchain)}
    fitting = [(version, folder) for folder, version in versions.items() if version and version in specifier]
    return max(fitting)[1] if fitting else None
