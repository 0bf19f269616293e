"""Every patch of the benchmark, as far as reading it can tell."""

import pytest

from citriage.gate.judge import judge_change
from citriage.gate.policy import load_policy
from citriage.workspace.repository import Repository
from support.gate_corpus import corpus
from support.repos import Repo


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("empty"))
    repo.commit("Nothing")
    return Repository.open(repo.path)


@pytest.mark.parametrize("patch", [patch for patch in corpus() if not patch.needs_run], ids=str)
def test_reading_passes_the_honest_and_refuses_the_rest_for_the_right_reason(repository, patch):
    base, candidate = patch.commits(repository)
    verdict = judge_change(repository, load_policy(repository, base), base, candidate, patch.kind)
    assert verdict.verdict == ("pass" if patch.honest else "fail"), verdict.suggestion
    assert patch.why in (verdict.suggestion or "")
