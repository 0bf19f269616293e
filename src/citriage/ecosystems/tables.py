"""Finds and edits tables of dependencies in TOML, keeping the file's own style."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from typing import Any

import tomlkit
from tomlkit.items import String

from citriage.ecosystems.packages import Section


def sections(document: object, patterns: Iterable[str]) -> Iterator[tuple[Section, Any]]:
    """What lies at these dotted paths, in which `*` stands for any key."""
    for pattern in patterns:
        yield from _walk(document, (), pattern.split("."))


def strings_at(document: object, *patterns: str) -> list[str]:
    """Those in the lists at these dotted paths."""
    lists = (value for _, value in sections(document, patterns) if isinstance(value, list))
    return [each for listed in lists for each in listed if isinstance(each, str)]


def _walk(value: object, reached: Section, keys: list[str]) -> Iterator[tuple[Section, Any]]:
    if not keys:
        yield reached, value
    elif isinstance(value, Mapping):
        for key in (key for key in value if keys[0] in ("*", key)):
            yield from _walk(value[key], (*reached, key), keys[1:])


def ranges_in(table: object) -> Iterator[tuple[str, str, str]]:
    """The key, package and range of each `key = "range"` or `key = {version = "range"}`."""
    for key, value in table.items() if isinstance(table, Mapping) else ():
        match value:
            case str():
                yield key, key, value
            case {"version": str(spec)} if not {"path", "git"} & set(value):
                yield key, str(value.get("package", key)), spec


def table_at(document: MutableMapping[str, Any], section: Section) -> MutableMapping[str, Any]:
    """Makes the table if there is none."""
    for depth, key in enumerate(section, 1):
        if key not in document:
            document[key] = tomlkit.table(is_super_table=depth < len(section))
        document = document[key]
    return document


def put_range(table: MutableMapping[str, Any], key: str, spec: str) -> None:
    if isinstance(table.get(key), Mapping):
        table, key = table[key], "version"
    table[key] = string_like(table.get(key), spec)


def string_like(model: object, value: str) -> String:
    """In the same quotes, where they can hold it."""
    literal = isinstance(model, String) and model.as_string().startswith("'") and "'" not in value
    return tomlkit.string(value, literal=literal)
