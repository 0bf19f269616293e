"""Turns pieces of scripts into a recipe's steps."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from citriage.checks.model import SETUP
from citriage.ecosystems.habits import Fetch, Project, Role, quote, spell
from citriage.recipe.ecosystems import ECOSYSTEMS
from citriage.recipe.expressions import Late
from citriage.recipe.model import NotRun, Recipe, Service, Step
from citriage.recipe.pieces import Piece, rewritten
from citriage.recipe.roles import Call, listed_role, trace
from citriage.recipe.shell import statements

INSTALLER_SETTING = re.compile(
    r"UV_|TOX|NOX|PIP_|POETRY_|HATCH_|PRE_COMMIT_|P?NPM_|NODE_ENV|YARN_|BUN_|CARGO_|GO|MAVEN_|JAVA_HOME",
    re.IGNORECASE,
)
CHANGES_VERSIONS = frozenset({"update", "lock", "generate-lockfile", "add", "get", "remove", "uninstall"})


@dataclass(frozen=True)
class Check:
    piece: Piece
    before: tuple[Piece, ...] = ()
    """Builds and servers. They are part of the check, so that it tells the truth when run alone."""


@dataclass(frozen=True)
class Draft:
    origin: str
    setup: Sequence[Piece] = ()
    checks: Sequence[Check] = ()
    toolchains: Mapping[str, str] = field(default_factory=dict)
    tools: Mapping[str, str] = field(default_factory=dict)
    services: Sequence[Service] = ()
    not_run: Sequence[NotRun] = ()
    withheld: Sequence[str] = ()

    def has(self, *roles: Role) -> bool:
        return any(check.piece.role in roles for check in self.checks)

    def checking(self) -> list[Piece]:
        """Each part of the checks, once."""
        return list(
            {id(part): part for check in self.checks for part in (*check.before, check.piece)}.values()
        )

    def leaves_out(self, reason: str) -> bool:
        return any(entry.reason == reason for entry in self.not_run)


def short(name: str) -> str:
    return " ".join(name.split())[:60].strip()


def piece_for(command: str, title: str, role: Role, project: Project, env: Mapping[str, str]) -> Piece:
    """A command that is to be run as it stands."""
    calls = tuple(call for statement in statements(command) for call in trace(statement, project, env))
    return Piece(role, command, title, project.directory, env, calls=calls)


def merged(drafts: Sequence[Draft]) -> Draft:
    """Where they disagree on a version or a port, the earliest wins."""
    last_first = drafts[::-1]
    return Draft(
        ", ".join(dict.fromkeys(draft.origin for draft in drafts if draft.origin)),
        setup=[piece for draft in drafts for piece in draft.setup],
        checks=[check for draft in drafts for check in draft.checks],
        toolchains={name: version for draft in last_first for name, version in draft.toolchains.items()},
        tools={name: version for draft in last_first for name, version in draft.tools.items()},
        services=list({service.port: service for draft in last_first for service in draft.services}.values()),
        not_run=[entry for draft in drafts for entry in draft.not_run],
        withheld=[name for draft in drafts for name in draft.withheld],
    )


def finish(draft: Draft) -> Recipe:
    fetching = [piece for part in draft.checking() for piece in fetches(part)]
    setup = [*tool_steps(draft), *map(step_of, [*draft.setup, *fetching])]
    python = draft.toolchains.get("python", "")
    return Recipe(
        origin=draft.origin,
        setup=distinct((on_one_python(step, python) for step in setup), as_installer),
        checks=distinct(
            (on_one_python(check_step(check), python) for check in draft.checks), Step.model_dump_json
        ),
        toolchains=dict(draft.toolchains),
        services=tuple(draft.services),
        not_run=tuple(dict.fromkeys(draft.not_run)),
        withheld=tuple(dict.fromkeys(draft.withheld)),
    )


def on_one_python(step: Step, version: str) -> Step:
    """uv makes the environment anew for each Python that it is asked for, and merged jobs share one."""
    if not re.fullmatch(r"3\.[\d.]+", version):
        return step
    command = re.sub(r"(\buvx? .*(?:--python|-p)[ =])3\.[\d.]+(?!\S)", rf"\g<1>{version}", step.command)
    env = {
        name: version if name == "UV_PYTHON" and value[:2] == "3." else value
        for name, value in step.env.items()
    }
    return step.model_copy(update={"command": command, "env": env})


def tool_steps(draft: Draft) -> Iterator[Step]:
    """Installs each tool that is used before any step installs it."""
    seen: set[str] = set()
    for piece in [*draft.setup, *draft.checking()]:
        for call in piece.reach():
            from_path = "/" not in call.words[0] and not call.launcher
            if from_path and call.program not in seen and (command := provider(call, draft.tools)):
                yield Step(name=f"install {call.program}", command=command)
            seen.add(call.program)
            if call.role is Role.INSTALL:
                seen |= {re.split(r"[@=<>~\[]", word)[0] for word in call.words}


def provider(call: Call, versions: Mapping[str, str]) -> str | None:
    version = versions.get(call.program, versions.get(call.program.removesuffix("x")))
    return next(
        filter(None, (habits.provide(call.program, version, call.project) for habits in ECOSYSTEMS)), None
    )


def fetches(piece: Piece) -> Iterator[Piece]:
    context = tuple(line for line in piece.context if not line.startswith(("cd ", "pushd ", "popd")))
    for call in piece.reach():
        # A variable of some script that the check starts has no value outside that script.
        is_known = call.launcher or call in piece.calls or "$" not in spell(call.words)
        settings = [f"export {setting}" for setting in call.settings if INSTALLER_SETTING.match(setting)]
        commands = downloads(call) if is_known else []
        for command in commands if commands and (call in piece.calls or call.project.exists()) else ():
            text, directory = "\n".join([*settings, command]), call.project.directory
            yield replace(piece, text=text, title=short(command), directory=directory, context=context)


def downloads(call: Call) -> list[str]:
    fetch = fetch_for(call)
    return [*filter(None, (inner_install(call), launched(call, fetch.command) if fetch else None))]


def fetch_for(call: Call) -> Fetch | None:
    words = (call.program, *call.words[1:])
    return next(filter(None, (habits.fetch(words, call.project) for habits in ECOSYSTEMS)), None)


def launched(call: Call, command: str) -> str:
    """Starts the call's program just as the call does."""
    program, _, arguments = command.partition(" ")
    own = call.words[0] if "$" not in call.words[0] else program
    return f"{spell([*call.launcher, own])} {arguments}" if program == call.program else command


