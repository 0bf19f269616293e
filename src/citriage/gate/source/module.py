"""A parsed file, and what its expressions refer to once aliases and reflection are seen through."""

import re
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import NamedTuple, TypeVar, cast

from citriage.gate.source.constants import Constants, Value
from citriage.gate.source.embedded import test_nodes
from citriage.gate.source.imports import module_name
from citriage.gate.source.scopes import Scopes
from citriage.gate.source.syntax import parse
from citriage.gate.source.tree import Node

MAX_MEANINGS = 8
UNKNOWN = "?"

Answer = TypeVar("Answer")

_LOADS = re.compile(
    r"(^|\.)(__import__|import_module|require|import|forName|createRequire\(\)|getBuiltinModule|loadClass)$"
)
_LOOKS_UP = re.compile(r"(^|\.)(getattr|getattr_static)$|^Reflect\.get$")
_METHOD_LOOKS_UP = re.compile(r"\.(get|__getitem__|__getattribute__|get(Declared)?(Method|Field))$")
_DETOURS = re.compile(r"\.(__dict__|class)\b|^(sys\.modules|globalThis|global|window|java\.lang|std|core)\.")


class Hit(NamedTuple):
    """One sighting of a rule in one version of a file."""

    rule: str
    node: Node
    token: str
    """What was seen. The same token in the same function of the old version is not new."""
    blocks: bool = True


class Module:
    def __init__(self, path: str, content: bytes) -> None:
        self.source = parse(path, content)
        self.path, self.language, self.root = path, self.source.language, self.source.root
        self.introduced: dict[str, Value] = {}
        """The constants that the whole patch brings in, by name."""
        self._meanings: dict[Node, list[str]] = {}
        self._variables: dict[int, list[str]] = {}
        self._answers: dict[Hashable, object] = {}

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(self.source)

    @cached_property
    def constants(self) -> Constants:
        return Constants(self.scopes)

    @cached_property
    def _product(self) -> list[Node]:
        tests = {node for test in test_nodes(self.source) for node in test.walk()}
        return [node for node in self.root.walk() if node not in tests]

    @cached_property
    def _wildcards(self) -> list[str]:
        """The shortest, as `os` and `sys` are, so that others cannot crowd those out."""
        return sorted({*self.scopes.wildcards}, key=lambda each: (len(each), each))[:MAX_MEANINGS]

    def nodes(self, *kinds: str) -> list[Node]:
        """Outside the tests that the file holds."""
        return [node for node in self._product if node.kind in kinds]

    def once(self, ask: Callable[..., Answer], *about: Hashable) -> Answer:
        """`ask(*about, module)`, for what many nodes would otherwise each work out again."""
        if (ask, about) not in self._answers:
            self._answers[ask, about] = ask(*about, self)
        return cast(Answer, self._answers[ask, about])

    def meanings(self, node: Node) -> list[str]:
        """The dotted names that an expression may stand for, such as `os._exit`."""
        if node not in self._meanings:
            self._meanings[node] = []  # which also ends a cycle of names
            found = dict.fromkeys(_DETOURS.sub("", name)[-200:] for name in self._resolve(node))
            self._meanings[node] = [*found][:MAX_MEANINGS]
        return self._meanings[node]

    def means(self, node: Node, pattern: re.Pattern[str]) -> str | None:
        return next(filter(pattern.search, self.meanings(node)), None)

    def _resolve(self, node: Node) -> list[str]:
        match node.kind:
            case "name":
                return self._name(node)
            case "member":
                return self._within(node.parts[0], str(node.parts[-1].value))
            case "index":
                return self._within(node.parts[0], self.constants.string(node.parts[1]))
            case "call":
                return self._call(node.parts[0], node.parts[1:])
            case "generic_function" | "generic_type" | "as_expression" | "class_literal" if node.parts:
                return self.meanings(node.parts[0])
            case "import":
                return ["import"]
        return []

    def _name(self, name: Node) -> list[str]:
        bindings = self.scopes.lookup(name)
        if not bindings:
            return [str(name.value), *(f"{module}.{name.value}" for module in self._wildcards)]
        variable = id(bindings)  # the same list for every use
        if variable not in self._variables:
            self._variables[variable] = [binding for binding in bindings if isinstance(binding, str)]
            found = [meaning for each in self.scopes.expressions(name) for meaning in self.meanings(each)]
            self._variables[variable] += sorted({*found}, key=lambda each: (len(each), each))[:MAX_MEANINGS]
        return self._variables[variable]

    def _within(self, owner: Node, name: str | None) -> list[str]:
        return [f"{meaning}.{name or UNKNOWN}" for meaning in self.meanings(owner) or [UNKNOWN]]

    def _call(self, callee: Node, arguments: list[Node]) -> list[str]:
        first = self.constants.string(arguments[0]) if arguments else None
        if first and self.means(callee, _LOADS):
            return [module_name(first)]
        if len(arguments) > 1 and self.means(callee, _LOOKS_UP):
            return self._within(arguments[0], self.constants.string(arguments[1]))
        if first and callee.kind == "member" and self.means(callee, _METHOD_LOOKS_UP):
            return self._within(callee.parts[0], first)
        if arguments and callee.value == "vars":
            return self.meanings(arguments[0])
        return [f"{meaning}()" for meaning in self.meanings(callee)]
