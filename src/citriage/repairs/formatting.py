"""Lint and format failures, mended by the repository's own fixers."""

from collections.abc import Sequence

from citriage.checks.fixing import run_fixers
from citriage.checks.running import run_checks
from citriage.repairs.model import Proposal
from citriage.workspace.lab import Lab


def propose_formatting(lab: Lab, commit: str, checks: Sequence[str] | None = None) -> Proposal | None:
    """What the fixers of these checks make; by default, of those that are red. None if they change nothing."""
    with lab.tree(commit) as tree:
        if tree.setup_failure:
            return None
        if checks is None:
            checks = [result.name for result in run_checks(tree, lab.recipe.checks).red]
        red = [check for check in lab.recipe.checks if check.name in checks]
        fixed = run_fixers(tree, red, [check for check in lab.recipe.checks if check not in red])
    patch = lab.repository.diff(commit, fixed.commit)
    if not patch:
        return None
    fixers = ", ".join(fixed.fixers)
    return Proposal(
        kind="format",
        method="formatter",
        patch=patch,
        title=f"Apply {fixers}",
        explanation=f"Exactly what the repository's own fixers ({fixers}) make, with safe fixes only.",
    )
