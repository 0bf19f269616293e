"""Decides what a statement is for, from everything that it would start."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from citriage.ecosystems.habits import Project, Role
from citriage.recipe.ecosystems import ECOSYSTEMS
from citriage.recipe.launchers import BUILD_WRAPPERS, folder_of, launcher_of, started_by
from citriage.recipe.shell import Command, Statement, Words, program_of, statements

MAX_DEPTH = 8
MAX_COMMANDS = 2_000
LONGEST_LINE = 300
GIT = r"git( -[cC] \S+| --\S+)*"
LOOPBACK = r".*(localhost|127\.0\.0\.1)\S*"

GENERAL = (
    (Role.NEUTRAL, r"\S+( --version| -V| -version)+$|(ruff|uv|golangci-lint) version"),
    (Role.NEUTRAL, r"(node|npm|yarn|pnpm|mvn) -v$|(python|rustc) -[vV]+$"),
    (Role.PUBLISH, rf"{GIT} (push|commit|tag -?[^-l]\S*)|(docker|podman|helm)( \S+)* (push|--push|login)"),
    (Role.REMOTE, r"gh \S+ (download|view|list|diff|checkout|status)"),
    (Role.PUBLISH, r"gh|aws|gcloud|gsutil|az|kubectl|helm (install|upgrade)|ssh|scp|sftp|rsync .*\S:\S*"),
    (Role.PUBLISH, r"(terraform|tofu) (apply|destroy)|pulumi|ansible-playbook|serverless|cdk|gem push"),
    (
        Role.PUBLISH,
        r"vercel|netlify|firebase|fly|flyctl|heroku|wrangler(?! (dev|types))|surge|semantic-release",
    ),
    (Role.UPLOAD, r"codecov\S*|coveralls|goveralls|sonar-scanner|cc-test-reporter|smokeshow|chromatic"),
    (Role.TEST, rf"(curl|wget) {LOOPBACK}"),
    (
        Role.PUBLISH,
        r"(curl|wget)( \S+)* (-X ?(POST|PUT|PATCH|DELETE)|-[dFT]|--(data|form|json|upload|post)\S*)",
    ),
    (Role.REMOTE, r"semgrep|snyk|trivy|grype|osv-scanner|lychee|fossa"),
    (Role.REMOTE, rf"curl|wget|{GIT} (clone|fetch|pull|submodule|lfs)"),
    (
        Role.SYSTEM,
        r"\$\{?SUDO\}?|sudo|apt|apt-get|add-apt-repository|dpkg|apk|yum|dnf|brew|choco|snap|nix\S*|systemctl",
    ),
    (Role.SYSTEM, r"docker|docker-compose|podman|service|conda|mamba|micromamba|sysctl|locale-gen"),
    (Role.LINT, rf"{GIT} diff\S*( \S+)* --(exit-code|quiet|check)|diff|cmp|shellcheck|actionlint|typos"),
    (Role.PREPARE, r"psql|createdb|createuser|pg_isready|redis-cli|sleep"),
    (Role.BUILD, r"gcc|cc|clang|g\+\+|cmake|meson|ninja|protoc|msgfmt"),
    (Role.CONTEXT, r"cd|pushd|popd|source|\.|set|shopt|trap|ulimit|umask|alias|eval"),
    (Role.FILES, rf"mkdir|install -\S+|cp|mv|rm|ln|touch|chmod|tar|unzip|sed -i\S*|{GIT} config"),
    (
        Role.NEUTRAL,
        r"echo|printf|cat|ls|pwd|which|command|type|env|printenv|true|false|:|exit|date|uname|tee",
    ),
    (Role.NEUTRAL, r"grep|sed|awk|cut|tr|sort|uniq|head|tail|wc|jq|find|test|dirname|basename|realpath|read"),
    (Role.NEUTRAL, r"git|nproc|df|du|free|tree|whoami|id|lscpu|sha\d+sum|mktemp|seq|wait|kill|return|shift"),
)
# For a command that no table knows: the name of its script, its target or, last, its step.
BY_NAME = (
    (Role.PUBLISH, r"deploy\w*|publish\w*|release|push|ship|promote|rollout|notify|announce"),
    (Role.UPLOAD, r"upload\w*|codecov|coveralls"),
    (Role.INSTALL, r"install\w*|ensure|bootstrap|deps|dependencies"),
    (
        Role.TEST,
        r"\w*tests?|testing|specs?|unit|integration|e2e|smoke|cover|cov|coverage|(?<![.\w-])ci(?![.\w-])",
    ),
    (
        Role.LINT,
        r"\w*lint\w*|\w*checks?|fmt|format\w*|style|types?|typing|verify|validate|vet|mypy|pyright|ruff|clippy",
    ),
    (Role.PREPARE, r"migrat\w+|seed"),
    (Role.BUILD, r"build|compile|generate|codegen|bundle"),
    (Role.INSTALL, r"setup(?!\.py)"),
    (Role.NEUTRAL, r"clean"),  # a fresh checkout is
)
RULES = [
    (role, re.compile(rf"(?:{pattern})(?!\S)"))
    for role, pattern in (*GENERAL, *(row for habits in ECOSYSTEMS for row in habits.roles))
]
NAMES = [(role, re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])", re.IGNORECASE)) for role, pattern in BY_NAME]
OTHER_HOST = re.compile(r"https?://(?!localhost|127\.|0\.0\.0\.0|\$)")
SELECTORS = {"tox": ("-e", "TOXENV"), "nox": ("-s", "NOXSESSION")}
SHELL_STATE = ("variable_assignment", "variable_assignments", "declaration_command", "unset_command")
SETS_STATE = re.compile(r"(^|[\s;])(export |cd |source |\w+=)")
CHECKS = (Role.UNKNOWN, Role.BUILD, Role.LINT, Role.TEST)


@dataclass(frozen=True)
class Call:
    """A command, with those that it starts."""

    words: Words
    project: Project
    inner: tuple["Call", ...]
    role: Role
    launcher: Words = ()
    """What puts the command in its environment, such as `uv run`."""
    settings: Words = ()
    """Each `NAME=value` before it, or before a command that starts it."""

    @property
    def program(self) -> str:
        return program_of(self.words[0])

    def reach(self) -> Iterator["Call"]:
        yield self
        for call in self.inner:
            yield from call.reach()


class Tracer:
    """Follows one statement through scripts and launchers, within fixed bounds."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self.env, self.left = env, MAX_COMMANDS
        self.above: list[Words] = []

    def calls(
        self, commands: Sequence[Command], project: Project, launcher: Words, inherited: Words
    ) -> Iterator[Call]:
        folders: dict[int | None, Project] = {None: project}
        for command in commands[: max(self.left, 0) + 1]:
            folder = folders.get(command.subshell, folders[None])
            program, *arguments = command.words
            named = re.fullmatch(r"\$\{?(\w+)\}?", program)
            words = (*((named and self.env.get(named[1], "").split()) or [program]), *arguments)
            if words[0] == "cd" and len(words) == 2 and "$" not in words[1]:
                folders[command.subshell] = folder.at(words[1])
            # A variable of some script has no value outside that script.
            own = (setting for setting in command.settings if not self.above or "$" not in setting)
            if words not in self.above:
                yield self.call(words, folder, launcher, (*inherited, *own))

    def call(self, words: Words, project: Project, launcher: Words, settings: Words) -> Call:
        self.left -= 1
        if self.left < 0 or len(self.above) > MAX_DEPTH:
            return Call(words, project, (), Role.UNKNOWN)
        known = None if is_own_program(words[0], project) else listed_role(self.with_selection(words))
        opens = known in (None, Role.CONTEXT, Role.SYSTEM) or words[0] == "env"
        script = started_by(words, project) if opens else None
        commands = tuple(command for found in statements(script or "") for command in found.commands)
        self.above.append(words)
        inner_launcher = launcher_of(words, [command.words for command in commands]) or launcher
        inner = tuple(self.calls(commands, folder_of(words, project), inner_launcher, settings))
        self.above.pop()
        role = combined(words, known, {call.role for call in inner})
        return Call(words, project, inner, role, launcher, settings)

    def with_selection(self, words: Words) -> Words:
        """`TOXENV=lint tox` means `tox -e lint`."""
        flag, variable = SELECTORS.get(program_of(words[0]), ("", ""))
        return (*words, flag, self.env[variable]) if variable in self.env else words


