"""Asks the frontier model for the smallest forward fix."""

import re
from collections.abc import Sequence
from typing import Literal

from citriage.agents.draft import Draft
from citriage.agents.loop import Agents
from citriage.agents.prompts import clip, sections
from citriage.agents.tools import Tool
from citriage.checks.hangs import seconds_for_tests
from citriage.checks.model import CheckRun, Target
from citriage.checks.running import run_targets
from citriage.frozen import Frozen
from citriage.gate.policy import Policy
from citriage.logs.redact import redact
from citriage.repairs.model import Proposal
from citriage.workspace.lab import Lab
from citriage.workspace.repository import Repository

# In characters, so that the first prompt stays under 6,000 tokens.
ERROR, HUNKS, TEST, FEEDBACK = 5_000, 5_000, 2_500, 3_000
SHOWN_TESTS = 10


class Repair(Frozen):
    result: Literal["edited", "test_is_outdated", "cannot_fix"]
    title: str
    """A commit's subject, in the imperative."""
    explanation: str
    """The root cause and the change, in two sentences."""

    @property
    def subject(self) -> str:
        return " ".join(redact(self.title).split())[:72] or "Fix the failing check"


class RunTest(Frozen):
    """Run the failing tests on the files as you have edited them."""


class Brief(Frozen):
    """All that the fixer is told."""

    failing: str
    test_source: str = ""
    error: str
    findings: str = ""
    culprit_hunks: str = ""
    scope: str
    lessons: str = ""
    refused_patches: str = ""

    @property
    def prompt(self) -> str:
        return sections(**self.model_dump())


def brief_for(
    repository: Repository,
    policy: Policy,
    before: CheckRun,
    targets: Sequence[Target],
    error: str,
    hunks: str,
) -> Brief:
    names = [name for target in targets for name in target.tests or [f"the check `{target.check}`"]]
    writable = "any source file" if policy.writable is None else ", ".join(policy.writable)
    return Brief(
        failing="\n".join(names[:SHOWN_TESTS]),
        test_source=_test_source(repository, before, targets[0]),
        error=clip(error, ERROR),
        culprit_hunks=clip(hunks, HUNKS),
        scope=f"At most {policy.max_files} files of {writable}. No tests, settings, {', '.join(policy.protected)}",
    )


def feedback(refused: Sequence[tuple[str, str]]) -> str:
    """Each refused patch with the reason; the numbers keep one round's prompt from equalling another's."""
    return "\n\n".join(
        f"Attempt {number}:\n{clip(patch, FEEDBACK)}\nRefused: {clip(reason, FEEDBACK)}"
        for number, (patch, reason) in enumerate(refused, 1)
    )


def write_fix(
    agents: Agents, lab: Lab, draft: Draft, targets: Sequence[Target], brief: Brief, before: CheckRun
) -> Proposal | Repair:
    """The patch, or the fixer's reason for making none."""

    def run_test(_: RunTest) -> str:
        with lab.tree(draft.commit) as tree:
            run = run_targets(tree, lab.recipe, targets, timeout=seconds_for_tests(before))
        outputs = (clip(result.output, ERROR) for result in run.results)
        return "They pass." if run.state(targets) == "green" else "\n".join(["They do not pass.", *outputs])

    answer = agents.ask(
        "fixer", brief.prompt, Repair, tools=[*draft.tools(), Tool("run_test", RunTest, run_test)]
    )
    if answer.result != "edited":
        return answer
    return Proposal(
        kind="bug",
        method="model",
        patch=draft.patch,
        title=answer.subject,
        explanation=redact(answer.explanation),
    )


def _test_source(repository: Repository, before: CheckRun, target: Target) -> str:
    """From the line that names the first failing test."""
    result = before.result(target.check)
    case = result.tests.get(target.tests[0]) if result and result.tests and target.tests else None
    if not (case and case.file and (text := repository.text(before.commit, case.file))):
        return ""
    name = re.split(r"::| > |#|/", target.tests[0].partition("[")[0])[-1]
    start = text.rfind("\n", 0, max(text.find(name), 0)) + 1
    return f"{case.file}, from line {text.count(chr(10), 0, start) + 1}:\n{text[start : start + TEST]}"
