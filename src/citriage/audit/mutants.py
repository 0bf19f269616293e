"""Breaks a fix's lines on purpose, in ways that still compile."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice

from citriage.frozen import Frozen
from citriage.gate.edits import Edit
from citriage.gate.source.syntax import language_of, parse
from citriage.gate.source.tree import Language, Node

PER_LINE = 2
LONGEST = 1_000
"""In bytes, of a line that is worth breaking."""

_PAIRS = (("+", "-"), ("*", "/"), ("<", ">="), (">", "<="), ("==", "!="), ("===", "!=="), ("&&", "||"),
          ("and", "or"), ("in", "not in"), ("is", "is not"), ("+=", "-="))  # fmt: skip
_OPPOSITE = {**dict(_PAIRS), **{right: left for left, right in _PAIRS}, "//": "*", "%": "*"}
_NOTHING: dict[Language, str] = {"python": "None", "javascript": "undefined"}


class Mutant(Frozen):
    file: str
    line: int
    fixed: str
    broken: str

    def applied_to(self, content: bytes) -> bytes:
        lines = content.splitlines(keepends=True)
        lines[self.line - 1] = lines[self.line - 1].replace(self.fixed.encode(), self.broken.encode(), 1)
        return b"".join(lines)


def mutants_of(edit: Edit) -> Iterator[Mutant]:
    if not (language := language_of(edit.path)):
        return
    lines = edit.new.splitlines()
    nodes: dict[int, list[Node]] = {
        number: [] for number in _fixed_lines(edit) if len(lines[number - 1]) <= LONGEST
    }
    for node in parse(edit.path, edit.new).root.walk(skipping=("import", "type", "annotation")):
        if node.line in nodes and len(node.span) <= LONGEST and b"\n" not in bytes(node.span):
            nodes[node.line].append(node)
    for number, candidates in nodes.items():
        fixed = lines[number - 1].decode(errors="replace").strip()
        for broken in islice(_breakages(fixed, candidates, language), PER_LINE):
            yield Mutant(file=edit.path, line=number, fixed=fixed, broken=broken)


def _fixed_lines(edit: Edit) -> list[int]:
    old, new = ([line.strip() for line in content.splitlines()] for content in (edit.old, edit.new))
    steps = SequenceMatcher(None, old, new).get_opcodes()
    return [
        index + 1 for action, _, _, start, end in steps if action != "equal" for index in range(start, end)
    ]


def _breakages(line: str, nodes: list[Node], language: Language) -> Iterator[str]:
    """Operators and constants first, as the finer probes."""
    changes = [(node, _finer(node)) for node in nodes] + [(node, _coarser(node, language)) for node in nodes]
    for node, text in changes:
        if text and (place := re.search(rf"(?<![\w.]){re.escape(node.text)}(?!\w)", line)):
            yield line[: place.start()] + text + line[place.end() :]


def _finer(node: Node) -> str | None:
    if node.kind in ("binary", "update") and node.value in _OPPOSITE and len(node.parts) == 2:
        return _swapped(node)
    if node.kind != "literal" or node.parent is None or node.parent.kind == "block":  # not a docstring
        return None
    if isinstance(node.value, bool):
        return {"true": "false", "false": "true", "True": "False", "False": "True"}[node.text]
    if isinstance(node.value, float):
        return f"({node.text} + {'1.0' if '.' in node.text else '1'})"
    return (
        f"{node.text[:-1]}?{node.text[-1]}" if node.text[0] in "\"'" and len(str(node.value)) != 1 else None
    )


def _swapped(operation: Node) -> str:
    text, operator = operation.text, str(operation.value)
    left = text.find(operation.parts[0].text) + len(operation.parts[0].text)
    return text[:left] + text[left:].replace(operator, _OPPOSITE[operator], 1)


def _coarser(node: Node, language: Language) -> str | None:
    if node.role == "condition":
        return f"{'not ' if language == 'python' else '!'}({node.text})"
    is_a_value = node.parent and node.parent.kind in ("return", "assign") and node is node.parent.parts[-1]
    is_a_step = node.parent and node.parent.kind == "block" and node.kind in ("call", "raise")
    nothing = _NOTHING.get(language)
    return nothing if (is_a_value or is_a_step) and node.text != nothing else None
