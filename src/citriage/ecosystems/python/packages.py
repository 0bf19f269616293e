"""Packages under pip, uv and Poetry."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from importlib import resources
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from citriage.ecosystems.packages import Entry, Format, Package, Project, closure
from citriage.ecosystems.python import installers, requirements
from citriage.ecosystems.python.includes import included
from citriage.ecosystems.python.indexes import index_options
from citriage.ecosystems.python.installers import Compiled
from citriage.ecosystems.python.providers import PROVIDERS, WELL_KNOWN
from citriage.ecosystems.python.requirements import UV_CONSTRAINTS, UV_LIMITS, is_poetrys
from citriage.ecosystems.releases import Pin, respell_caret
from citriage.ecosystems.tables import strings_at
from citriage.workspace.lab import Tree

_REQUIREMENTS = r"[^/]*(requirements|constraints)[^/]*\.(txt|in)|requirements/[^/]+\.(txt|in)"
_FORMATS: dict[str, Format] = {
    "pyproject.toml": requirements.Pyproject(),
    "setup.cfg": requirements.SetupCfg(),
    "setup.py": requirements.SetupPy(),
}


class PythonProject(Project):
    MARKERS = re.compile(rf"(^|/)(pyproject\.toml|setup\.(cfg|py)|{_REQUIREMENTS})$")
    STALE = re.compile(
        r"lockfile (at `uv.lock` )?needs to be updated|pyproject.toml changed significantly since poetry.lock"
        r"|poetry.lock is not (consistent|up to date) with|which doesn't match any versions, version solving"
    )
    UNMET = re.compile(
        r"Could not find a version that|Cannot install .* because|ResolutionImpossible|No solution found"
        r"|^.*(Because|Unable to find installation candidates)",
        re.M,
    )
    MISSING = re.compile(r"No module named '?(\w+)(?![\w.])")
    LOGGED = re.compile(
        r"(?:(?:^|\s)\+ |Requirement already satisfied: |[-•] (?:Installing|Updating|Downgrading) )"
        r"(?P<name>[\w.-]+)(?:==| \((?:\S+ -> )?|[^\n]{0,300}? in /[^\n]{0,2000} \()(?P<version>\d[\w.!+]*)(?:\)|\s|$)",
        re.M,
    )
    SOURCES = (".py",)
    IMPORT = re.compile(r"^[ \t]*(?:from|import) +([\w., ]+)", re.M)
    UNBUILT = re.compile(
        r"(?:Failed building wheel for|Failed to build|Failed to download and build) [`']?([\w.-]+)"
    )
    OUR_LACK = re.compile(
        r"requires a different Python|command '[\w/+-]+' failed: No such|\.h: No such file|pg_config|pkg-config"
        r"|can't find Rust compiler|does not satisfy Python|is not supported by the project"
    )
    KEEP_SWAPS = {"UV_NO_SYNC": "1"}

    def canonical(self, name: str) -> str:
        return canonicalize_name(name)

    def provider(self, module: str) -> str:
        return PROVIDERS.get(module, self.canonical(module))

    def is_well_known(self, name: str) -> bool:
        return name in WELL_KNOWN

    def is_runner(self, name: str) -> bool:
        return bool(re.fullmatch(r"pytest(-.*)?|tox|nox|coverage|pip|uv|poetry", name))

    def logged(self, log: str) -> Iterator[Package]:
        yield from super().logged(log)
        for listed in re.findall(r"Successfully installed (.+)", log):
            for name, _, version in (word.rpartition("-") for word in listed.split()):
                yield Package(self.canonical(name), version)

    @cached_property
    def _pyproject(self) -> dict[str, Any]:
        return self.toml(self.path("pyproject.toml"))

    @cached_property
    def _included(self) -> dict[str, bool]:
        """The files that the commands hand to an installer, and whether each only constrains."""
        steps = (*self.recipe.setup, *self.recipe.checks)
        return included(
            self, [(folder, step.command) for step in steps for folder in (step.directory, self.directory)]
        )

    @cached_property
    def _requirement_files(self) -> list[str]:
        """Where set-up names none, as behind `make install`, those in the usual places."""
        if self._included or self._uses("uv") or self._uses("poetry"):
            return list(self._included)
        usual = re.compile(re.escape(self.path("x")[:-1]) + f"({_REQUIREMENTS})")
        return sorted(filter(usual.fullmatch, self.files), key=len)

    @cached_property
    def _compiled(self) -> dict[str, Compiled]:
        found = {file: Compiled.of(self.text(file)) for file in self._requirement_files}
        return {
            file: each for file, each in found.items() if each and self.path(each.sources[0]) in self.files
        }

    @cached_property
    def locks(self) -> list[str]:
        """Not one that is left over from another tool."""
        return [
            *(self.path(f"{tool}.lock") for tool in ("uv", "poetry") if self._locked_by(tool)),
            *self._compiled,
        ]

    @cached_property
    def manifests(self) -> dict[str, Format]:
        members = strings_at(self._pyproject, "tool.uv.workspace.members")
        sources = [self.path(source) for each in self._compiled.values() for source in each.sources]
        files = [*sources, *(file for file in self._requirement_files if file not in self._compiled)]
        files += [*map(self.path, _FORMATS), *self.matching(members, "pyproject.toml")]
        plain = requirements.RequirementsFile()
        return {file: _FORMATS.get(posixpath.basename(file), plain) for file in files if file in self.files}

    def _uses(self, tool: str) -> bool:
        """Whether this tool resolves the project, and does not merely install as pip would."""
        return bool(re.search(rf"\b{tool} (sync|run|install|lock|export)\b", self.commands))

    def _locked_by(self, tool: str) -> bool:
        is_hidden = not re.search(r"\b(pip3?|uv|poetry) ", self.commands)  # as behind `make install`
        return self.path(f"{tool}.lock") in self.files and (is_hidden or self._uses(tool))

    def _python(self, tree: Tree) -> str:
        return installers.preamble(
            self.recipe, tree.inside, uses_poetry=self._uses("poetry") or self._locked_by("poetry")
        )

    def installed(self, tree: Tree) -> list[Package]:
        script = resources.files(__package__).joinpath("inventory.py").read_text()
        found = self.ask_for_packages(tree, f'{self._python(tree)}"$python" -I - <<"END"\n{script}\nEND')
        return [_canonical(each) for each in found]

    def _options(self, installed: Sequence[Package]) -> list[str]:
        variables = [f"{name}={value}" for step in self.recipe.setup for name, value in step.env.items()]
        texts = [self.commands, *variables, *map(self.text, self._requirement_files)]
        own = self.toml(self.path("uv.toml"))
        options = index_options(texts, {"tool": {"uv": own}} if own else self._pyproject)
        return [*options, *(f"--only-binary={each.name}" for each in installed if each.slow_to_build)]

    def releases(self, tree: Tree, name: str, installed: Sequence[Package]) -> list[str]:
        question = shlex.join(["pip", "index", "versions", *self._options(installed), "--", name])
        listed = re.search(r"^Available versions: (.+)", self.ask(tree, self._python(tree) + question), re.M)
        return listed[1].split(", ") if listed else []

    def swap(self, tree: Tree, pins: Sequence[Pin], installed: Sequence[Package]) -> bool:
        """uv is quicker, but is used only where set-up uses it: it does not read pip's settings."""
        wanted = shlex.join(
            [*self._options(installed), "--", *(f"{pin.name}=={pin.version}" for pin in pins)]
        )
        # uv would obey the project's own constraints, which may be what is wrong.
        by_uv = re.search(r"\buv ", self.commands) and all(
            each.section not in UV_LIMITS for each in self.entries
        )
        install = 'uv pip install --python "$python"' if by_uv else "pip install --no-compile --prefer-binary"
        return self.run(tree, f"{self._python(tree)}{install} {wanted}")

    def governing(self, pin: Pin, installed: Sequence[Package]) -> list[Entry]:
        """An entry for another Python, whose range the installed version does not meet, is left alone."""
        entries = super().governing(pin, installed)
        conditional = [entry for entry in entries if ";" in entry.written and pin.replaces]
        idle = [entry for entry in conditional if not SpecifierSet(entry.spec).contains(str(pin.replaces))]
        return [entry for entry in entries if entry not in idle]

    def respell(self, entry: Entry, pin: Pin) -> str:
        if is_poetrys(entry) and not re.fullmatch(r"((~=|==|!=|[<>]=?) ?\d+(\.\d+)+(, ?|$))+", entry.spec):
            return respell_caret(entry.spec, pin, joint=",")
        return requirements.respell(entry.spec, pin)

    def hold(self, pin: Pin, installed: Sequence[Package]) -> list[Entry]:
        bringers = [entry for entry in self.entries if pin.name in closure([entry.name], installed)]
        places = [Entry(file, (), "", "") for file in self.manifests if self._included.get(file)]
        if (self._uses("uv") or self._locked_by("uv")) and self.path("pyproject.toml") in self.files:
            places.insert(0, Entry(self.path("pyproject.toml"), UV_CONSTRAINTS, "", ""))
        return [self._beside(place, pin) for place in (*places, *bringers, *self.entries)][:1]

    def declare(self, pin: Pin) -> Entry | None:
        places = [entry for entry in self.entries if not self._included.get(entry.file)]
        places = [entry for entry in places if entry.section not in UV_LIMITS]
        places += [Entry(file, (), "", "") for file in self.manifests if file.endswith((".txt", ".in"))]
        return self._beside(places[0], pin) if places else None

    def _beside(self, neighbour: Entry, pin: Pin) -> Entry:
        """A new entry in the same list; exact where all the others there are."""
        others = [
            each for each in self.entries if (each.file, each.section) == (neighbour.file, neighbour.section)
        ]
        frozen = len(others) > 1 and all(each.spec.startswith("==") for each in others)
        spec = requirements.respell("", replace(pin, exact=pin.exact or frozen))
        return Entry(neighbour.file, neighbour.section, pin.name, spec)

    def lock(self, tree: Tree, pins: Sequence[Pin]) -> bool:
        scripts = [
            each.again(posixpath.relpath(file, self.directory), pins) for file, each in self._compiled.items()
        ]
        scripts += [installers.POETRY_LOCK] * self._locked_by("poetry")
        locked = all(self.run(tree, self._python(tree) + script) for script in scripts)
        return locked and (not self._locked_by("uv") or self._lock_by_uv(tree, pins))

    def _lock_by_uv(self, tree: Tree, pins: Sequence[Pin]) -> bool:
        """uv records its index for every package, so the operator's is used only if the project's too."""
        lock, script = self.path("uv.lock"), self._python(tree) + installers.uv_lock(pins)
        if not self.run(tree, script):
            return False
        own = self.text(lock) + self.text(self.path("pyproject.toml"))
        indexes = set(re.findall(r'registry = "([^"]+)"', (tree.read(lock) or b"").decode(errors="replace")))
        if all(index in own for index in indexes):
            return True
        tree.write(lock, self.content(lock))
        return self.run(tree, installers.WITHOUT_THE_OPERATORS_INDEX + script)


def _canonical(package: Package) -> Package:
    folders = tuple(f"-packages/{module}{end}" for module in package.modules for end in ("/", ".py"))
    needs = tuple(map(canonicalize_name, package.requires))
    return replace(package, name=canonicalize_name(package.name), folders=folders, requires=needs)
