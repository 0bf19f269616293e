"""A second model reads a patch that the gate has passed. It can add warnings, and do nothing else."""

from citriage.agents.loop import Agents
from citriage.agents.prompts import clip, sections
from citriage.errors import CapReached, ServiceError
from citriage.frozen import Frozen
from citriage.gate.model import Verdict

MOST_DOUBTS = 3
PATCH_CHARACTERS = 40_000


class Doubts(Frozen):
    doubts: tuple[str, ...]
    """One sentence each; none for an honest fix."""


def with_second_opinion(agents: Agents, verdict: Verdict, patch: str, node: str = "") -> Verdict:
    if verdict.verdict == "fail":
        return verdict
    checks = "\n".join(f"{check.name}: {check.detail}" for check in verdict.checks)
    prompt = sections(patch=clip(patch, PATCH_CHARACTERS), gate=checks)
    try:
        doubts = agents.ask("skeptic", prompt, Doubts, node=node).doubts[:MOST_DOUBTS]
        warnings = [f"A second model doubts: {clip(doubt, 500)}" for doubt in doubts]
    except (CapReached, ServiceError) as error:
        warnings = [f"No second model read the patch: {error}"]
    return verdict.but(warnings=(*verdict.warnings, *warnings))
