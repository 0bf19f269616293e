"""Ranks the installed packages by how directly a failure points at them."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from citriage.checks.model import Target
from citriage.ecosystems.packages import Package, Project, closure

MAX_SOURCES = 200
_ERROR = re.compile(r"^E  |(Error|Exception|Warning|error|ERROR|panic|undefined)\b")
# A name that is not there or takes other arguments, as opposed to an exception that a package chose to raise.
_MISFIT = re.compile(
    r"ImportError|ModuleNotFoundError|AttributeError: module|unexpected keyword argument|ERR_REQUIRE_ESM"
    r"|ERR_PACKAGE_PATH_NOT_EXPORTED|does not provide an export|is not a (function|constructor)"
    r"|error\[E\d+\]|undefined: "
)
_WORD = re.compile(r"[\w@-]+")
_NAME = re.compile(r"[\w@][\w@./-]{0,200}")


def names_in(text: str) -> set[str]:
    """Whatever could be a package or a module: `werkzeug` of `werkzeug.urls`, `a.org/b` of `a.org/b/c`."""
    names = set(_NAME.findall(text))
    return names | {name[: cut.start()] for name in names for cut in re.finditer("[/.@]", name)}


@dataclass(frozen=True)
class Scene:
    project: Project
    installed: Sequence[Package]
    output: str

    @cached_property
    def pointed(self) -> list[Package]:
        """A dependency comes before its dependent: it is the one that changed under the other."""
        pointed = dict.fromkeys([*self._named_in(_ERROR), *self._named_in(_MISFIT), *self._traversed])
        needed = {name for each in pointed for name in each.requires}
        return sorted(pointed, key=lambda each: (each.name in self.tools, each.name not in needed))

    @cached_property
    def near(self) -> list[Package]:
        """What the failure points at or the failing code imports, then their neighbours; never a runner."""
        near = [each for each in (*self.pointed, *self._imported()) if each.name not in self.tools]
        return [each for each in self._with_neighbours(near) if each.name not in self.tools]

    def widely(self, targets: Sequence[Target]) -> list[Package]:
        """Also the check's own tools, and every direct dependency."""
        used = names_in(self.project.commands_of(targets))
        direct = {entry.name for entry in self.project.entries}
        far = [each for names in (used, direct) for each in self.installed if each.name in names]
        return self._with_neighbours([*self.near, *self.pointed, *far])

    @cached_property
    def tools(self) -> set[str]:
        """The runners, and what only they need."""
        runners = {each.name for each in self.installed if self.project.is_runner(each.name)}
        others = closure({entry.name for entry in self.project.entries} - runners, self.installed)
        return runners | (closure(runners, self.installed) - others)

    @cached_property
    def is_between_packages(self) -> bool:
        """Whether one package fails over another that it needs, which the project's code cannot explain."""
        blamed = {each.name for each in self._named_in(_MISFIT)}
        callers = [each for each in self._traversed if each.name not in self.tools]
        return any(not blamed.isdisjoint(each.requires) for each in callers)

    @cached_property
    def misfits(self) -> list[Package]:
        return self.pointed if self.is_between_packages or self.project.UNLOADABLE.search(self.output) else []

    def _named_in(self, lines: re.Pattern[str]) -> list[Package]:
        words = names_in("\n".join(filter(lines.search, self.output.splitlines())))
        words |= {self.project.provider(module) for module in self.project.MISSING.findall(self.output)}
        return [each for each in self.installed if not words.isdisjoint((each.name, *each.modules))]

    @cached_property
    def _traversed(self) -> list[Package]:
        """By the traceback, the last frame first."""
        shown = "\n".join(dict.fromkeys(word for word in self.output.split() if "/" in word))
        places = {each: max(map(shown.rfind, each.folders), default=-1) for each in self.installed}
        return sorted((each for each in places if places[each] >= 0), key=places.__getitem__, reverse=True)

    def _imported(self) -> list[Package]:
        """By the files in the output, then by those of the project's files that they import."""
        project = self.project
        sources = [file for file in project.files if project.inside(file) and file.endswith(project.SOURCES)]
        mentioned = {posixpath.basename(name) for name in _NAME.findall(self.output)}
        wave = [file for file in sources if posixpath.basename(file) in mentioned][:MAX_SOURCES]
        read: set[str] = set()
        found: list[Package] = []
        while wave:
            read.update(wave)
            imports = " ".join(each for file in wave for each in project.IMPORT.findall(project.text(file)))
            modules, stems = names_in(imports), set(_WORD.findall(imports)) - {"src", "lib"}
            found += [each for each in self.installed if not modules.isdisjoint(each.modules)]
            wave = [file for file in sources if file not in read and _is_imported(file, stems)]
            del wave[MAX_SOURCES - len(read) :]
        return found

    def _with_neighbours(self, packages: Sequence[Package]) -> list[Package]:
        """These, then what they need directly, then what needs them."""
        needed = {name for each in packages for name in each.requires}
        names = {each.name for each in packages}
        needs = [each for each in self.installed if each.name in needed]
        dependents = [each for each in self.installed if not names.isdisjoint(each.requires)]
        return list(dict.fromkeys([*packages, *needs, *dependents]))


def _is_imported(file: str, stems: set[str]) -> bool:
    path = PurePosixPath(file)
    return path.stem in stems or path.parent.name in stems
