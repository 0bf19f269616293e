"""Splits one `run:` script into the parts that install, prepare and check."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

from citriage.ecosystems.habits import Project, Role
from citriage.recipe.branches import chosen_branch
from citriage.recipe.ecosystems import ECOSYSTEMS
from citriage.recipe.roles import CHECKS, Call, listed_role, role_of, trace
from citriage.recipe.shell import Command, Statement, statements
from citriage.recipe.workflows import NotReproducible

REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^mkdir (?!-p)", "mkdir -p "),
        *(row for habits in ECOSYSTEMS for row in habits.rewrites),
    )
]
LONGEST_REWRITTEN = 2_000
MAX_NESTING = 5
MAX_STATEMENTS = 500
# Set-up installs these tools from the package indexes.
REPLACED = re.compile(
    r"(curl|wget) .*(python-poetry|astral\.sh/uv|get\.pnpm|bun\.sh)|yarn set version|p?npm i\w*( -\S+)+ corepack\S*$"
)
ALREADY_SET = re.compile(r"set( -[euxv]*(o (pipefail|errexit|xtrace|nounset))?)+")
# With one of these, a statement's meaning depends on its neighbours' exit status.
ENTANGLED = re.compile(r"\bset \+e|\bexit 0|\$\?|\$!|\btrap |PIPESTATUS|\|\| +\w+=")
FOR_LATER_STEPS = re.compile(r"GITHUB_(ENV|PATH|OUTPUT)")


@dataclass(frozen=True)
class Piece:
    role: Role
    text: str
    title: str
    """The name of its step."""
    directory: str
    env: Mapping[str, str]
    context: tuple[str, ...] = ()
    """The earlier statements of its step that changed the shell."""
    calls: tuple[Call, ...] = ()
    unknown: frozenset[str] = frozenset()
    """Variables of its step whose values only a run on GitHub has."""

    def reach(self) -> Iterator[Call]:
        return (inner for call in self.calls for inner in call.reach())

    def starts(self, *roles: Role) -> bool:
        """Whether it starts a tool that the tables list in such a role, whatever its name says."""
        return any(listed_role(call.words) in roles for call in self.reach())


def split_script(whole: Piece, project: Project) -> list[Piece]:
    """Leaves out what only prints."""
    if len(pieces := list(islice(pieces_in(whole, project), MAX_STATEMENTS + 1))) > MAX_STATEMENTS:
        raise NotReproducible(f"its step `{whole.title:.60}` has more than {MAX_STATEMENTS} statements")
    if ENTANGLED.search(whole.text):
        pieces = fused(pieces)
    return [piece for piece in pieces if piece.role > Role.CONTEXT]


def pieces_in(place: Piece, project: Project) -> Iterator[Piece]:
    entangled = bool(ENTANGLED.search(place.text))
    folder = project.at(place.directory)
    for statement in (new for old in taken(place.text, unchanged(place)) for new in restated(old)):
        if REPLACED.match(statement.text) or ALREADY_SET.fullmatch(statement.text):
            continue
        if statement.kind == "command" and (target := destination(statement)):
            folder = (
                folder.root.at(target.lstrip("/") or ".") if target.startswith("/") else folder.at(target)
            )
            if not place.context and not entangled:
                place = replace(place, directory=folder.directory)
                continue
        calls = trace(statement, folder, place.env)
        exports = FOR_LATER_STEPS.search(statement.text)
        role = role_of(statement, calls, "" if exports else place.title)
        if role <= Role.UNKNOWN and exports:
            role = Role.FILES
        yield replace(place, role=role, text=statement.text, calls=calls)
        if role is Role.CONTEXT:
            place = replace(place, context=(*place.context, statement.text))


def unchanged(piece: Piece) -> dict[str, str]:
    """The variables of a step that its script does not set again."""
    assigned = set(re.findall(r"\b(\w+)=", piece.text))
    return {name: value for name, value in piece.env.items() if name not in assigned}


def taken(script: str, env: Mapping[str, str], depth: int = 0) -> Iterator[Statement]:
    """Without the branches that cannot be taken."""
    for statement in statements(script):
        may_choose = statement.kind == "if_statement" and depth < MAX_NESTING
        branch = chosen_branch(statement.text, env) if may_choose else None
        yield from [statement] if branch is None else taken(branch, env, depth + 1)


def destination(statement: Statement) -> str | None:
    """Where a plain `cd` leads, with `/` for the repository's root."""
    match statement.commands:
        case (Command(("cd", target)),) if not target.startswith(("/", "~", "-")):
            path = re.sub(r"^\$\{?GITHUB_WORKSPACE\}?/?", "/", target)
            return None if re.search(r"[$*`]", path) else posixpath.normpath(path)
    return None


def restated(statement: Statement) -> tuple[Statement, ...]:
    text = rewritten(statement.text)
    return (statement,) if text == statement.text else statements(text)


def rewritten(text: str) -> str:
    for pattern, replacement in REWRITES if len(text) < LONGEST_REWRITTEN else ():
        text = pattern.sub(replacement, text)
    return text


def fused(pieces: list[Piece]) -> list[Piece]:
    """One check of all that neither installs nor is refused, in the order written."""
    apart = [piece for piece in pieces if piece.role is Role.INSTALL or piece.role >= Role.PACKAGE]
    together = [piece for piece in pieces if piece.role is not Role.INSTALL and piece.role < Role.PACKAGE]
    if not any(piece.role in CHECKS for piece in together):
        return pieces
    check = replace(
        together[0],
        role=max(piece.role for piece in together if piece.role in CHECKS),
        text="\n".join(piece.text for piece in together),
        calls=tuple(call for piece in together for call in piece.calls),
    )
    return [*apart, check]
