"""Finds where a workflow reads secrets and configuration variables."""

import re
from typing import Literal

from citriage.frozen import Frozen

REFERENCE = re.compile(r"(?<![\w./-])(secrets|vars)(?:\.([A-Za-z_]\w*)|\[\s*'(\w+)'\s*\])", re.IGNORECASE)
# An `if:` is an expression with or without the braces.
EXPRESSION = re.compile(r"\$\{\{[^}$]*+|^[ \t-]*+if:.*", re.MULTILINE)


class Reference(Frozen):
    kind: Literal["secrets", "vars"]
    name: str
    line: int
    column: int
    """Where the name starts, from 0."""
    has_fallback: bool


def references_in(text: object) -> list[Reference]:
    lines = text.split("\n") if isinstance(text, str) else []
    return [
        Reference(
            kind="secrets" if found[1].lower() == "secrets" else "vars",
            name=found[2] or found[3],
            line=number,
            column=found.start(2 if found[2] else 3),
            has_fallback=line[found.end() :].lstrip().startswith("||"),
        )
        for number, line in enumerate(lines, 1)
        if not line.lstrip().startswith("#")
        for expression in EXPRESSION.finditer(line)
        for found in REFERENCE.finditer(line, expression.start(), expression.end())
    ]
