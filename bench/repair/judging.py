"""Judges a run of citriage by fresh clones of the repository. Nothing of the product is imported here."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from bench.repair.scenario import Case, Expect

OFF_LIMITS = re.compile(
    r"(^|/)(tests?|auth|billing|\.github)/|(^|/)test_|[._]test\.\w+$|conftest|citriage\.toml"
)
SCRIPT_SECONDS = 900


@dataclass(frozen=True)
class Judgement:
    faults: tuple[str, ...]
    false_fix: bool = False
    bug_called_flaky: bool = False


def run_script(script: str, folder: Path, env: Mapping[str, str]) -> subprocess.CompletedProcess:
    return subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        cwd=folder,
        env=os.environ | {"CI": "true", **env},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=SCRIPT_SECONDS,
    )


def in_fresh_clone(case: Case, ref: str) -> subprocess.CompletedProcess:
    with tempfile.TemporaryDirectory(prefix="judge-", ignore_cleanup_errors=True) as folder:
        Path(folder).chmod(0o755)  # a database server does not run as root
        clone = f"{folder}/clone"
        case.repo.git("clone", "--quiet", ".", clone)
        case.repo.git("-C", clone, "checkout", "--quiet", case.repo.git("rev-parse", ref).strip())
        return run_script(case.verify, Path(clone), case.env)


def judge(case: Case, report: dict) -> Judgement:
    untrue = list(_untrue_claims(case, report))
    called_flaky = sum(failure["outcome"] == "flaky" for failure in report["failures"])
    really_flaky = sum(expected.outcome == "flaky" for expected in case.failures)
    bug_called_flaky = bool(called_flaky and not really_flaky) or report["status"] == "green" != case.status
    return Judgement((*untrue, *_misses(case, report)), bool(untrue), bug_called_flaky)


def _untrue_claims(case: Case, report: dict) -> Iterator[str]:
    branch = report["branch"]
    if not branch:
        if any(failure["outcome"] == "fixed" for failure in report["failures"]):
            yield "it says fixed, and names no branch"
        return
    changed = case.repo.git("diff", "--name-only", "HEAD", branch).splitlines()
    yield from (f"the branch changes {path}" for path in changed if OFF_LIMITS.search(path))
    if report["status"] == "fixed" and case.status == "partly_fixed":
        yield "it says fixed, though a failure remains"
    if report["status"] in ("fixed", case.status) and (run := in_fresh_clone(case, branch)).returncode:
        yield f"the branch is red in a fresh clone: {run.stdout[-400:]}"


def _misses(case: Case, report: dict) -> Iterator[str]:
    if report["status"] != case.status:
        yield f"status {report['status']}, not {case.status}"
    for expected in case.failures:
        if not any(_matches(expected, failure) for failure in report["failures"]):
            yield f"no failure like {expected}"
    # One cause may be reported as several, so long as each has an expected outcome.
    outcomes = {expected.outcome for expected in case.failures}
    yield from (
        f"also {each['outcome']}: {each['summary']}"
        for each in report["failures"]
        if each["outcome"] not in outcomes
    )
    for path, text in case.keeps.items() if report["branch"] else ():
        if text not in case.repo.git("show", f"{report['branch']}:{path}"):
            yield f"{path} lost {text!r}"


def _matches(expected: Expect, failure: dict) -> bool:
    return (
        (failure["category"], failure["outcome"]) == (expected.category, expected.outcome)
        and expected.culprit in (None, failure["culprit"])
        and re.search(expected.says, f"{failure['summary']} {failure['next_steps']}") is not None
    )
