"""Tests that live inside a source file: Rust's `#[cfg(test)]`, doctests, and their like."""

import re
from collections.abc import Iterator
from itertools import filterfalse, takewhile
from typing import NamedTuple

from citriage.gate.source.syntax import Source
from citriage.gate.source.tree import Node

_RUST_TEST = re.compile(r"#!?\[ ?(cfg\((all\()?(doc)?test\b|(\w+::)*(rs)?test(_case)?\b)")
_JAVA_TEST = re.compile(r"@(\w+\.)*(\w*Test|TestFactory|(Before|After)(Each|All))\b")
_JS_TEST = re.compile(r"[xf]?(test|it|describe|suite)(\.(skip|only|todo|concurrent|each\b.*))?|Deno\.test")
_PYTHON_ASSERTS = re.compile(r"^\s*(assert\b|self\.assert|with pytest\.raises)", re.MULTILINE)
_DOCTEST = re.compile(r"""^[ \t]*(?:[rR]?["']{3})?>>>.*(?:\n(?![ \t]*(?:["']{3}|>>>|$)).*)*""", re.MULTILINE)
_RUST_DOC = re.compile(r"^[ \t]*(?://[/!]|\*(?!/))?", re.MULTILINE)
_FENCED = re.compile(r"^ *(```|~~~)(?!text|toml|json|sh|console).*?^ *\1", re.MULTILINE | re.DOTALL)


class Embedded(NamedTuple):
    line: int
    words: str


def embedded_tests(source: Source) -> list[Embedded]:
    found = [Embedded(node.line, node.words) for node in test_nodes(source)]
    if source.language == "python":
        found += doctests(source.root.text)
    if source.language == "rust":
        found += _rust_doctests(source.comments)
    return found


def doctests(text: str) -> Iterator[Embedded]:
    line, position = 1, 0
    for example in _DOCTEST.finditer(text):
        line, position = line + text.count("\n", position, example.start()), example.start()
        yield Embedded(line, " ".join(example[0].split()))


def _rust_doctests(comments: list[Node]) -> Iterator[Embedded]:
    documents = [comment for comment in comments if comment.text.startswith(("///", "//!", "/**", "/*!"))]
    numbers = [
        each.line + offset for each in documents for offset in range(len(each.text.rstrip().split("\n")))
    ]
    text = _RUST_DOC.sub("", "\n".join(comment.text.rstrip() for comment in documents))
    for block in _FENCED.finditer(text):
        yield Embedded(numbers[text.count("\n", 0, block.start())], " ".join(block[0].split()))


def test_nodes(source: Source) -> list[Node]:
    """The outermost parts of the file that are tests, with their attributes."""
    found, pending = [], [source.root]
    while pending:
        parts = pending.pop().parts
        tests = _rust_tests(parts) if source.language == "rust" else [*filter(is_test_code, parts)]
        found += tests
        pending += filterfalse({*tests}.__contains__, parts)
    return sorted(found, key=lambda node: node.line)


def _rust_tests(items: list[Node]) -> list[Node]:
    found: dict[Node, None] = {}
    for index, item in enumerate(items):
        if item not in found and item.kind == "annotation" and _RUST_TEST.match(item.words):
            if item.text.startswith("#!"):
                return items
            above = sum(1 for _ in takewhile(_is_annotation, (items[at] for at in range(index, -1, -1))))
            below = sum(1 for _ in takewhile(_is_annotation, (items[at] for at in range(index, len(items)))))
            found |= dict.fromkeys(items[index - above + 1 : index + below + 1])
    return [*found]


def _is_annotation(node: Node) -> bool:
    return node.kind == "annotation"


def is_test_code(node: Node) -> bool:
    match node.kind:
        case "decorated_definition":
            return is_test_code(node.parts[-1])
        case "function" if node.name.startswith("test") and _PYTHON_ASSERTS.search(node.text):
            return not any(each.parts for each in node.walk("return"))
        case "function":
            marks = (mark for part in node.parts if part.kind == "modifiers" for mark in part.parts)
            return any(_JAVA_TEST.match(mark.text) for mark in marks)
        case "class":
            return any(part.text.endswith("TestCase") for part in node.parts[1:-1])
        case "call" if len(node.parts) > 2 and node.parts[-1].kind == "function":
            return isinstance(node.parts[1].value, str) and bool(_JS_TEST.fullmatch(node.parts[0].words))
        case "branch" if condition := node.part("condition"):
            checks_itself = "__main__" in condition.text and _PYTHON_ASSERTS.search(node.text)
            return condition.words == "import.meta.vitest" or bool(checks_itself)
    return False
