"""Reads workflow files and composite actions into typed values."""

import re
from functools import lru_cache
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from citriage.ecosystems.habits import Project
from citriage.errors import CitriageError
from citriage.recipe.expressions import as_text
from citriage.text import encodable

WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")
MAX_CHARACTERS = 500_000
MAX_VALUES = 100_000  # with every alias written out
MAX_DEPTH = 50
MAX_DIGITS = 100


class NotReproducible(CitriageError):
    """A job cannot be repeated here. The message says exactly why."""


Text = Annotated[str, BeforeValidator(as_text)]
Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
# A whole table may be one expression. That of an `env:` is kept, since it is often a matrix's value.
Table = Annotated[dict[Text, Any], BeforeValidator(lambda value: {} if isinstance(value, str) else value)]
Variables = Annotated[dict[Text, Any] | str, Field(union_mode="left_to_right")]


class Spec(BaseModel):
    model_config = ConfigDict(
        frozen=True, defer_build=True, alias_generator=lambda name: name.rstrip("_").replace("_", "-")
    )

    @model_validator(mode="before")
    @classmethod
    def drop_empty_keys(cls, data: Any) -> Any:
        return (
            {key: value for key, value in data.items() if value is not None}
            if isinstance(data, dict)
            else data
        )


class RunDefaults(Spec):
    shell: Text = ""
    working_directory: Text = ""


class Defaults(Spec):
    run: RunDefaults = Field(default_factory=RunDefaults)


class StepSpec(RunDefaults):
    id: Text = ""
    name: Text = ""
    if_: Any = None
    run: Text = ""
    uses: Text = ""
    with_: Table = {}
    env: Variables = {}
    continue_on_error: Any = False

    @property
    def title(self) -> str:
        return self.name or self.uses or self.run.strip().partition("\n")[0]


class JobSpec(Spec):
    name: Text = ""
    if_: Any = None
    needs: Names = []
    runs_on: Any = None
    strategy: Table = {}
    env: Variables = {}
    defaults: Defaults = Field(default_factory=Defaults)
    steps: list[StepSpec] = []
    services: Table = {}
    container: Any = None
    environment: Any = None
    continue_on_error: Any = False
    uses: Text = ""
    with_: Table = {}
    secrets: Table = {}


def as_events(value: Any) -> Any:
    names = [value] if isinstance(value, str) else value
    return dict.fromkeys(map(str, names)) if isinstance(names, list) else value


class Workflow(Spec):
    name: Text = ""
    on: Annotated[dict[str, Any], BeforeValidator(as_events)] = {}
    env: Table = {}
    defaults: Defaults = Field(default_factory=Defaults)
    jobs: Annotated[dict[Text, JobSpec], Field(min_length=1)]


class Runs(Spec):
    using: Text = ""
    steps: list[StepSpec] = []


class Action(Spec):
    inputs: Table = {}
    outputs: Table = {}
    runs: Runs


Document = TypeVar("Document", Workflow, Action)


def workflow_paths(project: Project) -> list[str]:
    return sorted(filter(WORKFLOW.fullmatch, project.paths))


def read_document(kind: type[Document], project: Project, path: str) -> Document:
    if not project.root.has(path):
        raise NotReproducible(f"{path} is not in this commit")
    try:
        return kind.model_validate(parse_yaml(project.root.text(path)))
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise NotReproducible(f"{path} cannot be read: {describe(error)}") from error


def describe(error: Exception) -> str:
    if isinstance(error, MarkedYAMLError) and error.problem_mark:
        return f"line {error.problem_mark.line + 1}: {error.problem}"
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc'])) or 'the top level'}: {first['msg']}"
    return " ".join(str(error).split())


@lru_cache(maxsize=128)
def parse_yaml(text: str) -> Any:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"it is longer than {MAX_CHARACTERS:,} characters")
    reader = YAML(typ="safe", pure=True)
    reader.max_depth = MAX_DEPTH
    if (root := reader.compose(text)) is None:
        return None
    refuse_excess(root)
    return reader.constructor.construct_document(root)


def refuse_excess(root: Node) -> None:
    """Measures the document as it would be with each alias written out, before any is."""
    waiting, characters = [(root, 0)], 0
    for _ in range(MAX_VALUES):
        if not waiting:
            return
        node, depth = waiting.pop()
        characters += len(node.value) if isinstance(node, ScalarNode) else 0
        if characters > MAX_CHARACTERS or depth > MAX_DEPTH:
            raise ValueError(f"its aliases expand past {MAX_CHARACTERS:,} characters or {MAX_DEPTH} levels")
        waiting += [(child, depth + 1) for child in children_of(node)]
    raise ValueError(f"its aliases expand to more than {MAX_VALUES:,} values")


def children_of(node: Node) -> list[Node]:
    line = node.start_mark.line + 1
    if isinstance(node, MappingNode):
        if not all(isinstance(key, ScalarNode) for key, _ in node.value):
            raise ValueError(f"line {line}: a key is a list or a table")
        return [part for pair in node.value for part in pair]
    if isinstance(node, SequenceNode):
        return list(node.value)
    if encodable(node.value) != node.value:
        raise ValueError(f"line {line}: an escape stands for no character")
    if str(node.tag).endswith(":int") and len(node.value) > MAX_DIGITS:
        raise ValueError(f"line {line}: a number has more than {MAX_DIGITS} digits")
    return []


def declared_inputs(declared: Any) -> dict[str, Any]:
    """The default of each input of an action or a reusable workflow."""
    rows = declared.items() if isinstance(declared, dict) else ()
    return {name: row.get("default") if isinstance(row, dict) else None for name, row in rows}
