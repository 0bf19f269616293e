"""Which specialist gets a failure."""

from typing import Literal

from citriage.triage.report import Failure

Route = Literal["env", "flake", "bug", "dependency", "escalate"]

ROUTES: dict[str, Route] = {
    "env": "env",
    "flake": "flake",
    "bug": "bug",
    "dependency": "dependency",
    "infra": "escalate",
}


def route(failure: Failure, min_confidence: float) -> Route:
    if failure.excused or not failure.confidence >= min_confidence:
        return "escalate"
    return ROUTES.get(failure.category, "escalate")
