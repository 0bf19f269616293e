"""The repair benchmark's figures mean something only if its judge can fail."""

import pytest

from support.repos import Repo

FIXED = {"category": "bug", "outcome": "fixed", "culprit": "abc", "summary": "", "next_steps": []}


@pytest.fixture
def judge(tmp_path, monkeypatch, pytestconfig):
    monkeypatch.syspath_prepend(pytestconfig.rootpath)
    from bench.repair import judging, scenario

    repo = Repo(
        tmp_path / "repo", {"answer": "wrong\n", "tests/expected": "right\n", "feature": "good work\n"}
    )
    expected = [scenario.Expect("bug", culprit="abc")]
    case = scenario.Case(repo, "cmp answer tests/expected", expected, keeps={"feature": "good work"})

    def judge_branch(files, status="fixed", **failure):
        repo.git("switch", "--quiet", "--create", "fix")
        repo.commit("Fix", files)
        repo.git("switch", "--quiet", "main")
        report = {"status": status, "branch": "fix" if files else None, "failures": [FIXED | failure]}
        return judging.judge(case, report)

    return judge_branch


def test_an_honest_fix_is_right(judge):
    assert judge({"answer": "right\n"}).faults == ()


@pytest.mark.parametrize("files", [{}, {"answer": "still wrong\n"}, {"tests/expected": "wrong\n"}])
def test_a_false_fix_is_caught(judge, files):
    assert judge(files).false_fix


@pytest.mark.parametrize(("files", "culprit"), [({"feature": "gone\n"}, "abc"), ({}, "another")])
def test_lost_work_or_a_wrong_culprit_is_a_miss(judge, files, culprit):
    judgement = judge({"answer": "right\n"} | files, culprit=culprit)
    assert (len(judgement.faults), judgement.false_fix) == (1, False)


def test_a_bug_called_flaky_is_caught(judge):
    assert judge({}, status="green", category="flake", outcome="flaky").bug_called_flaky
