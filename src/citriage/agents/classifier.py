"""Asks the cheap model about a failure that rules and experiments left open."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from citriage.agents.loop import Agents
from citriage.agents.prompts import sections
from citriage.frozen import Frozen
from citriage.triage.cause import Category


class Classification(Frozen):
    category: Category
    confidence: Annotated[float, Field(ge=0, le=1)]
    reasoning: str
    """One sentence that names the evidence."""


def classify(agents: Agents, excerpt: str, findings: Sequence[str] = (), node: str = "") -> Classification:
    prompt = sections(log_excerpt=excerpt, experiments="\n".join(findings))
    return agents.ask("classifier", prompt, Classification, node=node)
