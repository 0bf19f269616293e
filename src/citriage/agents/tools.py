"""What an agent can do. Each tool enforces its own limits; none reaches outside."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from citriage.agents.model import Json
from citriage.errors import InputError
from citriage.frozen import Frozen
from citriage.logs.redact import redact

RESULT_CHARACTERS = 24_000


@dataclass(frozen=True)
class Tool:
    name: str
    arguments: type[Frozen]
    """Its docstring is the tool's description."""
    act: Callable[[Any], str]
    """Raises `InputError` to refuse."""
    changes_state: bool = False
    """Such a call is made again when a stored conversation is taken up."""

    def describe(self) -> Json:
        schema = self.arguments.model_json_schema()
        return {"name": self.name, "description": schema.pop("description"), "input_schema": schema}


def use(tools: dict[str, Tool], call: Json) -> Json:
    """The `tool_result` for a `tool_use` block."""
    try:
        if (tool := tools.get(call["name"])) is None:
            raise InputError(f"there is no tool named {call['name']!r}")
        text, refused = tool.act(tool.arguments.model_validate(call["input"])), False
    except (InputError, ValidationError) as error:
        text, refused = str(error), True
    text = redact(text)
    if len(text) > RESULT_CHARACTERS:
        text = f"{text[:RESULT_CHARACTERS]}\n[cut: ask for less]"
    return {
        "type": "tool_result",
        "tool_use_id": call["id"],
        "content": text or "(nothing)",
        "is_error": refused,
    }
