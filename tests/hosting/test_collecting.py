"""What a triage is given for a run: the commit, the checks, the policy and the clues."""

import pytest

from citriage.hosting.admitting import admit
from citriage.hosting.collecting import OnlyDiagnosed, collect
from support.github import FakeJob
from support.github_shop import BROKEN_CART, WORKFLOW, pytest_log

TOTAL, GROSS = pytest_log(total="assert 2 == 3"), pytest_log(gross="NameError: name 'rate' is not defined")
LINT = "  lint: {runs-on: ubuntu-latest, steps: [{run: ruff check .}]}\n"
TABLE = "| Package | Change |\n|---|---|\n| [@scope/right](https://docs.example) | `1` -> `2` |"


def collected(hosted, run):
    return collect(hosted, admit(hosted, hosted.host.run(run.id)).incidents[0])


def test_the_last_green_run_is_one_that_the_commit_descends_from(shop, hosted):
    green = shop.add_run("Successfully installed left-1", conclusion="success")
    shop.add_green_run(commit=shop.repo.git("commit-tree", "HEAD^{tree}", "-m", "Forced away").strip())
    shop.repo.commit("Break it", BROKEN_CART)
    _, intake = collected(hosted, shop.add_run(TOTAL))
    assert intake.last_green == green.commit
    assert "Successfully installed left-1" in intake.passing_log


@pytest.mark.parametrize(("lint_log", "checks", "not_run"), [(TOTAL, 1, ["job lint"]), (GROSS, 2, [])])
def test_other_jobs_are_run_only_for_other_causes(shop, hosted, lint_log, checks, not_run):
    shop.repo.commit("Lint", {".github/workflows/ci.yml": WORKFLOW + LINT})
    _, intake = collected(hosted, shop.add_run(jobs=[FakeJob("test", TOTAL), FakeJob("lint", lint_log)]))
    assert (len(intake.recipe.checks), [gap.name for gap in intake.recipe.not_run]) == (checks, not_run)


def test_a_pull_request_cannot_lift_the_policy(shop, hosted):
    shop.repo.commit("Protect", {"citriage.toml": '[policy]\nprotected = ["shop/"]'})
    pull = shop.add_pull("feature", {"citriage.toml": "[policy]\nprotected = []"})
    _, intake = collected(hosted, shop.add_pull_run(pull, TOTAL))
    assert intake.policy.refusal("shop/cart.py", "bug")


@pytest.mark.parametrize("named", ["gone", "someone else's"])
def test_a_merge_commit_that_git_does_not_confirm_is_made_again(shop, hosted, named):
    pull, other = shop.add_pull("feature", BROKEN_CART), shop.add_pull("other", {"other": "code"})
    base = shop.repo.commit("On the base", {"README": "Hello"})
    shop.repo.commit("After the run", {"LATER": ""})
    commit = "a" * 40 if named == "gone" else shop.tip(other.branch)
    checkout = (
        f"HEAD is now at 1234567 Merge {shop.tip('feature')} into {base}\ngit log -1 --format=%H\n{commit}"
    )
    repository, intake = collected(hosted, shop.add_pull_run(pull, TOTAL, checkout=checkout))
    assert intake.last_green == base
    assert [change.path for change in repository.changes(base, intake.commit)] == list(BROKEN_CART)


@pytest.mark.parametrize(
    ("author", "kept"), [("renovate[bot]", {"left", "@scope/right", "third"}), ("author", set())]
)
def test_what_an_update_bot_bumped_is_kept(shop, hosted, author, kept):
    files = {"requirements.txt": "third==2\n"}
    pull = shop.add_pull("bump", files, title="Update dependency left to v2", body=TABLE, author=author)
    _, intake = collected(hosted, shop.add_pull_run(pull, TOTAL))
    assert set(intake.keep) - {"Package"} == kept


def test_a_configuration_that_cannot_be_read_is_told_not_raised(shop, hosted):
    shop.repo.commit("Break it", {"citriage.toml": "[checks"})
    with pytest.raises(OnlyDiagnosed, match=r"citriage\.toml"):
        collected(hosted, shop.add_run(TOTAL))
