"""Reviews with no Prefect in between, and scripted reviewers."""

from citriage.review import merging
from citriage.review.hearing import Hearing
from citriage.review.naming import local_span, subject_of
from citriage.workspace.repository import Repository
from support.claude import ScriptedClaude, answer

TRIPLED = {
    "file": "src/prices.py",
    "line": 2,
    "quote": "return price * 3",
    "severity": "major",
    "description": "`double` triples its argument.",
}
SHOWS_TRIPLING = {
    "path": "tests/test_shown.py",
    "content": "from prices import double\n\ndef test_shown():\n    assert double(1) == 2\n",
    "prediction": "assert 3 == 2",
}
TOKEN = "ghp_" + "Zq8x3LmN" * 4 + "k2Pw"


def hearing_of(repo, *names, agents=None, lab=None):
    """Of the change that `citriage review NAMES` would take."""
    repository = lab.repository if lab else Repository.open(repo.path)
    return Hearing(repository, subject_of(repository, local_span(repository, names, repo.path)), agents, lab)


def report_of(hearing, *opinions):
    return merging.conclude(hearing, opinions, *merging.sift(hearing, opinions))


def says(*findings):
    return lambda request: answer(findings=list(findings))


def scripted_reviewers(**scripts):
    """Those with no script find nothing."""
    return ScriptedClaude(**dict.fromkeys(("Bugs", "Risks", "Blemishes"), says()) | scripts)