def trace(statement: Statement, project: Project, env: Mapping[str, str]) -> tuple[Call, ...]:
    return tuple(Tracer(env).calls(statement.commands, project, (), ()))


def is_own_program(word: str, project: Project) -> bool:
    """`scripts/test` is not the shell's `test`, while `.venv/bin/pytest` is pytest."""
    installed = re.search(r"bin/[^/]+$", word) and not project.has(word)
    return "/" in word and not installed and program_of(word) not in BUILD_WRAPPERS


@lru_cache(maxsize=4096)
def listed_role(words: Words) -> Role | None:
    line = " ".join((program_of(words[0]), *words[1:]))[:LONGEST_LINE]
    return next((role for role, pattern in RULES if pattern.match(line)), None)


def named_role(name: str) -> Role:
    return next((role for role, pattern in NAMES if pattern.search(name[:LONGEST_LINE])), Role.UNKNOWN)


def combined(words: Words, known: Role | None, inner: set[Role]) -> Role:
    if Role.PUBLISH in inner:
        return Role.PUBLISH
    if known is not None:
        return max({known, *inner})
    if not inner and any(map(OTHER_HOST.match, words)):
        return Role.REMOTE
    named = named_role(" ".join(program_of(word) for word in words[:4] if not re.search(r"^-|\s", word)))
    # A script that checks is worth running offline, whatever else some branch of it would like to do.
    found = inner & {Role.BUILD, Role.LINT, Role.TEST}
    if Role.PACKAGE in inner and found <= {Role.BUILD} and named is not Role.INSTALL:
        return Role.PACKAGE
    if found and (named is not Role.INSTALL or "test" in " ".join(words[:3])):
        hidden = Role.UNKNOWN in inner and named in (Role.TEST, Role.PUBLISH)
        return named if hidden or (named is Role.BUILD and Role.TEST not in found) else max(found)
    highest = max(inner - found, default=Role.UNKNOWN)
    if named is not Role.UNKNOWN and (highest <= Role.UNKNOWN or named is Role.PUBLISH):
        return named
    return highest if len(inner) == 1 or highest > Role.UNKNOWN else Role.UNKNOWN


