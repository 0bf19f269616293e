"""Tries the bug hunter's tests. Only a test that fails as predicted, and because of the change, proves a bug."""

import posixpath

from citriage.checks.model import CaseResult, CheckResult, is_within
from citriage.checks.running import run_tests
from citriage.ecosystems.habits import Role
from citriage.errors import CitriageError
from citriage.gate import paths
from citriage.recipe.model import Step
from citriage.review.hearing import Hearing
from citriage.review.linting import checks_for
from citriage.review.model import Demonstration, Finding
from citriage.sandbox import Cancelled
from citriage.workspace.lab import Lab

MOST_TRIALS = 5
TRIAL_SECONDS = 300
SHORTEST_PREDICTION = 4


def tried(hearing: Hearing, finding: Finding) -> Finding:
    assert finding.test
    try:
        doubt = _refusal(hearing, finding.test) or _doubt(hearing, finding.test)
    except Cancelled:
        raise
    except CitriageError as error:
        doubt = f"could not be run: {error}"
    proof = hearing.safe(f"Its test {doubt or f'fails with “{finding.test.prediction}”, as predicted'}.")
    return finding.but(proven=not doubt, proof=proof)


def _refusal(hearing: Hearing, test: Demonstration) -> str | None:
    if not hearing.lab:
        return f"was not run: {hearing.subject.no_recipe}"
    is_plain = test.path == posixpath.normpath(test.path) and not test.path.startswith(("/", ".", "-"))
    steers_runner = test.path.endswith("conftest.py") or paths.is_start_up_hook(test.path)
    exists = test.path in hearing.repository.entries(hearing.subject.head)
    if not is_plain or steers_runner or exists or not paths.is_test(test.path):
        return "was not run: it is not a new test file"
    return "was not run: it predicts nothing" if len(test.prediction.strip()) < SHORTEST_PREDICTION else None


def _doubt(hearing: Hearing, test: Demonstration) -> str | None:
    assert hearing.lab
    subject = hearing.subject
    for check in checks_for(hearing, Role.TEST):
        if not (cases := _cases(hearing.lab, subject.head, check, test)):
            continue
        if not (failed := _as_predicted(cases, test)):
            passes = all(case.outcome != "failed" for case in cases.values())
            return "does not fail" if passes else "fails, but not as predicted"
        before = {} if subject.whole else _cases(hearing.lab, subject.base, check, test)
        return None if failed - _as_predicted(before, test) else "fails in the same way without the change"
    return "was not run: no check takes it up"


def _cases(lab: Lab, commit: str, check: Step, test: Demonstration) -> dict[str, CaseResult]:
    """Not every runner can be given a file, so the whole check is the second try."""
    with_test = lab.repository.commit_files(commit, {test.path: test.content.encode()}, "Show a bug")
    with lab.tree(with_test) as tree:
        alone = _own(run_tests(tree, check, [test.path], timeout=TRIAL_SECONDS), test.path)
        return alone or _own(run_tests(tree, check, [], timeout=TRIAL_SECONDS), test.path)


def _own(result: CheckResult, path: str) -> dict[str, CaseResult]:
    return {
        name: case
        for name, case in (result.tests or {}).items()
        if case.file == path or is_within(name, path)
    }


def _as_predicted(cases: dict[str, CaseResult], test: Demonstration) -> set[str]:
    """A file that does not load has shown nothing."""
    prediction = " ".join(test.prediction.split())
    failed = {name: case for name, case in cases.items() if case.outcome == "failed" and not case.group}
    return {name for name, case in failed.items() if prediction in " ".join(case.message.split())}
