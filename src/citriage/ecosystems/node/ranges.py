"""Reads and edits the files in which Node projects ask for packages, leaving every other byte as it was."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from citriage.ecosystems.node.manifests import load_yaml
from citriage.ecosystems.packages import Entry, Section
from citriage.ecosystems.tables import sections

DIRECT = ("dependencies", "devDependencies", "optionalDependencies")
_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[\s,:]*")


def _entries(file: str, document: object, patterns: tuple[str, ...]) -> Iterator[Entry]:
    """Not those that point at a workspace, a catalog, a folder, an address or another entry."""
    for section, table in sections(document, patterns):
        for name, spec in table.items() if isinstance(table, Mapping) else ():
            if isinstance(spec, str) and not re.search(r"[:/$]", spec):
                yield Entry(file, section, name, spec)


@dataclass(frozen=True)
class _Member:
    key: str
    start: int
    value_start: int
    end: int


def _members(text: str, brace: int) -> Iterator[_Member]:
    def skip(place: int) -> int:
        return next(_SPACE.finditer(text, place)).end()

    start = skip(brace + 1)
    while text[start] != "}":
        key, after = _DECODER.raw_decode(text, start)
        _, end = _DECODER.raw_decode(text, skip(after))
        yield _Member(key, start, skip(after), end)
        start = skip(end)


class PackageJson:
    _TABLES = (*DIRECT, "overrides", "resolutions", "pnpm.overrides")

    def entries(self, file: str, text: str) -> Iterator[Entry]:
        return _entries(file, json.loads(text), self._TABLES)

    def put(self, text: str, entry: Entry) -> str:
        return self._put(text, text.index("{"), (*entry.section, entry.name), entry.spec, depth=1)

    def _put(self, text: str, brace: int, keys: Section, spec: str, depth: int) -> str:
        members = list(_members(text, brace))
        member = next((each for each in members if each.key == keys[0]), None)
        if member and keys[1:] and text[member.value_start] == "{":
            return self._put(text, member.value_start, keys[1:], spec, depth + 1)
        unit = indent[1] if (indent := re.match(r"\s*\{\n+([ \t]+)", text)) else None
        value: object = spec
        for key in reversed(keys[1:]):
            value = {key: value}
        line = f"\n{unit * depth}" if unit else " "
        written = json.dumps(value, indent=unit).replace("\n", line)
        if member:
            return text[: member.value_start] + written + text[member.end :]
        written = f"{json.dumps(keys[0])}: {written}"
        if not members:
            closing = f"\n{unit * (depth - 1)}" if unit else " "
            return text[: brace + 1] + line + written + closing + text[text.index("}", brace) :]
        line = line if "\n" in text[brace : members[0].start] else " "
        if later := next((each for each in members if depth > 1 and each.key > keys[0]), None):
            return f"{text[: later.start]}{written},{line}{text[later.start :]}"
        return f"{text[: members[-1].end]},{line}{written}{text[members[-1].end :]}"


class PnpmWorkspace:
    _TABLES = ("catalog", "catalogs.*", "overrides")

    def entries(self, file: str, text: str) -> Iterator[Entry]:
        return _entries(file, load_yaml(text), self._TABLES)

    def put(self, text: str, entry: Entry) -> str:
        """A new entry is always an override."""
        root, name, spec = YAML().compose(text), json.dumps(entry.name), json.dumps(entry.spec)
        table = _node_at(root, entry.section)
        if isinstance(old := _node_at(table, [entry.name]), ScalarNode):
            return _in_place_of(text, old, _in_style(entry.spec, old.style))
        if not isinstance(table, MappingNode) or not table.value:
            rest = re.sub(r"^overrides:.*\n?", "", text, flags=re.M).rstrip()
            return f"{rest}\n\noverrides:\n  {name}: {spec}\n"
        first = table.value[0][0].start_mark
        joint = ", " if table.flow_style else "\n" + " " * first.column
        return f"{text[: first.index]}{name}: {spec}{joint}{text[first.index :]}"


def _node_at(node: Node | None, keys: Sequence[str]) -> Node | None:
    for key in keys:
        pairs = node.value if isinstance(node, MappingNode) else ()
        node = next((value for name, value in pairs if name.value == key), None)
    return node


def _in_style(spec: str, style: str | None) -> str:
    if style == "'":
        return f"'{spec}'"
    return spec if not style and spec[0] not in ">*" else json.dumps(spec)


def _in_place_of(text: str, node: Node, new: str) -> str:
    """An anchor before the value stays, for its aliases."""
    start, end = node.start_mark.index, node.end_mark.index
    written = text[start:end].rstrip()
    anchor = re.match(r"&\S+\s+", written)
    return text[: start + (anchor.end() if anchor else 0)] + new + text[start + len(written) :]