def role_of(statement: Statement, calls: tuple[Call, ...], step_name: str = "") -> Role:
    role = max((call.role for call in calls), default=Role.NEUTRAL)
    if role >= Role.PACKAGE:
        return role
    if statement.kind == "background":
        return Role.PREPARE
    if statement.kind in (*SHELL_STATE, "function_definition"):
        return Role.CONTEXT
    if role is Role.UNKNOWN and statement.text.startswith("echo ") and "|" not in statement.text:
        return quiet_role(statement, Role.NEUTRAL)
    if role is Role.UNKNOWN:
        # A step's name is too weak a word to give a command the network.
        return role if (named := named_role(step_name)) <= Role.INSTALL else named
    return quiet_role(statement, role) if role < Role.UNKNOWN else role


def quiet_role(statement: Statement, role: Role) -> Role:
    """Commands that only print can still decide a step, or write a file."""
    tests = statement.kind in ("test_command", "negated_command") or re.match(r"(test|grep) ", statement.text)
    if re.search(r"\bexit [1-9]", statement.text) or (tests and statement.kind != "list"):
        return Role.LINT
    compound = statement.kind.endswith(("if_statement", "case_statement", "list"))
    if compound and "GITHUB_" not in statement.text and SETS_STATE.search(statement.text):
        return Role.CONTEXT
    writes = re.search(
        r""">\s*+(?!&|/dev/|"?\$\{?GITHUB_STEP)|\btee\b""", re.sub(r"'[^']*'", "", statement.text)
    )
    return max(role, Role.FILES) if writes and role is not Role.CONTEXT else role
