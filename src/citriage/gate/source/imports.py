"""The names that each language's imports bring in."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from citriage.gate.source.tree import Language, Node


class Import(NamedTuple):
    name: str
    """As the file knows it; `*` for everything."""
    target: str
    """With dots between its parts, in every language."""
    module: str = ""
    """What is loaded, where that is more than the target."""


def imports_of(statement: Node, language: Language) -> list[Import]:
    return [*_READERS[language](statement)]


def module_name(specifier: str) -> str:
    return specifier.removeprefix("node:")


def _python(statement: Node) -> Iterator[Import]:
    origin = statement.part("module_name")
    for part in statement.parts:
        name, _, alias = part.words.partition(" as ")
        if part is origin:
            continue
        if origin:
            yield Import(alias or name, f"{origin.words}.{name}".removesuffix(".*"))
        else:
            top = name.partition(".")[0]
            yield Import(alias or top, name if alias else top, name)


def _javascript(statement: Node) -> Iterator[Import]:
    module = module_name(str(next((node.value for node in statement.walk("literal")), "")))
    yield Import("", module)
    for name in statement.walk("name"):
        if name.parent is None or name.parent.kind != "import_specifier":
            yield Import(str(name.value), module)
        elif name is name.parent.parts[-1]:
            yield Import(str(name.value), f"{module}.{name.parent.parts[0].value}".removesuffix(".default"))


def _go(statement: Node) -> Iterator[Import]:
    for spec in statement.walk("import_spec"):
        path, alias = str(spec.parts[-1].value), spec.part("name")
        name = alias.text if alias else path.rpartition("/")[2]
        yield Import("*" if name == "." else name, path)


def _rust(node: Node, prefix: str = "") -> Iterator[Import]:
    if node.kind in ("import", "use_list"):
        for part in node.parts:
            yield from _rust(part, prefix) if part.kind != "visibility_modifier" else ()
    elif node.kind == "scoped_use_list":
        yield from _rust(node.parts[-1], prefix + "".join(f"{part.words}::" for part in node.parts[:-1]))
    else:
        path, _, alias = f"{prefix}{node.words}".partition(" as ")
        target = path.replace("::", ".").strip(".").removesuffix(".self")
        yield Import(alias or target.rpartition(".")[2], target.removesuffix(".*"))


def _java(statement: Node) -> Iterator[Import]:
    target = re.sub(r"^import( static)?|[ ;]", "", statement.words)
    yield Import(target.rpartition(".")[2], target.removesuffix(".*"))


_READERS: dict[Language, Callable[[Node], Iterator[Import]]] = {
    "python": _python,
    "javascript": _javascript,
    "go": _go,
    "rust": _rust,
    "java": _java,
}
