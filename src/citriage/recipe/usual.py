"""Drafts what a project of its kind usually runs."""

import re
from collections.abc import Iterator

from citriage.ecosystems.habits import Project, Role
from citriage.recipe.draft import Check, Draft, merged, piece_for
from citriage.recipe.ecosystems import ECOSYSTEMS

NOT_A_PROJECT = re.compile(r"\..*|docs?|examples?|tests?|vendor|node_modules|third_party")


def from_habits(project: Project) -> Draft:
    """For the root or, where that holds no project, for each folder just below it."""
    folders = {path.partition("/")[0] for path in project.paths if "/" in path}
    names = (name for name in sorted(folders) if not NOT_A_PROJECT.fullmatch(name))
    return merged(
        list(habits_in(project)) or [draft for name in names for draft in habits_in(project.at(name))]
    )


def habits_in(project: Project) -> Iterator[Draft]:
    prefix = "" if project.directory == "." else f"{project.directory} "
    for habits in ECOSYSTEMS:
        if habit := habits.habit(project):
            setup = [piece_for(command, command, Role.INSTALL, project, {}) for command in habit.setup]
            checks = [
                piece_for(
                    command, prefix + name, Role.TEST if name == "test" else Role.LINT, project, habit.env
                )
                for name, command in habit.checks.items()
            ]
            yield Draft(f"{habits.name}'s habits", setup, [*map(Check, checks)])
