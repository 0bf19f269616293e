import pytest

from citriage.recipe.survey import is_summary, needed_names, rerun_hazard, survey_jobs
from support.workflows import CI, mirror, workflow

JOBS = """
    lint: {steps: [run: "ruff check ${{ needs.a.outputs.b }}", uses: actions/upload-artifact@v4]}
    test: {steps: [{run: pytest, env: {KEY: "${{ secrets.KEY }}", GH: "${{ secrets.GITHUB_TOKEN }}"}}]}
    build: {needs: test, steps: [run: npm run build]}
    last: {needs: [build], steps: [{if: "github.ref_type == 'tag'", run: "npm publish ${{ needs.a.outputs.b }}"}]}
    smoke: {steps: [run: pytest -m smoke]}
    staged: {needs: smoke, uses: ./.github/workflows/stage.yml, secrets: {inner: "${{ secrets.OUTER }}"}}
    shared: {uses: octo/shared/.github/workflows/a.yml@v1}
    green: {needs: lint, steps: [{uses: re-actors/alls-green@v1, with: {jobs: "${{ toJSON(needs) }}"}}]}
    result: {needs: lint, steps: [{run: exit 1, if: "contains(needs.*.result, 'failure')"}]}
    windows: {runs-on: windows-latest, steps: [run: pytest]}
"""
STAGE = """
    go:
      environment: staging
      # steps: ${{ secrets.OLD }}
      steps: [run: "echo ${{ secrets.inner }} ${{ vars['REGION'] || 'eu' }} secrets.txt"]
"""
STAGE_FILE = ".github/workflows/stage.yml"


@pytest.fixture
def commit(tmp_path):
    return mirror(
        tmp_path,
        {CI: workflow(JOBS), STAGE_FILE: workflow(STAGE, on="{workflow_call: {secrets: {inner: {}}}}")},
    )


def test_a_rerun_is_hazardous_where_any_later_job_may_deploy(commit):
    hazards = {
        job: rerun_hazard(*commit, CI, job)
        for job in ("lint", "windows", "test", "smoke", "shared / x", "gone")
    }
    assert (hazards["lint"], hazards["windows"]) == (None, None)
    assert hazards["test"].startswith("job last deploys or publishes")
    assert hazards["smoke"] == "job staged / go names an environment"
    assert "another repository" in hazards["shared / x"]
    assert "no job named" in hazards["gone"]


def test_a_summary_only_reports_on_other_jobs(commit):
    jobs = ("lint", "test", "build", "last", "green", "result", "staged / go")
    assert [job for job in jobs if is_summary(*commit, CI, job)] == ["green", "result"]


def test_needs_are_the_names_that_someone_must_supply(commit):
    assert [
        (need.kind, need.name, need.workflow, need.line, need.has_fallback)
        for need in needed_names(*commit, CI)
    ] == [
        ("secrets", "KEY", CI, 4, False),
        ("secrets", "OUTER", CI, 8, False),
        ("vars", "REGION", STAGE_FILE, 6, True),
    ]


def test_the_survey_says_which_jobs_can_be_repeated(commit):
    obstacles = {entry.job: entry.obstacle for entry in survey_jobs(*commit)}
    assert [job for job, obstacle in obstacles.items() if obstacle is None] == ["test", "build", "smoke"]
    assert "windows-latest" in obstacles["windows"]
