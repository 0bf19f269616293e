"""Shell that finds a project's own Python and package managers, and regenerates their locks."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from citriage.ecosystems.releases import Pin
from citriage.recipe.model import Recipe

_PREAMBLE = """
python=
for folder in {folders} .venv venv {root}/.venv $(dirname */pyvenv.cfg .[!.]*/pyvenv.cfg); do
  if [ -z "$python" ] && [ -x "$folder/bin/python" ]; then python=$folder/bin/python; fi
done
python=${{python:-$(command -v python || command -v python3)}}
# An environment that uv made has no pip, so the one on the PATH acts on it.
pip() {{
  if [ -x "${{python%/*}}/pip" ]; then "$python" -m pip "$@"; else command pip --python "$python" "$@"; fi
}}
"""
_PROGRAM = re.compile(r"([\w./-]+)/bin/([\w-]+)")
_MANAGERS = ("uv", "poetry")
_HEADER = re.compile(r"^#\s+((?:uv pip compile|pip-compile)\b.*)", re.M)

WITHOUT_THE_OPERATORS_INDEX = """
unset UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL UV_FIND_LINKS UV_NO_INDEX
export XDG_CONFIG_HOME=$TMPDIR/none
"""
# Before version 2, a plain `lock` also upgraded everything.
POETRY_LOCK = "poetry lock $(poetry lock --help | grep -o -m1 -e --no-update || true)"


def preamble(recipe: Recipe, root: str, *, uses_poetry: bool) -> str:
    """Sets `$python` to the interpreter of the checks, and makes `pip`, `uv` and `poetry` the project's own."""
    lines, folders = [], ["$(dirname .[tn]ox/*/pyvenv.cfg)"]
    folders += ['"$(poetry env info --path 2>/dev/null || true)"'] * uses_poetry
    for step in (*recipe.checks, *recipe.setup):
        for folder, program in _PROGRAM.findall(step.command):
            place = shlex.quote(posixpath.join(root, step.directory, folder))
            if program in _MANAGERS:
                lines.append(
                    f'[ ! -x {place}/bin/{program} ] || {program}() {{ {place}/bin/{program} "$@"; }}'
                )
            elif step in recipe.checks:
                folders.append(place)
    return "\n".join([*lines, _PREAMBLE.format(folders=" ".join(folders), root=shlex.quote(root))])


def uv_lock(pins: Sequence[Pin]) -> str:
    return f"unset UV_LOCKED UV_FROZEN; {shlex.join(['uv', 'lock', *_moving(pins)])}"


def _moving(pins: Sequence[Pin]) -> list[str]:
    return [f"--upgrade-package={pin.name}=={pin.version}" for pin in pins]


@dataclass(frozen=True)
class Compiled:
    """A requirements file that pip-tools or uv wrote, and that is therefore a lock."""

    command: str
    """As its header gives it."""
    names_an_index: bool

    @classmethod
    def of(cls, text: str) -> "Compiled | None":
        header = _HEADER.search(text[:1000])
        return (
            cls(header[1].strip(), bool(re.search(r"^--[\w-]*(index|find-links)", text, re.M)))
            if header
            else None
        )

    @property
    def sources(self) -> list[str]:
        named = re.findall(r"(?<!\S)[\w./-]+\.(?:in|toml|cfg|py)(?!\S)", self.command)
        return named or ["requirements.in"]

    def again(self, output: str, pins: Sequence[Pin]) -> str:
        """CI seldom installs the compiler, so it may have to be fetched."""
        words = [word for word in self.command.split() if word not in ("-U", "--upgrade")]
        if not re.search(r" (-o|--output-file)\b", self.command):
            words.append(f"--output-file={output}")
        if words[0] == "pip-compile" and not self.names_an_index:
            words += ["--no-emit-index-url", "--no-emit-find-links", "--no-emit-trusted-host"]
        header, package = shlex.quote(self.command), "uv" if words[0] == "uv" else "pip-tools"
        return f"""
            command -v {words[0]} || {{ "$python" -m venv "$TMPDIR/compiler"; PATH=$TMPDIR/compiler/bin:$PATH
                python -m pip install {package}; }}
            export CUSTOM_COMPILE_COMMAND={header} UV_CUSTOM_COMPILE_COMMAND={header}
            {shlex.join([*words, *_moving(pins)])}
        """
