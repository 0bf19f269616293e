"""Ranks the installed packages by how directly a failure points at them."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from citriage.ecosystems.packages import Package, Project, closure

MAX_SOURCES = 200
_ERROR_LINE = re.compile(
    r"^E  .*|^.*(?:Error|Exception|Warning)\b.*|^.*(?:error|ERROR|panic|undefined)\b.*", re.M
)
_WORD = re.compile(r"[\w@-]+")
_NAME = re.compile(r"[\w@][\w@./-]*\w|\w")


def error_lines(output: str) -> str:
    return "\n".join(line for line in output.splitlines() if _ERROR_LINE.match(line[:1000]))


def names_in(text: str) -> set[str]:
    """Whatever could be a package or a module: `werkzeug` of `werkzeug.urls`, `a.org/b` of `a.org/b/c`."""
    names = set(_NAME.findall(text))
    heads = {name[: cut.start()] for name in names if len(name) < 200 for cut in re.finditer("[/.@]", name)}
    return names | heads


def named(project: Project, installed: Sequence[Package], output: str) -> list[Package]:
    """Those that the error's own words name."""
    words = names_in(error_lines(output))
    providers = {project.provider(module) for module in project.MISSING.findall(output)}
    return [
        each
        for each in installed
        if each.name in providers or not words.isdisjoint((each.name, *each.modules))
    ]


def traversed(installed: Sequence[Package], output: str) -> list[Package]:
    """Those that the traceback passes through, innermost first."""
    depth = {each: max((output.rfind(folder) for folder in each.folders), default=-1) for each in installed}
    return sorted((each for each in installed if depth[each] >= 0), key=depth.__getitem__, reverse=True)


def tools(project: Project, installed: Sequence[Package]) -> set[str]:
    """The runners, and what only they need."""
    others = closure(
        {entry.name for entry in project.entries if not project.is_runner(entry.name)}, installed
    )
    runners = {each.name for each in installed if project.is_runner(each.name)}
    return runners | (closure(runners, installed) - others)


def pointed_at(project: Project, installed: Sequence[Package], output: str) -> list[Package]:
    """A dependency comes before its dependent: it is the one that changed under the other."""
    pointed = list(dict.fromkeys([*named(project, installed, output), *traversed(installed, output)]))
    needed = {name for each in pointed for name in each.requires}
    runners = tools(project, installed)
    return sorted(pointed, key=lambda each: (each.name in runners, each.name not in needed))


def is_between_packages(project: Project, installed: Sequence[Package], output: str) -> bool:
    """Whether one package fails over another that it needs, which no change to the project's code explains."""
    blamed = {each.name for each in named(project, installed, output)}
    callers = (each for each in traversed(installed, output) if not project.is_runner(each.name))
    return any(not blamed.isdisjoint(each.requires) for each in callers)


def imported(project: Project, installed: Sequence[Package], output: str) -> list[Package]:
    """Those that the files in the output import, then those of the project's files that they import."""
    sources = [file for file in project.files if project.inside(file) and file.endswith(project.SOURCES)]
    mentioned = {posixpath.basename(name) for name in _NAME.findall(output)}
    reached = [file for file in sources if posixpath.basename(file) in mentioned][:MAX_SOURCES]
    found: list[Package] = []
    for file in reached:  # grows as it is read
        imports = " ".join(project.IMPORT.findall(project.text(file)))
        modules, stems = names_in(imports), set(_WORD.findall(imports))
        found += [each for each in installed if not modules.isdisjoint(each.modules)]
        reached += [each for each in sources if _is_imported(each, stems) and each not in reached]
        del reached[MAX_SOURCES:]
    return list(dict.fromkeys(found))


def _is_imported(file: str, stems: set[str]) -> bool:
    path = PurePosixPath(file)
    return path.stem in stems or path.parent.name in stems - {"src", "lib"}


def around(packages: Iterable[Package], installed: Sequence[Package]) -> list[Package]:
    """What they need directly, then what needs them."""
    needed = {name for each in packages for name in each.requires}
    names = {each.name for each in packages}
    needs = [each for each in installed if each.name in needed]
    return [*needs, *(each for each in installed if not names.isdisjoint(each.requires))]
