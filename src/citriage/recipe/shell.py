"""Cuts a shell script into statements, and finds the commands in each."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from citriage.parsing import TooManyErrors, parse_tree

BASH = Language(tree_sitter_bash.language())
LONGEST_PARSED = 30_000
Words = tuple[str, ...]


@dataclass(frozen=True)
class Command:
    words: Words
    settings: Words
    """The `NAME=value` before it, as written."""
    subshell: int | None
    """Where the outermost subshell around it starts. A `cd` lasts only until that ends."""


@dataclass(frozen=True)
class Statement:
    text: str
    commands: tuple[Command, ...]
    """Every command in it, those in substitutions and branches too."""
    kind: str
    """The grammar's name for it; "background" where it ends in `&`, and "unparsed" for a faulty script."""


@lru_cache(maxsize=4096)
def statements(script: str) -> tuple[Statement, ...]:
    """The top-level statements, with `a && b` as two: under `bash -e` they mean the same."""
    try:
        root = parse(script[:LONGEST_PARSED])
    except TooManyErrors:
        return (Statement(script.strip(), (), "unparsed"),)
    if root.has_error or len(script) > LONGEST_PARSED:
        return (Statement(script.strip(), commands_in(root), "unparsed"),)
    return tuple(part for node in root.named_children if node.type != "comment" for part in parts_of(node))


def parse(script: str) -> Node:
    return parse_tree(Parser(BASH), script.encode(errors="replace"))


def parts_of(node: Node) -> list[Statement]:
    if node.next_sibling and node.next_sibling.type == "&":
        return [Statement(f"{text_of(node)} &", commands_in(node), "background")]
    # The grammar hangs the redirection of a list's last command on the whole list.
    body = node.child_by_field_name("body") if node.type == "redirected_statement" else None
    rest, redirection = (
        (body, text_of(node)[len(text_of(body)) :]) if body and body.type == "list" else (node, "")
    )
    parts = []
    while rest.type == "list" and any(child.type == "&&" for child in rest.children):
        parts.append(statement_of(rest.named_children[-1], redirection))
        rest, redirection = rest.named_children[0], ""
    # `test -f x && make` is a condition, and its first half may fail.
    if (
        not parts
        or rest.type in ("test_command", "list", "negated_command")
        or text_of(rest).startswith(CONDITIONS)
    ):
        return [statement_of(node)]
    return [*parts_of(rest), *reversed(parts)]


CONDITIONS = ("test ", "command -v ", "which ", "grep ")


def statement_of(node: Node, redirection: str = "") -> Statement:
    return Statement(text_of(node) + redirection, commands_in(node), node.type)


def text_of(node: Node) -> str:
    return (node.text or b"").decode()


def commands_in(root: Node) -> tuple[Command, ...]:
    commands = (command_of(node, subshell) for node, subshell in walk(root) if node.type == "command")
    return tuple(command for command in commands if command.words)


def walk(root: Node) -> Iterator[tuple[Node, int | None]]:
    waiting: list[tuple[Node, int | None]] = [(root, None)]
    while waiting:
        node, subshell = waiting.pop()
        yield node, subshell
        if subshell is None and node.type in ("subshell", "command_substitution"):
            subshell = node.start_byte
        waiting += [(child, subshell) for child in reversed(node.named_children)]


def command_of(node: Node, subshell: int | None) -> Command:
    words = node.children_by_field_name("name") + node.children_by_field_name("argument")
    settings = (text_of(child) for child in node.named_children if child.type == "variable_assignment")
    return Command(tuple(unquoted(text_of(word)) for word in words), tuple(settings), subshell)


def unquoted(word: str) -> str:
    try:
        parts = shlex.split(word) if "$(" not in word and re.search(r"""["'\\]""", word) else []
    except ValueError:
        return word
    return parts[0] if len(parts) == 1 else word.strip('"')


def program_of(word: str) -> str:
    """`.venv/bin/python3.12` is `python`, and `${PREFIX}ruff` is `ruff`."""
    return re.sub(r"^\$\{\w+\}(?=\w)|((?<=^python)|(?<=^pip))[\d.]+$", "", posixpath.basename(word))
