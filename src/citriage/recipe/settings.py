"""Finds the lines on which a workflow sets variables."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode

from citriage.ecosystems.habits import Project
from citriage.recipe.references import Reference, references_in
from citriage.recipe.workflows import NotReproducible, Workflow, read_document, workflow_paths


@dataclass(frozen=True)
class Setting:
    """One entry under an `env:`."""

    name: str
    workflow: str
    line: int
    column: int
    reads: tuple[Reference, ...]
    siblings: frozenset[str]


def settings_of(project: Project) -> list[Setting]:
    return list(
        dict.fromkeys(found for path in workflow_paths(project) for found in settings_in(project, path))
    )


def settings_in(project: Project, path: str) -> Iterator[Setting]:
    try:
        read_document(Workflow, project, path)
    except NotReproducible:
        return
    text = project.text(path)
    references = {line: list(found) for line, found in groupby(references_in(text), attrgetter("line"))}
    for table in env_tables(YAML(typ="safe", pure=True).compose(text)):
        pairs = [(key, value) for key, value in table.value if isinstance(key, ScalarNode)]
        names = frozenset(key.value for key, _ in pairs)
        for key, value in pairs:
            first, last = key.start_mark.line + 1, value.end_mark.line + bool(value.end_mark.column)
            reads = tuple(found for line in range(first, last + 1) for found in references.get(line, ()))
            yield Setting(key.value, path, first, key.start_mark.column + bool(key.style), reads, names)


def env_tables(node: Node) -> Iterator[MappingNode]:
    if isinstance(node, SequenceNode):
        for item in node.value:
            yield from env_tables(item)
    elif isinstance(node, MappingNode):
        for key, value in node.value:
            if key.value == "env" and isinstance(value, MappingNode):
                yield value
            elif key.value not in ("services", "strategy"):  # their variables never reach a step
                yield from env_tables(value)
