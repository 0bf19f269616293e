"""Finds the projects whose packages a recipe installs."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from citriage.ecosystems.go.packages import GoProject
from citriage.ecosystems.node.packages import NodeProject
from citriage.ecosystems.packages import Project
from citriage.ecosystems.python.packages import PythonProject
from citriage.ecosystems.rust.packages import RustProject
from citriage.recipe.model import Recipe
from citriage.workspace.repository import Repository

KINDS: tuple[type[Project], ...] = (PythonProject, NodeProject, RustProject, GoProject)


def find_projects(
    repository: Repository, commit: str, recipe: Recipe, checks: Sequence[str]
) -> list[Project]:
    """Those that the named checks run in come first."""
    files = repository.files(commit)
    steps = sorted((*recipe.setup, *recipe.checks), key=lambda step: step.name not in checks)
    markers = {kind: {_folder(file) for file in files if kind.MARKERS.search(file)} for kind in KINDS}
    places = [place for step in steps for place in _places(step.directory, step.command)]
    chains = (
        (kind, tuple(filter(markers[kind].__contains__, _upwards(place))))
        for place in places
        for kind in KINDS
    )
    found: dict[tuple[type[Project], str], Project] = {}
    for kind, folders in dict.fromkeys(chains):
        if above := [kind(repository, commit, recipe, folder) for folder in folders]:
            project = next((each for each in above if each.is_root()), above[0])
            found.setdefault((kind, project.directory), project)
    return list(found.values())


def _places(directory: str, command: str) -> Iterator[str]:
    """Any word may name a folder: `cd web`, `--prefix web`, `-r api/requirements.txt`."""
    for word in [*re.findall(r"[\w@./-]+", command), "."]:
        yield posixpath.normpath(posixpath.join(directory, word))


def _folder(file: str) -> str:
    """Files in `requirements/` belong to the folder above."""
    folder = PurePosixPath(file).parent
    return str(folder.parent if folder.name == "requirements" and file.endswith((".txt", ".in")) else folder)


def _upwards(place: str) -> list[str]:
    return [place, *map(str, PurePosixPath(place).parents)]
