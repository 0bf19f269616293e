"""The action and its example. GitHub's runner is not here, so its scripts are run one by one."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from citriage.operator import load_operator
from support.repos import Repo

ROOT = Path(__file__).parents[2]
ACTION = YAML(typ="safe").load(ROOT / "action.yml")
STEPS = {step["name"]: step for step in ACTION["runs"]["steps"]}
GH = """#!/bin/sh
if [ "$1" = api ]; then cat "$ARTIFACTS/listing.json"; else cp "$ARTIFACTS/$3.tgz" citriage-state.tgz; fi
"""


def run_step(name, temp, **env):
    temp.mkdir(exist_ok=True)
    runner = {"RUNNER_TEMP": str(temp), "GITHUB_REPOSITORY": "acme/shop"}
    subprocess.run(
        ["bash", "-eo", "pipefail", "-c", STEPS[name]["run"]], env=os.environ | runner | env, check=True
    )


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.mark.needs("actionlint")
def test_actionlint_accepts_the_example_and_the_actions_steps(tmp_path):
    example = (ROOT / "examples/citriage.yml").read_text().replace("OWNER/citriage@main", "./")
    # actionlint checks no step of an action, so they are also given to it as a workflow's.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": list(STEPS.values())}
    steps = json.dumps({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}})
    Repo(tmp_path, {".github/workflows/citriage.yml": example, ".github/workflows/steps.yml": steps})
    shutil.copy(ROOT / "action.yml", tmp_path)
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.needs("jq")
def test_the_state_passes_from_job_to_job_and_never_from_a_pull_request(tmp_path):
    def restore(job, *artifacts):
        (tmp_path / "listing.json").write_text(json.dumps({"artifacts": artifacts}))
        path = f"{tmp_path / 'bin'}:{os.environ['PATH']}"
        run_step("Restore the state", tmp_path / job, PATH=path, ARTIFACTS=str(tmp_path), BRANCH="main")
        return tmp_path / job / "citriage/state/record.json"

    def artifact(run, expired=False, **facts):
        of = {"id": run, "repository_id": 1, "head_repository_id": 1, "head_branch": "main"} | facts
        return {"expired": expired, "created_at": f"2027-01-0{run}T00:00:00Z", "workflow_run": of}

    program(tmp_path / "bin/gh", GH)
    restore("first").write_text("kept")
    run_step("Pack the state", tmp_path / "first")
    shutil.copy(tmp_path / "first/citriage-state.tgz", tmp_path / "2.tgz")
    others = (
        artifact(1),
        artifact(3, head_repository_id=9),
        artifact(4, head_branch="work"),
        artifact(5, True),
    )
    assert restore("second", artifact(2), *others).read_text() == "kept"


def test_the_operators_file_lists_this_repository_and_leaves_out_citriages_own_workflow(
    tmp_path, citriage_home
):
    program(tmp_path / "citriage-venv/bin/citriage", '#!/bin/sh\ntest "$*" = "serve --once"')
    own = "acme/shop/.github/workflows/triage.yml@refs/heads/main"
    run_step("Triage", tmp_path, MODE="fix", SETTINGS="daily.spend_usd = 3", GITHUB_WORKFLOW_REF=own)
    settings = load_operator().settings("acme/shop")
    covered = [settings.covers_workflow("x", f".github/workflows/{name}.yml") for name in ("ci", "triage")]
    assert (settings.mode, settings.daily.spend_usd, covered) == ("fix", 3, [True, False])
