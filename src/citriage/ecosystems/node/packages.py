"""Packages under npm, pnpm, Yarn and bun."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import resources

from citriage.ecosystems.node.manifests import load_yaml
from citriage.ecosystems.node.ranges import DIRECT, PackageJson, PnpmWorkspace
from citriage.ecosystems.packages import Entry, Format, Package, Project, Section
from citriage.ecosystems.releases import Pin, respell_caret
from citriage.ecosystems.tables import strings_at
from citriage.workspace.lab import Tree


@dataclass(frozen=True)
class _Manager:
    install: str
    lock: str
    versions: str
    overrides: Section
    beneath: str | None = None
    """The key of an override that holds under one parent only."""
    node: str = "node"


_MANAGERS = {
    "npm": _Manager(
        "npm install --force --no-audit",
        "npm install --package-lock-only --ignore-scripts --no-audit",
        "npm view {} versions --json",
        ("overrides",),
    ),
    "pnpm": _Manager(
        "pnpm install --no-frozen-lockfile",
        "pnpm install --no-frozen-lockfile --lockfile-only --ignore-scripts",
        "pnpm view {} versions --json",
        ("pnpm", "overrides"),
        "{parent}>{name}",
    ),
    "yarn": _Manager(
        "yarn install",
        "yarn install --ignore-scripts",
        "yarn info {} versions --json",
        ("resolutions",),
        "**/{parent}/{name}",
    ),
    "berry": _Manager(
        "yarn install --no-immutable",
        "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install --mode update-lockfile",
        "yarn npm info {} --fields versions --json",
        ("resolutions",),
        "{parent}/{name}",
        node="yarn node",
    ),
    "bun": _Manager(
        "bun install",
        "bun install --lockfile-only",
        "bun info {} versions --json",
        ("overrides",),
        "{name}",
        node="$(command -v node || echo bun)",
    ),
}
_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_NAME = r"(?:@[\w.-]+/)?\w[\w.-]*"
_TARBALL = re.compile(rf'"(https?://[^"]+?)/{_NAME}/-/')
_WELL_KNOWN = """
ajv axios chalk commander cors date-fns dayjs debug dotenv express fs-extra glob js-yaml lodash luxon minimatch
minimist moment ms nanoid picocolors qs semver supertest tslib uuid ws yaml yargs zod
"""


class NodeProject(Project):
    MARKERS = re.compile(r"(^|/)package\.json$")
    STALE = re.compile(
        r"`npm ci` can only install packages when|ERR_PNPM_(OUTDATED_LOCKFILE|LOCKFILE_CONFIG_MISMATCH)"
        r"|Your lockfile needs to be updated|lockfile would have been modified|lockfile had changes, but"
    )
    UNMET = re.compile(
        r"ERESOLVE unable|ERESOLVE could|No matching version|Couldn't find any versions|No version matching"
        r"|^.*No candidates found|ERR_PNPM_PEER_DEP_ISSUES",
        re.M,
    )
    MISSING = re.compile(
        rf"(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)|Can't resolve) ['\"]?({_NAME})"
    )
    LOGGED = re.compile(
        rf"(?:^|\s)(?:\+|[├└]─+┬?) (?P<name>{_NAME})[@ ](?P<version>\d+\.\d+\.\d+[\w.+-]*)", re.M
    )
    SOURCES = (".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx")
    IMPORT = re.compile(r"""\b(?:from|import|require)[ (]*['"]([^'"\n]+)['"]""")
    UNLOADABLE = re.compile(r"ERR_REQUIRE_ESM|Cannot use import statement outside a module")
    UNBUILT = re.compile(rf"(?:npm (?:ERR!|error) path \S*|^error \S*)node_modules/({_NAME})(?::|$)", re.M)
    OUR_LACK = re.compile(r"gyp ERR!|EBADENGINE|UNSUPPORTED_ENGINE|The engine \"node\"|ENOTFOUND|EAI_AGAIN")
    KEEP_SWAPS = {"npm_config_verify_deps_before_run": "false"}

    def is_runner(self, name: str) -> bool:
        return bool(re.fullmatch(r"(ts-|babel-)?jest|vitest|mocha|ava|tap|chai|c8|nyc|tsx|ts-node", name))

    def is_well_known(self, name: str) -> bool:
        return name in _WELL_KNOWN.split()

    def is_root(self) -> bool:
        return bool(self.locks or self._members)

    @cached_property
    def _any_locks(self) -> list[str]:
        return [lock for lock in map(self.path, _LOCKS) if lock in self.files]

    @cached_property
    def _tool(self) -> str:
        """The one that installs, else the one whose lock is there: a project may carry another's old lock."""
        installs = re.findall(
            r"\b(npm|pnpm|yarn|bun) (?:ci|i|install)\b(?![^\n&;]* (?:-g|--global))", self.commands
        )
        locked = [_LOCKS[posixpath.basename(lock)] for lock in self._any_locks]
        named = re.findall(r"\b(pnpm|yarn|bun)\b", self.commands)
        return str([*(tool for tool in locked if tool in installs), *installs, *locked, *named, "npm"][0])

    @cached_property
    def _manager(self) -> _Manager:
        is_berry = self.path(".yarnrc.yml") in self.files or "__metadata:" in self.text(
            self.path("yarn.lock")
        )
        return _MANAGERS["berry" if self._tool == "yarn" and is_berry else self._tool]

    @cached_property
    def _members(self) -> list[str]:
        """The manifests of the workspace's packages."""
        return self.matching(self._workspaces(), "package.json")

    def _workspaces(self) -> Iterator[str]:
        with suppress(ValueError):
            yield from strings_at(
                json.loads(self.text(self.path("package.json"))), "workspaces", "workspaces.packages"
            )
            yield from strings_at(load_yaml(self.text(self.path("pnpm-workspace.yaml"))), "packages")

    @cached_property
    def locks(self) -> list[str]:
        return [lock for lock in self._any_locks if _LOCKS[posixpath.basename(lock)] == self._tool]

    @cached_property
    def manifests(self) -> dict[str, Format]:
        found: dict[str, Format] = dict.fromkeys([self.path("package.json"), *self._members], PackageJson())
        workspace = self.path("pnpm-workspace.yaml")
        return found | ({workspace: PnpmWorkspace()} if workspace in self.files else {})

    def installed(self, tree: Tree) -> list[Package]:
        script = f"{tree.scratch_inside}/inventory.cjs"
        tree.write(script, resources.files(__package__).joinpath("inventory.cjs").read_bytes())
        arguments = shlex.join([script, tree.inside, self.path("package.json"), *self._members])
        return self.ask_for_packages(tree, f"{self._manager.node} {arguments}")

    def releases(self, tree: Tree, name: str, installed: Sequence[Package]) -> list[str]:
        if not re.fullmatch(_NAME, name):
            return []
        return re.findall(r'"(\d+\.\d+\.\d+[\w.+-]*)"', self.ask(tree, self._manager.versions.format(name)))

    def swap(self, tree: Tree, pins: Sequence[Pin], installed: Sequence[Package]) -> bool:
        for file, content in self.edited(self.pinned(pins, installed)).items():
            tree.write(file, content)
        return self.run(tree, self._like_set_up(self._manager.install))

    def lock(self, tree: Tree, pins: Sequence[Pin]) -> bool:
        """The lock keeps its own way with addresses, whatever the operator's settings say."""
        has_addresses = any(_TARBALL.search(self.text(lock)) for lock in self.locks)
        style = f"export npm_config_omit_lockfile_registry_resolved={str(not has_addresses).lower()}\n"
        return self.run(tree, style * (self._tool == "npm") + self._like_set_up(self._manager.lock))

    def without_mirror(self, lock: str, text: str, mirror: str) -> str:
        """Every registry lays its files out alike, and the checksum still guards each."""
        old = _TARBALL.search(self.text(lock))
        mirrored = re.compile(rf'(?<="){re.escape(mirror.rstrip("/"))}(/[^"]*)')
        return mirrored.sub(lambda address: old[1] + address[1] if old else "", text)

    def _like_set_up(self, command: str) -> str:
        options = re.findall(
            r"--legacy-peer-deps|--ignore-(?:scripts|engines)|--registry[= ]\S+", self.commands
        )
        return " ".join([command, *(option for option in dict.fromkeys(options) if option not in command)])

    def governing(self, pin: Pin, installed: Sequence[Package]) -> list[Entry]:
        """In a workspace, another member may well use another major version."""
        entries = super().governing(pin, installed)
        if not pin.asked_by:
            return entries
        return [entry for entry in entries if entry.section[0] not in DIRECT or entry.file in pin.asked_by]

    def respell(self, entry: Entry, pin: Pin) -> str:
        return respell_caret(entry.spec, pin, joint=" ")

    def hold(self, pin: Pin, installed: Sequence[Package]) -> list[Entry]:
        manager, spec = self._manager, respell_caret("", pin, joint=" ")
        file, section = self._place_for_overrides()
        askers = {asker for each in installed if each.name == pin.name for asker in each.asked_by}
        if not pin.asked_by or askers <= set(pin.asked_by) - set(self.manifests):
            return [Entry(file, section, pin.name, spec)]
        parents = [asker for asker in dict.fromkeys(pin.asked_by) if asker not in self.manifests]
        if manager.beneath is None:
            return [Entry(file, (*section, parent), pin.name, spec) for parent in parents]
        return [
            Entry(file, section, manager.beneath.format(parent=each, name=pin.name), spec) for each in parents
        ]

    def _place_for_overrides(self) -> tuple[str, Section]:
        """pnpm reads them from one file only, and from version 11 on no longer from package.json."""
        manifest, workspace = self.path("package.json"), self.path("pnpm-workspace.yaml")
        is_recent = re.search(r'"pnpm@(1[1-9]|[2-9]\d)\.', self.text(manifest)) and workspace in self.files
        if is_recent or re.search(r"^overrides:", self.text(workspace), re.M):
            return workspace, ("overrides",)
        return manifest, self._manager.overrides

    def declare(self, pin: Pin) -> Entry | None:
        return Entry(
            self.path("package.json"), ("dependencies",), pin.name, respell_caret("", pin, joint=" ")
        )