def inner_install(call: Call) -> str | None:
    """An install deep in a check, perhaps on a branch that is never taken."""
    is_install = call.role is listed_role(call.words) is Role.INSTALL and not call.inner
    if not is_install or CHANGES_VERSIONS.intersection(call.words[1:3]):
        return None
    return f"{rewritten(spell([*call.launcher, *call.words]))} || true"


def script_of(piece: Piece, env: Mapping[str, str]) -> str:
    exports = [f"export {name}={as_word(value)}" for name, value in env.items() if name.isidentifier()]
    return "\n".join([*exports, *piece.context, piece.text])


def as_word(value: str) -> str:
    return quote(value) if isinstance(value, Late) else shlex.quote(value)


def step_of(piece: Piece) -> Step:
    late = {name: value for name, value in piece.env.items() if isinstance(value, Late)}
    plain = {name: value for name, value in piece.env.items() if name not in late}
    return Step(name=piece.title, command=script_of(piece, late), directory=piece.directory, env=plain)


def check_step(check: Check) -> Step:
    parts = (*check.before, check.piece)
    found = [fetch for part in parts for call in part.reach() if (fetch := fetch_for(call))]
    offline = {
        name: Late(value) if "$" in value else value
        for fetch in found
        for name, value in fetch.offline.items()
    }
    step = step_of(replace(check.piece, env={**offline, **check.piece.env}))
    lines = [inlined(part, check.piece) for part in check.before]
    return step.model_copy(update={"command": "\n".join([*lines, step.command])})


def inlined(part: Piece, host: Piece) -> str:
    own = {
        name: value
        for name, value in part.env.items()
        if host.env.get(name) != value or isinstance(value, Late)
    }
    if not own and not part.context and part.directory == host.directory:
        return part.text
    return f'(\ncd "$GITHUB_WORKSPACE"/{shlex.quote(part.directory)}\n{script_of(part, own)}\n)'


def distinct(steps: Iterable[Step], identity: Callable[[Step], object]) -> tuple[Step, ...]:
    """Each step once, under a name of its own."""
    unique: dict[object, Step] = {}
    for step in steps:
        unique.setdefault(identity(step), step)
    uses = Counter([SETUP])
    named = []
    for step in unique.values():
        name = step.name
        while uses[name]:
            uses[step.name] += 1
            name = f"{step.name} ({uses[step.name]})"
        uses[name] += 1
        named.append(step.model_copy(update={"name": name}))
    return tuple(named)


def as_installer(step: Step) -> object:
    settings = [
        pair for pair in step.env.items() if INSTALLER_SETTING.match(pair[0]) or pair[0] in step.command
    ]
    return step.command, step.directory, *settings
