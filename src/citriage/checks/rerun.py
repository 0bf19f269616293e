"""A command that a person can paste to run some tests again."""

import shlex
from collections import defaultdict
from collections.abc import Sequence

from citriage.checks.ecosystems import RUNNERS
from citriage.checks.model import CheckResult, RunnerCall
from citriage.ecosystems.testing import Selection
from citriage.recipe.model import Step

RERUNS = {runner: rerun for runners in RUNNERS.values() for runner, rerun in runners.reruns.items()}


def rerun_command(
    check: Step,
    seen: CheckResult,
    tests: Sequence[str],
    *,
    serial: bool = False,
    hash_seed: int | None = None,
) -> str:
    """For the repository's root, once set up. `seen` is any run of the check that holds these tests."""
    by_call: dict[RunnerCall, list[str]] = defaultdict(list)
    for test in tests:
        if case := (seen.tests or {}).get(test):
            by_call[seen.calls[case.call]].append(test)
    if not by_call or any(call.runner not in RERUNS for call in by_call):
        return _in(check.directory, check.command.strip())
    selection = Selection(serial=serial, hash_seed=hash_seed)
    commands = ((call, RERUNS[call.runner](call, names, selection)) for call, names in by_call.items())
    return " && ".join(_in(call.directory, shlex.join(words)) for call, words in commands)


def _in(directory: str, command: str) -> str:
    return command if directory == "." else f"(cd {shlex.quote(directory)} && {command})"
