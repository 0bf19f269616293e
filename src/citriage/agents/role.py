"""An agent is a markdown file: settings on top, its instructions below."""

from pathlib import Path
from typing import Literal

import frontmatter
from pydantic import PositiveInt, ValidationError
from yaml import YAMLError

from citriage.errors import InputError
from citriage.frozen import Frozen
from citriage.home import home

BUILT_IN = Path(__file__).parent / "roles"


class Role(Frozen):
    role: str
    """What it does, in a line."""
    model: str
    tools: tuple[str, ...] = ()
    """It gets those of these that its flow offers: a file cannot grant more."""
    output: str
    """The name of the type that it answers with."""
    effort: Literal["low", "medium", "high", "xhigh", "max"] = "medium"
    max_tokens: PositiveInt = 8_000
    """For one reply, thinking included."""
    max_turns: PositiveInt = 1
    instructions: str


def load_role(name: str) -> Role:
    """The operator's file of the same name overrides ours, setting by setting."""
    from citriage.agents.prices import check_priced  # a run with no key need not load them

    files = [folder / f"{name}.md" for folder in (BUILT_IN, home() / "agents")]
    settings: dict[str, object] = {}
    for file in filter(Path.exists, files):
        try:
            metadata, instructions = frontmatter.parse(file.read_text(encoding="utf-8-sig"))
            settings |= metadata | ({"instructions": instructions} if instructions else {})
            role = Role.model_validate(settings)
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"{file}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error
        except (YAMLError, UnicodeError) as error:
            raise InputError(f"{file}: {' '.join(str(error).split())}") from error
    check_priced(role.model)
    return role


def check_roles() -> None:
    """Finds a bad override before any work is done."""
    known = {file.stem for file in BUILT_IN.glob("*.md")}
    for file in (home() / "agents").glob("*.md"):
        if file.stem not in known:
            raise InputError(f"{file} overrides no agent; the agents are {', '.join(sorted(known))}")
        load_role(file.stem)
