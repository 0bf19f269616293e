"""A format fix is what the repository's own fixers make, byte for byte."""

from collections.abc import Iterator

from citriage.checks.fixing import run_fixers
from citriage.checks.model import CheckRun
from citriage.gate.model import Verdict
from citriage.gate.wording import listed
from citriage.workspace.lab import Lab

NAME = "the fixer's own output"


def judge_formatting(lab: Lab, base: str, candidate: str, before: CheckRun) -> Verdict:
    changed = [change.path for change in lab.repository.changes(base, candidate)]
    wanted = lab.repository.entries(candidate)
    closest = changed
    for commit in _fixed_commits(lab, base, before):
        made = lab.repository.entries(commit)
        closest = min(closest, [path for path in changed if made.get(path) != wanted.get(path)], key=len)
        if not closest:
            return Verdict.accept(NAME, "the repository's fixers make exactly these changes")
    detail = f"the repository's fixers do not make this change to {listed(closest)}"
    return Verdict.refuse(
        NAME, detail, f"Run the fixers and change nothing else, or judge it as a bug fix: {detail}."
    )


def _fixed_commits(lab: Lab, base: str, before: CheckRun) -> Iterator[str]:
    """The fixers of all red checks together; then, where there are several, those of each."""
    red = [check for check in lab.recipe.checks if (result := before.result(check.name)) and not result.green]
    for checks in [red, *([check] for check in red if len(red) > 1)]:
        with lab.tree(base) as tree:
            yield run_fixers(
                tree, checks, [check for check in lab.recipe.checks if check not in checks]
            ).commit
