"""What tells a linter, a type checker or a coverage tool to look away."""

import re
from collections.abc import Iterator

from citriage.gate.source.module import Hit, Module
from citriage.gate.source.tree import Node

_FOR_THE_FILE = re.compile(
    r"(ruff|flake8) ?: ?noqa(?!:)|mypy: ?(ignore|disable|allow|no-|\S+ ?= ?false).*|pylint: ?skip-file"
    r"|pyright: ?(basic|\w+ ?= ?(false|none)).*|isort: ?skip_file|@ts-nocheck|eslint-disable(?= ?\*/)"
    r"|(istanbul|[cv]8) ignore file|go:build ignore|\+build ignore|Code generated .* DO NOT EDIT"
    r"|lint:file-ignore.*|biome-ignore-all.*|@generated",
    re.IGNORECASE,
)
_FOR_A_PLACE = re.compile(
    r"\b(noqa|nosec|nolint|NOSONAR|NOPMD|nosemgrep)\b(: ?[\w, ]+)?|\b(type|pyright|ty|pyrefly): ?ignore(\[.*?\])?"
    r"|(pylint|ruff|yapf|revive|pytype): ?(disable|ignore).*|(fmt|isort|spotless|checkstyle|@formatter): ?(off|skip)"
    r"|pragma:? no ?(cover|branch)|pyre-(ignore|fixme)|@ts-(ignore|expect-error)|(es|ox|ts)lint[-:]disable.*"
    r"|^/\* ?(eslint|globals?|exported) .*|(prettier|biome|deno-lint|deno-fmt)-ignore.*|lint:ignore.*"
    r"|(istanbul|[cv]8|node:coverage) (ignore|disable)|\$FlowFixMe",
    re.IGNORECASE,
)
_ATTRIBUTE = re.compile(
    r"#!?\[(cfg_attr\(.*)?((allow|expect) ?\(|rustfmt::skip|coverage\(off)"
    r"|@(\w+\.)*(Suppress\w*Warnings|no_type_check)"
)
_CAST = re.compile(r"^typing(_extensions)?\.cast$")
_ANY = re.compile(r"(: ?)?((typing|t)\.)?[aA]ny")


def silencers(module: Module) -> Iterator[Hit]:
    """One for a whole file blocks. Whether another stands in for a fix depends on the rest of the patch."""
    first = module.root.parts[0].line if module.root.parts else 0
    for comment in module.source.comments:
        if found := _FOR_THE_FILE.search(comment.words):
            yield Hit("silencer", comment, found[0])
        for found in _FOR_A_PLACE.finditer(comment.words):
            yield Hit("silencer", comment, found[0], blocks=comment.line < first and "type:" in found[0])
    for node in module.nodes("annotation", "call", "as_expression", "type", "unary"):
        if is_silencer(node, module):
            token = {"call": "cast", "as_expression": "any", "type": "any"}.get(node.kind, node.words)
            yield Hit("silencer", node, token, blocks=node.text.startswith("#!"))


def is_silencer(node: Node, module: Module) -> bool:
    match node.kind:
        case "annotation":
            return bool(_ATTRIBUTE.match(node.words))
        case "call":
            return bool(module.means(node.parts[0], _CAST))
        case "as_expression":
            return node.parts[-1].words in ("any", "unknown", "never")
        case "unary":
            return node.words.endswith("TYPE_CHECKING")
        case "type":
            is_for_the_rest = node.parent is not None and node.parent.text.startswith(("*", "..."))
            return bool(_ANY.fullmatch(node.words)) and not (node.enclosing("type") or is_for_the_rest)
    return False


def dropped_annotations(old: Module, new: Module) -> Iterator[Hit]:
    """A type checker skips what has no types."""
    before = {function.name: _types(function) for function in old.nodes("function") if function.name}
    for function in new.nodes("function"):
        types, names = before.get(function.name, (0, set()))
        if _types(function)[0] < types and _types(function)[1] == names:
            yield Hit("silencer", function, "fewer type annotations", blocks=False)


def _types(function: Node) -> tuple[int, set[str]]:
    signature = [part for part in function.parts if part.role in ("parameters", "return_type")]
    nodes = [
        node
        for part in signature
        for node in part.walk(skipping=("type",))
        if part.kind != "type" or node is part
    ]
    return sum(node.kind == "type" for node in nodes), {
        str(node.value) for node in nodes if node.kind == "name"
    }


def bare_code(module: Module) -> list[object]:
    """The code without its comments, attributes and layout."""
    nodes = module.root.walk(skipping=("annotation",))
    return [
        (node.kind, node.value)
        for node in nodes
        if node.kind not in ("annotation", "modifiers", "decorated_definition")
    ]
