"""Builds one scenario, runs the real `citriage run` on it, and has the result judged."""

import shutil
import subprocess
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from bench.repair.judging import Judgement, in_fresh_clone, judge
from bench.repair.scenario import Case, Scenario, Workshop
from support.prefect_server import citriage

RUN_SECONDS = 1800


@dataclass(frozen=True)
class Trial:
    scenario: Scenario
    judgement: Judgement
    seconds: float = 0
    spend_usd: float = 0


def try_scenario(
    scenario: Scenario, root: Path, downloads: Path, env: Mapping[str, str], *, run: bool
) -> Trial:
    """A scenario that cannot be built counts as missed, so that the rate is never of the easy ones alone."""
    if missing := [program for program in scenario.needs if not shutil.which(program)]:
        return Trial(scenario, Judgement((f"not built: needs {', '.join(missing)}",)))
    folder = root / scenario.name
    folder.mkdir(parents=True)
    with ExitStack() as cleanup:
        try:
            case = scenario.build(Workshop(folder, downloads, cleanup))
            if fault := _unsound(case, folder) or (not run and _never_green(case)):
                return Trial(scenario, Judgement((fault,)))
            return _run(scenario, case, folder, env) if run else Trial(scenario, Judgement(()))
        except subprocess.SubprocessError as error:
            said = getattr(error, "stderr", None) or getattr(error, "stdout", None) or ""
            return Trial(scenario, Judgement((f"{error} {said[-400:]}",)))


def _unsound(case: Case, folder: Path) -> str | None:
    if case.status == "green" or not case.red_here:
        return None
    head = in_fresh_clone(case, "HEAD")
    (folder / "head.log").write_text(head.stdout)
    return None if head.returncode else "not built: its head is green"


def _never_green(case: Case) -> str | None:
    """A scenario that blames a commit must start green. Runs that end well show as much."""
    if not any(expected.category == "bug" and expected.outcome == "fixed" for expected in case.failures):
        return None
    start = in_fresh_clone(case, case.repo.git("rev-list", "--max-parents=0", "HEAD").strip())
    return f"not built: its first commit is red: {start.stdout[-400:]}" if start.returncode else None


def _run(scenario: Scenario, case: Case, folder: Path, env: Mapping[str, str]) -> Trial:
    checkout, started = _state_of(case), time.monotonic()
    env = {**env, **case.env, "CITRIAGE_HOME": str(folder / "home")}
    done = citriage("run", case.repo.path, *case.arguments, "--json", env=env, timeout=RUN_SECONDS)
    seconds = time.monotonic() - started
    (folder / "citriage.log").write_text(done.stderr + done.stdout)
    if not done.stdout:
        return Trial(scenario, Judgement((f"no report: {done.stderr[-400:]}",)), seconds)
    if _state_of(case) != checkout:
        return Trial(scenario, Judgement(("the user's checkout was changed",)), seconds)
    return Trial(scenario, judge(case, done.json), seconds, done.json["spend_usd"])


def _state_of(case: Case) -> str:
    return case.repo.git("status", "--porcelain=v2", "--branch", "--ignored")
