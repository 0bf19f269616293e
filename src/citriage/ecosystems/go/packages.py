"""Go modules."""

import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cached_property

from citriage.ecosystems.packages import Entry, Format, Package, Project
from citriage.ecosystems.releases import Pin
from citriage.workspace.lab import Tree

_REQUIRE = re.compile(r"^require[ \t]*(\((?s:.*?)^\)|.*)", re.M)
_MODULE = re.compile(r'^[ \t]*"?(\w[^\s"]*)"?[ \t]+(v\d\S*)', re.M)


class GoMod:
    def entries(self, file: str, text: str) -> Iterator[Entry]:
        for block in _REQUIRE.findall(text):
            yield from (Entry(file, (), name, version) for name, version in _MODULE.findall(block))

    def put(self, text: str, entry: Entry) -> str:
        """`go mod tidy` then moves a new line to its place."""
        own = re.compile(rf'(?<=[\s"])({re.escape(entry.name)}"?[ \t]+)v\d\S*')
        if not any(each.name == entry.name for each in self.entries(entry.file, text)):
            return f"{text.rstrip()}\n\nrequire {entry.name} {entry.spec}\n"
        return _REQUIRE.sub(lambda block: own.sub(lambda line: line[1] + entry.spec, block[0]), text)


class GoProject(Project):
    MARKERS = re.compile(r"(^|/)go\.mod$")
    STALE = re.compile(
        r"missing go\.sum entry|updates to go\.(mod|sum) needed|^diff current/go\.(mod|sum)", re.M
    )
    UNMET = re.compile(r"^.*\S@v\d\S*: (reading|invalid version|unknown revision)", re.M)
    MISSING = re.compile(r"no required module provides package ([^\s;:]+)")
    LOGGED = re.compile(r"go: downloading (?P<name>\S+) (?P<version>v\d\S*)")
    SOURCES = (".go",)
    IMPORT = re.compile(r'^(?:import)?[ \t]+(?:[\w.]+ )?"([\w./~-]+)"', re.M)
    OUR_LACK = re.compile(r"requires go >=|toolchain not available|dial tcp")

    @cached_property
    def locks(self) -> list[str]:
        """Also where it was never committed, which is one way to be stale."""
        return [self.path("go.sum")]

    def is_root(self) -> bool:
        return True

    def is_runner(self, name: str) -> bool:
        return name == "github.com/stretchr/testify"

    @cached_property
    def manifests(self) -> dict[str, Format]:
        return {self.path("go.mod"): GoMod()}

    def installed(self, tree: Tree) -> list[Package]:
        listing = self.ask(tree, "go list -mod=readonly -m -e all; go mod graph")
        needs: dict[str, list[str]] = {}
        for module, needed in re.findall(r"^(\S+@\S+) (\S+)@", listing, re.M):
            needs.setdefault(module, []).append(needed)
        modules = re.findall(r"^([^\s@]+) (v\d\S*)$", listing, re.M)
        return [_module(name, version, needs.get(f"{name}@{version}", [])) for name, version in modules]

    def releases(self, tree: Tree, name: str, installed: Sequence[Package]) -> list[str]:
        """Asked outside the module, whose own requirements may be what is broken."""
        return self.ask(tree, f'cd "$TMPDIR"; go list -m -versions -- {shlex.quote(name)}').split()[1:]

    def swap(self, tree: Tree, pins: Sequence[Pin], installed: Sequence[Package]) -> bool:
        tree.write(self.path("go.mod"), self.content(self.path("go.mod")))
        return self.lock(tree, pins) and self.run(tree, "[ ! -f vendor/modules.txt ] || go mod vendor")

    def lock(self, tree: Tree, pins: Sequence[Pin]) -> bool:
        """`go get` also steps back whatever requires a later version."""
        get = (
            [shlex.join(["go", "get", "--", *(f"{pin.name}@{pin.version}" for pin in pins)])] if pins else []
        )
        return self.run(tree, "\n".join([*get, "go mod tidy"]))

    def respell(self, entry: Entry, pin: Pin) -> str:
        return pin.version

    def hold(self, pin: Pin, installed: Sequence[Package]) -> list[Entry]:
        return []

    def declare(self, pin: Pin) -> Entry | None:
        return Entry(self.path("go.mod"), (), pin.name, pin.version)


def _module(name: str, version: str, needs: list[str]) -> Package:
    cached = re.sub("[A-Z]", lambda capital: f"!{capital[0].lower()}", name)
    # The compiler says `undefined: yaml.Marshal`, by the path's last part without its version.
    short = re.sub(r"[./]v\d+$", "", name).rpartition("/")[2].removeprefix("go-")
    return Package(name, version, (name, short), (f"{cached}@{version}/", f"vendor/{name}/"), tuple(needs))
