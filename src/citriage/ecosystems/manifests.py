"""How a manifest divides into its dependency entries and all the rest."""

import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple


class Parts(NamedTuple):
    rest: dict[str, object]
    """Everything but the dependency entries, by a name that a person would know it by."""
    sources: set[str]
    """The places that entries name instead of the registry: addresses, paths, other packages."""


class Manifest(NamedTuple):
    name: str
    """A regular expression for the end of its path."""
    divide: Callable[[str], Parts]
    """Raises `ValueError` where the text is not such a manifest."""


def divide_tree(document: object, tables: Sequence[str], names_a_source: Callable[[str, str], bool]) -> Parts:
    """For TOML, JSON and YAML. `tables` hold the entries; their keys are joined by dots and may have a `*`."""
    parts = Parts({}, set())
    patterns = [table.split(".") for table in tables]
    for keys, value in leaves(document):
        if not any(len(keys) >= len(each) and all(map(fnmatchcase, keys, each)) for each in patterns):
            parts.rest[".".join(keys)] = value
            continue
        for item in value if isinstance(value, list) else [value]:
            found = (str(text) for inner, text in leaves(item, keys) if names_a_source(inner[-1], str(text)))
            parts.sources.update(found)
    return parts


def leaves(value: object, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], object]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(inner, (*keys, str(key)))
    else:
        yield keys, value


def other_lines(text: str, entry: re.Pattern[str]) -> dict[str, object]:
    """For a manifest made of lines: those that are no entry, each with its place among them."""
    lines = [" ".join(line.split()) for line in text.splitlines()]
    others = [line for line in lines if line and not entry.fullmatch(line)]
    return {**dict.fromkeys(others), "the order of its lines": others} if others else {}
