"""Takes the branch of a shell `if` whose condition compares only known text, as a matrix's values are."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from itertools import takewhile

from tree_sitter import Node

from citriage.recipe.expressions import Late
from citriage.recipe.shell import parse, text_of, unquoted

WORD = r"""("[^"$`\\]*"|'[^']*'|[\w.*/+-]+)"""
COMPARISON = re.compile(rf"(\[\[?) +(?:{WORD} +(==?|!=)|(-[nz])) +{WORD} +\]\]?")
VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
CLAUSES = ("elif_clause", "else_clause")


def chosen_branch(statement: str, env: Mapping[str, str]) -> str | None:
    """The script that this statement comes down to. None where it is no `if`, or only a run can tell."""
    node = parse(statement).named_children[0]
    if node.type != "if_statement":
        return None
    for clause in (node, *(child for child in node.children if child.type in CLAUSES)):
        parts = [*takewhile(lambda child: child.type not in CLAUSES, clause.named_children)]
        outcome = True if clause.type == "else_clause" else holds(parts.pop(0), env)
        if outcome is None:
            return None
        if outcome:
            return statement.encode()[parts[0].start_byte : parts[-1].end_byte].decode() if parts else ""
    return ""


def holds(condition: Node, env: Mapping[str, str]) -> bool | None:
    known = {name: value for name, value in env.items() if not isinstance(value, Late)}
    text = VARIABLE.sub(lambda found: known.get(found[1] or found[2], "$"), text_of(condition))
    if not (found := COMPARISON.fullmatch(text)) or not is_alone(condition):
        return None
    bracket, left, sign, flag, right = found.groups()
    if flag:
        return bool(unquoted(right)) == (flag == "-n")
    is_pattern = bracket == "[[" and right == unquoted(right)
    same = fnmatchcase(unquoted(left), right) if is_pattern else unquoted(left) == unquoted(right)
    return same == (sign != "!=")


def is_alone(condition: Node) -> bool:
    """Whether `then` follows it, rather than more commands."""
    after = condition.next_sibling
    after = after.next_sibling if after and after.type == ";" else after
    return bool(after and after.type == "then")
