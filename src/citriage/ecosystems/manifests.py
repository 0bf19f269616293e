"""How a manifest divides into its dependency entries and all the rest."""

import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

VERSION = re.compile(r"[\d^~=<>*][\d.^~=<>!*,|x ]*(-[\w.]+)?")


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
    for keys, value in _leaves(document):
        depth = [len(each) for each in patterns if all(map(fnmatchcase, keys, each))]
        if not depth or (len(keys) < min(depth) and value != {}):
            parts.rest[".".join(keys)] = value
        else:
            parts.sources.update(_sources(keys, value, names_a_source))
    return parts


def _sources(
    keys: tuple[str, ...], entry: object, names_a_source: Callable[[str, str], bool]
) -> Iterator[str]:
    for item in entry if isinstance(entry, list) else [entry]:
        for inner, value in _leaves(item, keys):
            # A package may itself be called `path` or `url`.
            if isinstance(value, str) and not VERSION.fullmatch(value) and names_a_source(inner[-1], value):
                yield value


def _leaves(value: object, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], object]]:
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _leaves(inner, (*keys, str(key)))
    else:
        yield keys, value


def other_lines(text: str, entry: re.Pattern[str]) -> dict[str, object]:
    """For a manifest made of lines: those that are no entry, each with its place among them."""
    lines = [" ".join(line.split()) for line in text.splitlines()]
    others = [line for line in lines if line and not entry.fullmatch(line)]
    return {**dict.fromkeys(others), "the order of its lines": others} if others else {}
