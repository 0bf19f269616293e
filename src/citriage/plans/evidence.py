"""Runs a plan's commands, and says what each showed."""

import shlex
from collections.abc import Iterable

from citriage.agents.prompts import clip
from citriage.checks.model import CheckResult
from citriage.checks.running import run_checks
from citriage.logs import diagnose_text
from citriage.plans.outcome import Evidence
from citriage.recipe.model import Step
from citriage.sandbox.model import SHELL
from citriage.workspace.lab import Tree

DETAIL_CHARACTERS = 3_000


def gather(tree: Tree, commands: Iterable[tuple[str, str]]) -> list[Evidence]:
    """Each level blocks the next, so it stops at the first command that fails."""
    evidence = []
    for level, command in commands:
        (result,) = run_checks(tree, [Step(name=level, command=command)]).results
        evidence.append(as_evidence(level, command, result))
        if not evidence[-1].passed:
            break
    return evidence


def pass_together(tree: Tree, commands: Iterable[str]) -> bool:
    """In one sandbox, each in a shell of its own. A no is no evidence: `gather` tells which command fails, if any."""
    script = "\n".join(shlex.join([*SHELL, "-c", command]) for command in commands)
    (result,) = run_checks(tree, [Step(name="together", command=script)]).results
    return result.green and not any(case.outcome == "skipped" for case in (result.tests or {}).values())


def as_evidence(level: str, command: str, result: CheckResult) -> Evidence:
    if not result.green:
        ending = result.unfinished or (
            "it ran out of time" if result.timed_out else f"exit status {result.exit_code}"
        )
        return Evidence(level=level, command=command, passed=False, detail=diagnosis(result.output, ending))
    if result.tests and all(case.outcome == "skipped" for case in result.tests.values()):
        return Evidence(level=level, command=command, passed=False, detail="every test was skipped")
    return Evidence(level=level, command=command, passed=True)


def diagnosis(output: str, ending: str) -> str:
    telling = diagnose_text(output).excerpt if len(output) > DETAIL_CHARACTERS else output
    return f"{clip(telling or output, DETAIL_CHARACTERS).strip()}\n({ending})".strip()


def all_passed(evidence: Iterable[Evidence]) -> bool:
    return all(each.passed for each in evidence)
