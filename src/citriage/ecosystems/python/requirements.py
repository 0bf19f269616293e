"""Reads and edits the files in which Python projects ask for packages."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

import tomlkit
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from tomlkit.items import Array, String

from citriage.ecosystems.packages import Entry, Section
from citriage.ecosystems.releases import Pin, floor
from citriage.ecosystems.tables import put_range, ranges_in, sections, string_like, table_at
from citriage.toml_text import parse_toml

_PARTS = re.compile(
    r"(?P<head>\s*[\w.-]+(\s*\[[^\]]*\])?\s*\(?)(?P<spec>[^;)]*?)(?P<tail>\s*\)?\s*(;.*)?)", re.S
)
_CLAUSE = re.compile(r"(===?|[<>!~]=|[<>])(\s*)([^,\s]+)")


def entry_for(file: str, section: Section, written: str) -> Iterator[Entry]:
    """Nothing for an option, a path or an address."""
    try:
        requirement = Requirement(written)
    except InvalidRequirement:
        return
    if not requirement.url and (parts := _PARTS.fullmatch(written)):
        yield Entry(file, section, canonicalize_name(requirement.name), parts["spec"], written)


def spelled(entry: Entry) -> str:
    parts = _PARTS.fullmatch(entry.written or entry.name)
    assert parts
    head, tail = parts["head"], parts["tail"]
    if not parts["spec"]:  # the space before a marker stays there
        head, tail = head.rstrip(), head[len(head.rstrip()) :] + tail
    return head + entry.spec + tail


def respell(spec: str, pin: Pin) -> str:
    """A PEP 440 range, changed in its own style to obey the pin."""
    clauses = _CLAUSE.findall(spec)
    space = clauses[0][1] if clauses else ""
    if pin.exact or any(sign.startswith("==") and "*" not in version for sign, _, version in clauses):
        return f"=={space}{pin.version}"
    kept = [sign + space + version for sign, space, version in clauses if _stays(sign, version, pin)]
    if not pin.below or (floor(spec) and not floor(",".join(kept))):
        kept.insert(0, f">={space}{pin.version}")
    return (", " if ", " in spec else ",").join([*kept, f"<{space}{pin.below}"] if pin.below else kept)


def _stays(sign: str, version: str, pin: Pin) -> bool:
    admits = Requirement(f"any{sign}{version}").specifier.contains(pin.version)
    if sign == "!=":
        return admits
    if sign.startswith("<"):
        return admits and not pin.below
    return admits and bool(pin.below)


@dataclass(frozen=True)
class _Span:
    section: Section
    start: int
    written: str


class _Spans:
    """A format that is edited in place, one requirement string at a time."""

    def spans(self, text: str) -> Iterator[_Span]:
        raise NotImplementedError

    def add(self, text: str, last: _Span | None, requirement: str) -> str:
        raise NotImplementedError

    def entries(self, file: str, text: str) -> Iterator[Entry]:
        for span in self.spans(text):
            yield from entry_for(file, span.section, span.written)

    def put(self, text: str, entry: Entry) -> str:
        spans = [span for span in self.spans(text) if span.section == entry.section]
        if span := next((span for span in spans if span.written == entry.written), None):
            return text[: span.start] + spelled(entry) + text[span.start + len(span.written) :]
        return self.add(text, spans[-1] if spans else None, spelled(entry))


class RequirementsFile(_Spans):
    _LINE = re.compile(r"^[ \t]*(\w(?:[^\s\\]|[ \t]+(?![ \t#\\]|--|$))*)", re.M)

    def spans(self, text: str) -> Iterator[_Span]:
        return (_Span((), line.start(1), line[1]) for line in self._LINE.finditer(text))

    def add(self, text: str, last: _Span | None, requirement: str) -> str:
        return text + ("\n" if text and not text.endswith("\n") else "") + f"{requirement}\n"


class SetupCfg(_Spans):
    _OPTION = re.compile(
        r"^\[(?P<table>.+)\]|^(?P<key>[\w.-]+)[ \t]*[=:](?P<value>.*(\n([ \t#].*)?$)*)", re.M
    )

    def spans(self, text: str) -> Iterator[_Span]:
        table = ""
        for option in self._OPTION.finditer(text):
            table, key = option["table"] or table, option["key"]
            if key and (table == "options.extras_require" or key in ("install_requires", "tests_require")):
                for span in RequirementsFile().spans(option["value"]):
                    yield _Span((table, key), option.start("value") + span.start, span.written)

    def add(self, text: str, last: _Span | None, requirement: str) -> str:
        if last is None:
            return text
        before = text[text.rfind("\n", 0, last.start) + 1 : last.start]
        end = (text + "\n").index("\n", last.start)
        return f"{text[:end]}\n{before if before.isspace() else '    '}{requirement}{text[end:]}"


class SetupPy(_Spans):
    _KEYWORDS = ("install_requires", "tests_require", "extras_require")

    def spans(self, text: str) -> Iterator[_Span]:
        try:
            nodes = list(ast.walk(ast.parse(text)))
        except SyntaxError as error:
            raise ValueError(error) from error
        named = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
        for node in nodes:
            if isinstance(node, ast.keyword) and node.arg in self._KEYWORDS:
                yield from self._listed(text, (node.arg,), named.get(ast.unparse(node.value), node.value))

    def _listed(self, text: str, section: Section, value: ast.expr) -> Iterator[_Span]:
        if isinstance(value, ast.Dict):
            for key, each in zip(value.keys, value.values, strict=True):
                yield from self._listed(text, (*section, ast.unparse(key) if key else ""), each)
        for item in value.elts if isinstance(value, ast.List | ast.Tuple) else ():
            if isinstance(item, ast.Constant) and isinstance(item.value, str):
                *above, line = text.split("\n")[: item.lineno]
                column = len(line.encode()[: item.col_offset].decode()) + 1
                if line.startswith(item.value, column):
                    yield _Span(section, sum(len(each) + 1 for each in above) + column, item.value)

    def add(self, text: str, last: _Span | None, requirement: str) -> str:
        if last is None:
            return text
        quote, end = text[last.start - 1], last.start + len(last.written) + 1
        before = text[text.rfind("\n", 0, last.start) + 1 : last.start - 1]
        literal = repr(requirement) if quote in requirement else quote + requirement + quote
        if before.isspace():  # above the last line, whose comma and comment then stay its own
            return f"{text[: last.start - 1]}{literal},\n{before}{text[last.start - 1 :]}"
        return f"{text[:end]}, {literal}{text[end:]}"


UV_CONSTRAINTS = ("tool", "uv", "constraint-dependencies")
UV_LIMITS = (UV_CONSTRAINTS, ("tool", "uv", "override-dependencies"))


class Pyproject:
    _LISTS = (
        "project.dependencies",
        "project.optional-dependencies.*",
        "dependency-groups.*",
        "tool.uv.dev-dependencies",
        "tool.uv.constraint-dependencies",
        "tool.uv.override-dependencies",
    )
    _TABLES = ("tool.poetry.dependencies", "tool.poetry.dev-dependencies", "tool.poetry.group.*.dependencies")

    def entries(self, file: str, text: str) -> Iterator[Entry]:
        document = parse_toml(text)
        for section, listed in sections(document, self._LISTS):
            for written in listed if isinstance(listed, list) else ():
                yield from entry_for(file, section, written) if isinstance(written, str) else ()
        for section, table in sections(document, self._TABLES):
            for key, _, spec in ranges_in(table):
                if key != "python":
                    yield Entry(file, section, canonicalize_name(key), spec, key)

    def put(self, text: str, entry: Entry) -> str:
        document = tomlkit.parse(text)
        if is_poetrys(entry):
            put_range(table_at(document, entry.section), entry.written or entry.name, entry.spec)
        else:
            table = table_at(document, entry.section[:-1])
            self._put_in_list(table.setdefault(entry.section[-1], tomlkit.array()), entry)
        return document.as_string()

    def _put_in_list(self, listed: Array, entry: Entry) -> None:
        like = next((item for item in listed if isinstance(item, String)), None)
        if entry.written in listed:
            place = listed.index(entry.written)
            listed[place] = string_like(listed[place], spelled(entry))
        else:
            listed.append(string_like(like, spelled(entry)))


def is_poetrys(entry: Entry) -> bool:
    return entry.section[:2] == ("tool", "poetry")
