"""Where a project gets its packages from, said in pip's options whichever tool it uses."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from citriage.ecosystems.tables import sections

_OPTIONS = {
    "--index-url": r"--index-url|--default-index|(?:pip3? install\b[^\n;&|]*?)-i|(?:PIP|UV)_INDEX_URL|UV_DEFAULT_INDEX",
    "--extra-index-url": r"--extra-index-url|--index|(?:PIP|UV)_EXTRA_INDEX_URL|UV_INDEX",
    "--find-links": r"--find-links|(?:pip3? install\b[^\n;&|]*?|^)-f|(?:PIP|UV)_FIND_LINKS",
    "--trusted-host": r"--trusted-host",
}
_NO_INDEX = re.compile(r"--no-index\b|PIP_NO_INDEX=")


def index_options(texts: Sequence[str], pyproject: Mapping[str, Any]) -> list[str]:
    """`texts` are commands, variables and requirements files."""
    options = [*_from_pyproject(pyproject)]
    for text in (re.sub(r"(^|\s)#.*", "", text.replace("\\\n", " ")) for text in texts):
        for option, spellings in _OPTIONS.items():
            values = re.findall(rf"(?<![\w-])(?:{spellings})[ =]+['\"]?([^\s'\";]+)", text, re.M)
            options += [f"{option}={re.sub(r'^[$]{?PWD}?', '.', value)}" for value in values]
        options += ["--no-index"] * bool(_NO_INDEX.search(text))
    defaults = [option for option in options if option.startswith("--index-url=")]
    return [*defaults[-1:], *(option for option in dict.fromkeys(options) if option not in defaults)]


def _from_pyproject(pyproject: Mapping[str, Any]) -> Iterator[str]:
    for (*_, key), value in sections(pyproject, ["tool.uv.*"]):
        if key in ("index-url", "extra-index-url", "find-links"):
            yield from (f"--{key}={each}" for each in (value if isinstance(value, list) else [value]))
        elif key == "no-index" and value:
            yield "--no-index"
    for (_, tool, _), indexes in sections(pyproject, ["tool.uv.index", "tool.poetry.source"]):
        listed = indexes if isinstance(indexes, list) else []
        yield from (_option(tool, index) for index in listed if isinstance(index, dict) and "url" in index)


def _option(tool: str, index: Mapping[str, Any]) -> str:
    if index.get("format") == "flat":
        return f"--find-links={index['url']}"
    replaces_default = index.get("default") or (
        tool == "poetry" and index.get("priority", "primary") == "primary"
    )
    return f"--{'' if replaces_default else 'extra-'}index-url={index['url']}"
