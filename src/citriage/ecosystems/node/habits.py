"""Node's habits: npm, pnpm, Yarn and bun."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from citriage.ecosystems.habits import (
    Fetch,
    Habit,
    Habits,
    Project,
    Role,
    operands,
    option,
    quote,
    spell,
    unless_present,
)

MANAGERS = ("npm", "pnpm", "yarn", "bun")
MANAGER = r"(npm|pnpm|yarn|bun)( -\S+( [^-]\S*)??)*"
ROLES = (
    (Role.PUBLISH, rf"{MANAGER}( npm)? (publish|unpublish|deprecate|dist-tag|version|login|adduser)"),
    (Role.PUBLISH, r"(lerna|changeset|vsce|ovsx|jsr) (publish|version)|release-it|np|gh-pages|pkg-pr-new"),
    (
        Role.REMOTE,
        rf"{MANAGER}( npm)? (audit|outdated|view)|(playwright|cypress) install(-deps)?|nvm|nx-cloud",
    ),
    (Role.NEUTRAL, rf"{MANAGER} (ls|list|why|store|cache|bin|root|config get)|corepack (?!pnpm|yarn|npm)\S+"),
    (Role.INSTALL, rf"{MANAGER} (ci|clean-install|install|i|add|fetch|rebuild|link|config|set|update)"),
    (Role.INSTALL, rf"{MANAGER} (uninstall|rm|remove)|yarn( --\S+( \d+)?)*$|yarn workspaces focus"),
    (Role.PACKAGE, rf"{MANAGER} pack"),
    (Role.UPLOAD, r"(c8|nyc) (report|merge)"),
    (Role.PREPARE, r"prisma (migrate|db)|knex (migrate|seed)\S*|drizzle-kit (push|migrate)|wait-on"),
    (Role.TEST, r"jest|vitest|mocha|ava|tap|tape|uvu|jasmine|karma|borp|c8|nyc"),
    (Role.TEST, r"(bun|deno|playwright) test|(node|tsx)( \S+)* --test"),
    (Role.LINT, r"eslint|prettier|biome|oxlint|xo|standard|stylelint|tsd|knip|dprint|vue-tsc|svelte-check"),
    (Role.LINT, rf"tsc .*--noEmit|deno (lint|fmt|check)|{MANAGER} dedupe"),
    (Role.BUILD, r"tsc|tsup|rollup|webpack|esbuild|babel|(vite|next|bun) build|prisma generate"),
)
VALUED = "--workspace --filter -F --prefix -C --dir --cwd -p --package --loglevel"
# Options that run a script in the packages of a workspace, whose manifests then hold its text.
ELSEWHERE = re.compile(r"(-r|--recursive|--filter|-F|--workspaces?|-ws|workspaces?)(=.*)?")
LOCKS = (
    ("pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"),
    ("bun.lock", "bun", "bun install --frozen-lockfile"),
    ("bun.lockb", "bun", "bun install --frozen-lockfile"),
    ("yarn.lock", "yarn", "yarn install --frozen-lockfile"),
    ("package-lock.json", "npm", "npm ci"),
    ("npm-shrinkwrap.json", "npm", "npm ci"),
    ("pnpm-workspace.yaml", "pnpm", "pnpm install"),
)
SCRIPTS = {
    "test": ("test",),
    "typecheck": ("typecheck", "type-check", "check-types", "check:types"),
    "lint": ("lint",),
    "format": ("format:check", "check:format", "format-check", "fmt:check", "prettier:check"),
}
EVERY_PACKAGE = {
    "npm": "npm test --workspaces --if-present",
    "pnpm": "pnpm --recursive --no-bail test",
    "yarn": "yarn workspaces run test",
    "bun": "bun run --filter '*' test",
}


def habit(project: Project) -> Habit | None:
    if not project.has("package.json"):
        return None
    named = declared_manager(project)[0] or "npm"
    locked = (row[1:] for row in LOCKS if project.has(row[0]))
    manager, install = next(locked, (named, f"{named} install"))
    scripts = {name for name, text in scripts_of(project).items() if "no test specified" not in text}
    checks = {
        check: f"{manager} run {script}"
        for check, names in SCRIPTS.items()
        for script in names
        if script in scripts
    }
    if "test" not in checks and (test := unscripted_test(project, manager)):
        checks = {"test": test} | checks
    return Habit([install], checks) if checks else None


def unscripted_test(project: Project, manager: str) -> str | None:
    if project.has("pnpm-workspace.yaml") or "workspaces" in project.table("package.json"):
        return EVERY_PACKAGE[manager]
    if any(re.search(r"\.test\.[cm]?[jt]s$", path) for path in project.files()):
        return "bun test" if manager == "bun" else "node --test"
    return None


def scripts_of(project: Project) -> dict[str, str]:
    return {name: str(text) for name, text in project.table("package.json", "scripts").items()}


def declared_manager(project: Project) -> tuple[str, str]:
    field = project.table("package.json").get("packageManager") or project.root.table("package.json").get(
        "packageManager"
    )
    found = re.match(rf"({'|'.join(MANAGERS)})@(\d[\w.-]*)", str(field))
    return (found[1], found[2]) if found else ("", "")


def launched(words: Sequence[str]) -> Sequence[str]:
    """The command that `npx` and its likes are given."""
    if words[0] in ("npx", "pnpx", "bunx", "corepack"):
        return operands(words[1:], VALUED)
    rest = operands(words[1:], VALUED) if words[0] in MANAGERS else ()
    return operands(rest[1:], VALUED) if rest and rest[0] in ("exec", "dlx", "x") else ()


def unversioned(package: str) -> str:
    return re.sub(r"(?<=.)@.*", "", package)


def expand(words: Sequence[str], project: Project) -> str | None:
    if command := launched(words):
        return spell([unversioned(command[0]), *command[1:]])
    if words[0] in ("run-s", "run-p", "npm-run-all"):
        names = [name for name in scripts_of(project) if any(fnmatchcase(name, word) for word in words[1:])]
        return "\n".join(f"npm run {quote(name)}" for name in names) or None
    return script_text(words, project) if words[0] in MANAGERS else None


def script_text(words: Sequence[str], project: Project) -> str | None:
    rest = operands(words[1:], f"{VALUED} -w" if words[0] == "npm" else VALUED)
    explicit = bool(rest) and rest[0] in ("run", "run-script")
    rest = operands(rest[1:], VALUED) if explicit else rest
    if not rest or (words[0], rest[0], explicit) == ("bun", "test", False):
        return None
    spread = any(map(ELSEWHERE.fullmatch, words))
    for_packages = (
        [project.root.at(path).at("..") for path in sorted(project.paths) if path.endswith("/package.json")]
        if spread
        else []
    )
    texts = [
        scripts[name]
        for package in for_packages or [project.at(option(words, "--prefix", "-C", "--dir", "--cwd") or ".")]
        if rest[0] in (scripts := scripts_of(package))
        for name in (f"pre{rest[0]}", rest[0], f"post{rest[0]}")
        if name in scripts
    ]
    # All but npm also start an installed program by its name.
    return "\n".join(dict.fromkeys(texts)) or (None if words[0] == "npm" or spread else spell(rest))


def fetch(words: Sequence[str], project: Project) -> Fetch | None:
    command = launched(words)
    if not command or words[0] == "corepack" or "exec" in words[:2]:
        return None
    package = unversioned(
        option(words, "-p", "--package") or {"tsc": "typescript"}.get(command[0], command[0])
    )
    installed = re.compile(rf'["/]{re.escape(package)}"\s*:')
    if "dlx" not in words and any(
        installed.search(at.text("package.json")) for at in (project, project.root)
    ):
        return None
    start = spell(words[: len(words) - len(command) + 1])
    return Fetch(f"npm_config_yes=true {start} --version >/dev/null || true", {"npm_config_offline": "true"})


def provide(program: str, version: str | None, project: Project) -> str | None:
    """Installs the version that corepack would download on first use."""
    tool = {"pnpx": "pnpm", "bunx": "bun"}.get(program, program)
    if tool not in ("pnpm", "yarn", "bun"):
        return None
    name, declared = declared_manager(project)
    version = version or (declared if name == tool else "")
    package = "@yarnpkg/cli-dist" if tool == "yarn" and version and not version.startswith("1") else tool
    install = 'npm install --global --force --prefix "$HOME/.local" '
    if not version:
        return unless_present(tool, install + package)
    is_there = f'[ "$(cd / && {tool} --version 2>/dev/null)" = {quote(version)} ]'
    return f"{is_there} || {install}{quote(f'{package}@{version}')}"


HABITS = Habits("Node", habit, ROLES, fetch, expand, provide, [(r"^corepack (pnpm|yarn|npm)\b", r"\1")])
