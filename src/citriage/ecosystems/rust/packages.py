"""Packages under Cargo."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import tomlkit

from citriage.ecosystems.packages import Entry, Format, Package, Project, closure
from citriage.ecosystems.releases import Pin, floor, gap, order, respell_caret
from citriage.ecosystems.tables import put_range, ranges_in, sections, strings_at, table_at
from citriage.toml_text import parse_toml
from citriage.workspace.lab import Tree

# Cargo has no command that lists versions, but it keeps each crate's index file. A vendor folder has none.
_LIST_RELEASES = """
cargo update --dry-run >/dev/null 2>&1 || true
{{ find "${{CARGO_HOME:-$HOME/.cargo}}/registry/index" {sources} -type f -ipath {index} -exec cat {{}} +
  find {sources} /dev/null -maxdepth 2 -path {vendored} -exec grep -m1 '^version' {{}} \\;
}} 2>/dev/null || true
"""


class CargoToml:
    _KINDS = ("dependencies", "dev-dependencies", "build-dependencies")
    _TABLES = (*_KINDS, "workspace.dependencies", *(f"target.*.{kind}" for kind in _KINDS))

    def entries(self, file: str, text: str) -> Iterator[Entry]:
        for section, table in sections(parse_toml(text), self._TABLES):
            yield from (Entry(file, section, name, spec, key) for key, name, spec in ranges_in(table))

    def put(self, text: str, entry: Entry) -> str:
        document = tomlkit.parse(text)
        put_range(table_at(document, entry.section), entry.written or entry.name, entry.spec)
        return document.as_string()


class RustProject(Project):
    MARKERS = re.compile(r"(^|/)Cargo\.toml$")
    STALE = re.compile(r"lock file \S+ (needs to be updated but|because) --(locked|frozen) was passed")
    UNMET = re.compile(r"failed to select a version for")
    MISSING = re.compile(
        r"(?:(?:undeclared|unlinked|missing) crate(?: or module)?|no external crate|crate for) `(\w+)`"
    )
    LOGGED = re.compile(
        r"(?:Compiling|Checking|Downloaded) (?P<name>[\w-]+) v(?P<version>\d[\w.+-]*)\r?$", re.M
    )
    SOURCES = (".rs",)
    IMPORT = re.compile(r"\b(?:mod |extern crate |(?=\w+::))(\w+)")
    UNBUILT = re.compile(r"(?:could not compile|failed to run custom build command for) `([\w-]+)")
    OUR_LACK = re.compile(
        r"requires rustc|feature `edition\d+` is required|pkg-config|linker `\w+` not found"
    )

    def provider(self, module: str) -> str:
        known = (entry.name for entry in self.entries if entry.name.replace("-", "_") == module)
        return next(known, module)

    def is_exact(self, spec: str) -> bool:
        return spec.startswith("=")

    def is_root(self) -> bool:
        return bool(self.locks) or "workspace" in self._toml("Cargo.toml")

    def _toml(self, name: str) -> dict[str, Any]:
        return self.toml(self.path(name))

    @cached_property
    def locks(self) -> list[str]:
        return self.matching(["."], "Cargo.lock")

    @cached_property
    def manifests(self) -> dict[str, Format]:
        members = strings_at(self._toml("Cargo.toml"), "workspace.members")
        return dict.fromkeys(self.matching([".", *members], "Cargo.toml"), CargoToml())

    def installed(self, tree: Tree) -> list[Package]:
        answer = json.loads(self.ask(tree, "cargo metadata --format-version 1") or '{"packages": []}')
        return [
            _crate(each) for each in answer["packages"] if re.match("registry|sparse", each["source"] or "")
        ]

    def releases(self, tree: Tree, name: str, installed: Sequence[Package]) -> list[str]:
        settings = self._toml(".cargo/config.toml") or self._toml(".cargo/config")
        sources = shlex.join(
            f"./{each}" if each[:1] != "/" else each for _, each in sections(settings, _SOURCES)
        )
        index, vendored = shlex.quote(f"*/index/*/{name}"), shlex.quote(f"*/{name}-[0-9]*/Cargo.toml")
        answer = self.ask(tree, _LIST_RELEASES.format(sources=sources, index=index, vendored=vendored))
        lines = [line for line in re.split(r"[\0\n]", answer) if not re.search(r'"yanked":\s*true', line)]
        return re.findall(r'(?:"vers":|^version =)\s*"([^"]+)"', "\n".join(lines), re.M)

    def swap(self, tree: Tree, pins: Sequence[Pin], installed: Sequence[Package]) -> bool:
        """Each swap starts from the red run's lock, so that the copy to replace is there."""
        saved = shlex.quote(f"{tree.scratch_inside}/Cargo.lock")
        self.run(tree, f"[ -f {saved} ] || {{ cargo fetch; cp Cargo.lock {saved}; }}; cp {saved} Cargo.lock")
        direct = [pin for pin in pins if self.governing(pin, installed)]
        for file, content in self.edited(self.pinned(direct, installed)).items():
            tree.write(file, content)
        return self.lock(tree, pins) and self.run(tree, "cargo fetch")

    def lock(self, tree: Tree, pins: Sequence[Pin]) -> bool:
        return self.run(tree, "\n".join([*map(_update, pins), "cargo update --workspace"]))

    def governing(self, pin: Pin, installed: Sequence[Package]) -> list[Entry]:
        entries = super().governing(pin, installed)
        if pin.replaces and sum(each.name == pin.name for each in installed) > 1:
            return [
                entry for entry in entries if _are_compatible(floor(entry.spec) or pin.replaces, pin.replaces)
            ]
        return entries

    def respell(self, entry: Entry, pin: Pin) -> str:
        return respell_caret(entry.spec, pin, joint=", ", caret="", exactly="=")

    def hold(self, pin: Pin, installed: Sequence[Package]) -> list[Entry]:
        """A committed lock holds it by itself, unless CI renews the lock."""
        if self.locks and not re.search(r"cargo (\+\S+ )?(update|generate-lockfile)", self.commands):
            return []
        bringers = [entry for entry in self.entries if pin.name in closure([entry.name], installed)]
        spec = respell_caret("", pin, joint=", ", caret="", exactly="=")
        places = [entry for entry in (*bringers, *self.entries) if entry.section[0] != "workspace"]
        return [Entry(place.file, place.section, pin.name, spec) for place in places[:1]]

    def declare(self, pin: Pin) -> Entry | None:
        spec = respell_caret("", pin, joint=", ", caret="", exactly="=")
        is_package = "package" in self._toml("Cargo.toml")
        return Entry(self.path("Cargo.toml"), ("dependencies",), pin.name, spec) if is_package else None


_SOURCES = ("source.*.local-registry", "source.*.directory")


def _update(pin: Pin) -> str:
    """An earlier update may already have moved the copy."""
    copies = dict.fromkeys(
        [f"{pin.name}@{pin.replaces or pin.version}", f"{pin.name}@{pin.version}", pin.name]
    )
    return " || ".join(
        shlex.join(["cargo", "update", "-p", copy, "--precise", pin.version]) for copy in copies
    )


def _are_compatible(one: str, other: str) -> bool:
    return gap(one, other) > (0 if order(one).major else 1)


def _crate(found: dict[str, Any]) -> Package:
    name, version = found["name"], found["version"]
    needs = tuple(each["name"] for each in found["dependencies"] if each["kind"] != "dev")
    return Package(
        name, version, (name.replace("-", "_"),), (f"/{name}-{version}/", f"vendor/{name}/"), needs
    )
