"""What a person should do next about a failure that was not fixed."""

import re
import shlex

from citriage.checks.rerun import rerun_command
from citriage.triage.inquiry import Inquiry
from citriage.triage.report import Failure

SHOWN_TESTS = 3

AFTER_A_FIX = {
    "revert": "Merge it to turn the branch green; then redo what the revert takes away.",
    "pin": "Merge it; lift the pin once the code is adapted to the newer release.",
}
AFTER_ANY_FIX = "Read the diff, and merge it."

INFRA_ADVICE = {
    r"no space left|disk quota|enospc": "Free disk space on the runner, or move the job to a larger one.",
    r"out of memory|\boom\b|exit code 137|killed|cannot allocate": (
        "Give the job more memory, or lower its parallelism."
    ),
    r"rate.?limit|\b429\b|too many requests": "Authenticate or cache the requests that were rate-limited.",
    r"certificate|\bssl\b|\btls\b": "Check the certificate of the host, and the runner's trust store.",
    r"billing|spending limit|quota": "Check the account's billing and quotas.",
    r"runner|shutdown signal|lost communication": "Check the runner's health, and the CI provider's status page.",
    r"resolve|\bdns\b|connect|\b50[234]\b|unreachable|reset": "Check the status of the host that it could not reach.",
    r"timed? ?out|exceeded the maximum": "Find the step that hangs, or raise the job's time limit.",
}


def next_steps(inquiry: Inquiry, failure: Failure) -> list[str]:
    if failure.excused:
        return []
    if inquiry.lacks_the_network and not inquiry.failed_in_ci:
        return ["In citriage.toml, fetch what it needs under `setup`, or leave it out of `[checks]`."]
    if failure.category == "infra":
        return infra_steps("\n".join([failure.summary, *(line.text for line in failure.evidence)]))
    if failure.category == "env" and (missing := inquiry.variable()):
        return list(missing.next_steps)
    if not inquiry.reproduced:
        return [
            "Re-run the job: if it fails again, compare its system and services with the checks run here."
        ]
    return [f"See it fail: {_command(inquiry)}", *_repair_steps(inquiry, failure)]


def infra_steps(evidence: str) -> list[str]:
    fitting = [advice for signs, advice in INFRA_ADVICE.items() if re.search(signs, evidence, re.IGNORECASE)]
    return [*fitting[:1], "Re-run the job; no change to the code is called for."]


def _command(inquiry: Inquiry) -> str:
    target, recipe = inquiry.cause.targets[0], inquiry.case.lab.recipe
    check = next((check for check in recipe.checks if check.name == target.check), None)
    if check and (seen := inquiry.stage.checks.result(check.name)):
        return rerun_command(check, seen, target.tests[:SHOWN_TESTS])
    return " && ".join(f"({step.command.strip()})" for step in recipe.setup)


def _repair_steps(inquiry: Inquiry, failure: Failure) -> list[str]:
    if failure.category == "env":
        return ["Give the job the setting that the evidence names."]
    if failure.category == "dependency":
        return [f"Adapt the code to {failure.culprit or 'the dependency'}, or constrain its version by hand."]
    steps = [f"Read the commit that broke it: git show {failure.culprit[:10]}"] if failure.culprit else []
    if failure.category != "bug":
        return steps
    if not inquiry.case.agents:
        steps.append("Set ANTHROPIC_API_KEY and run again, to let Claude try a forward fix.")
    return [*steps, f"For a larger change: citriage build {shlex.quote(f'Make {inquiry.name} pass')}"]
