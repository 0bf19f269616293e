"""Whole builds, with real git, real checks and a scripted model."""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from citriage.errors import StateError
from citriage.plans import lengths
from citriage.plans.plan import Plan, Task
from citriage.plans.working import Worker
from citriage.state.approvals import Approvals
from citriage.state.folder import local_store
from citriage.tasks import building
from support.claude import ScriptedClaude, answer, call
from support.docs import example
from support.github import FakeGitHub
from support.labs import LENT
from support.prefect_server import citriage
from support.repos import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop", {"README.md": "one\n"})


@pytest.fixture
def build(prefect, monkeypatch, repo, tmp_path):
    from citriage.flows.build import build

    def run_flow(*tasks, claude=None, **parameters):
        for name, value in (LENT | (claude.env if claude else {})).items():
            monkeypatch.setenv(name, value)
        if tasks:
            (tmp_path / "plan.toml").write_text(Plan(tasks=tasks).as_toml())
            parameters["plan"] = str(tmp_path / "plan.toml")
        return build(
            str(repo.path), **{"yes": True, "wait_for_approval": False, "no_sandbox": True} | parameters
        )

    return run_flow


@pytest.fixture
def worked(monkeypatch):
    """How often each task has been worked on."""
    counts, work = Counter(), Worker.work

    def counted(worker, agents):
        counts[worker._task.id] += 1
        return work(worker, agents)

    monkeypatch.setattr(Worker, "work", counted)
    return counts


def touch(name, *needs, **fields):
    usual = {
        "id": name,
        "needs": needs,
        "run": f"echo 1 > {name}",
        "writes": [name],
        "checks": [f"test -s {name}"],
    }
    return Task(**usual | fields)


def states(report):
    return {task.id: task.state for task in report.tasks}


def workers(**scripts):
    """Each task's turns, by its goal."""
    return lambda request: scripts[re.search(r"<goal>\n(\w+)", request["messages"][0]["content"])[1]].pop(0)


def edits(path, new, old=""):
    return [call("edit", path=path, old=old, new=new), answer(result="done", message="Done.")]


def test_a_plan_of_commands_runs_with_no_key_and_a_failure_blocks_only_what_needs_it(prefect, repo, tmp_path):
    tasks = [touch("a"), touch("b", "a", run="cp a b"), touch("c"), touch("d", "b", "c", run="cat b c > d")]
    tasks += [touch("stray", run="echo 1 | tee stray README.md"), touch("after", "stray")]
    tasks += [
        touch("unaudited", behaviour=["true"], audit=["echo wrong; false"]),
        touch("early", premises=["false"]),
    ]
    (tmp_path / "plan.toml").write_text(Plan(tasks=tasks).as_toml())
    done = citriage("build", "--plan", "../plan.toml", "--yes", "--json", "--no-sandbox", cwd=repo.path)
    found = {task["id"]: task for task in done.json["tasks"]}
    assert (done.returncode, [found[name]["state"] for name in "abcd"]) == (1, ["proven"] * 4)
    assert found["after"]["state"] == "blocked"
    failed = {
        name: task["evidence"][-1]["level"] for name, task in found.items() if task["state"] == "failed"
    }
    assert failed == {"stray": "scope", "unaudited": "audit", "early": "premises"}
    assert repo.git("diff", "--name-only", "main", done.json["branch"]).split() == list("abcd")
    assert repo.git("show", f"{done.json['branch']}:d") == "1\n1\n"
    assert repo.git("status", "--short") == ""
    assert json.loads((Path(done.json["folder"]) / "state.json").read_text()) == done.json


def test_when_integration_fails_only_the_guilty_task_runs_again(build, repo, worked):
    repo.commit(
        "Check",
        {
            "citriage.toml": 'setup = []\n[checks]\ntest = "test ! -d tests || python -m unittest -q tests.test_export"'
        },
    )
    parts = {"back": "src/back.py", "front": "src/front.py", "tests": "tests/test_export.py"}
    tasks = [
        {
            "id": name,
            "goal": name,
            "contract": "export",
            "writes": [path],
            "checks": [f"python -m py_compile {path}"],
        }
        for name, path in parts.items()
    ]
    test = "import unittest\nfrom src.front import page\n\nclass Export(unittest.TestCase):\n"
    test += "    def test_page(self):\n        self.assertEqual(page([1, 2]), '1,2')\n"
    front = "from src.back import export\n\ndef page(rows):\n    return export(rows)['body']\n"
    script = {
        "Facts": [call("read", path="."), answer(facts=["Tests use unittest."])],
        "Plan": [
            answer(tasks=tasks, contracts=[{"name": "export", "terms": "export(rows) gives {'csv': text}"}])
        ],
        "WorkReport": workers(
            back=edits(parts["back"], "def export(rows):\n    return {'csv': ','.join(map(str, rows))}\n"),
            front=[*edits(parts["front"], front), *edits(parts["front"], "'csv'", old="'body'")],
            tests=edits(parts["tests"], test),
        ),
        "Blame": [answer(task="front", diagnosis="It reads `body`; the contract says `csv`.")],
    }
    with ScriptedClaude(**script) as claude:
        report = build(claude=claude, request="Add an export")
    assert (report.status, worked) == ("built", {"back": 1, "tests": 1, "front": 2})
    assert "Tests use unittest." in json.dumps(claude.asked("Plan"))
    assert all("export(rows) gives" in each["messages"][0]["content"] for each in claude.asked("WorkReport"))
    assert "['csv']" in repo.git("show", f"{report.branch}:src/front.py")
    assert all(task.tokens for task in report.tasks)


ON_A_FALSE_PREMISE = [touch(name, premises=["test -f backend"]) for name in ("front", "docs")]


def test_a_false_premise_gets_a_task_inserted_and_two_rewired_with_no_person(build):
    rewire = [{"task": name, "needs": ["backend"]} for name in ("front", "docs")]
    ruling = answer(why="The back end is not ready.", insert=[touch("backend").model_dump()], rewire=rewire)
    with ScriptedClaude(Ruling=[ruling]) as claude:
        report = build(*ON_A_FALSE_PREMISE, claude=claude, parallel=1)
    assert (report.status, states(report)) == ("built", dict.fromkeys(["backend", "front", "docs"], "proven"))
    (change,) = report.history
    assert (change.who, change.why) == ("orchestrator", "The back end is not ready.")
    assert "test -f backend" in change.evidence


def test_a_whole_branch_is_superseded(build):
    with ScriptedClaude(Ruling=[answer(why="There is no back end.", supersede=["front"])]) as claude:
        report = build(ON_A_FALSE_PREMISE[0], touch("page", "front"), touch("other"), claude=claude)
    assert (report.status, states(report)) == (
        "built",
        {"front": "superseded", "page": "superseded", "other": "proven"},
    )


def test_a_worker_that_only_claims_success_unblocks_nothing_and_loosening_waits_for_a_person(build):
    boaster = touch("boast", run="", goal="boast")
    easier = answer(
        why="It is too hard.", revise=[boaster.but(run="true", goal="", checks=("true",)).model_dump()]
    )
    with ScriptedClaude(
        WorkReport=lambda _: answer(result="done", message="Done!"), Ruling=[easier]
    ) as claude:
        report = build(boaster, touch("next", "boast"), claude=claude)
        assert (report.status, report.branch) == ("awaiting_approval", None)
        assert states(report) == {"boast": "failed", "next": "blocked"}
        assert len(claude.asked("WorkReport")) == 3
        assert "nothing was changed" in json.dumps(claude.asked("Ruling"))
        Approvals(local_store()).decide(report.approval, "approve", "operator")
        report = build(boaster, touch("next", "boast"), claude=claude)
    assert (report.status, report.history[0].who) == ("built", "operator")


@pytest.mark.parametrize("joined", [[], [touch("end", "x", "y")]])
def test_of_two_tasks_that_collide_one_is_done_again_on_top(build, repo, worked, joined):
    lines = [
        touch(n, run=f"echo {n} >> README.md", writes=["README.md"], checks=[f"grep -x {n} README.md"])
        for n in "xy"
    ]
    report = build(*lines, *joined)
    assert (report.status, worked["x"], worked["y"]) == ("built", 1, 2)
    assert repo.git("show", f"{report.branch}:README.md") == "one\nx\ny\n"


def test_a_task_that_breaks_another_is_failed_and_left_out(build, repo):
    report = build(touch("a", checks=["test -s a -a ! -e b"]), touch("b"), touch("c"), touch("d", "b"))
    assert states(report) == {"a": "proven", "b": "failed", "c": "proven", "d": "blocked"}
    assert repo.git("diff", "--name-only", "main", report.branch).split() == ["a", "c"]


def test_integration_keeps_the_commands_of_one_task_together(build):
    tasks = [touch(name, checks=["touch built"], behaviour=[f"test -e built -a -s {name}"]) for name in "abc"]
    assert build(*tasks, parallel=2).status == "built"


@pytest.mark.parametrize(
    "check",
    [
        "test ! -e b; true",
        "test ! -e b | cat",
        'echo \'import os, pytest\n@pytest.mark.skipif(os.path.exists("b"), reason="")\ndef test(): pass\' > t.py\n'
        "python -m pytest --disable-plugin-autoload t.py",
    ],
)
def test_quick_commands_that_share_a_sandbox_are_still_judged_one_by_one(build, monkeypatch, check):
    monkeypatch.setattr("citriage.plans.integrating.QUICK_SECONDS", 600)
    report = build(touch("c", checks=["cd /; exit 0"]), touch("a", checks=[check]), touch("b"), parallel=1)
    assert states(report) == {"a": "proven", "b": "failed", "c": "proven"}


def test_a_command_runs_as_a_script_of_its_own_and_may_use_git(build, repo):
    moved = touch("moved", run="git mv README.md moved; cd /; exit 0 # done", writes=["README.md", "moved"])
    report = build(moved, touch("halted", run="false | cat\necho 1 > halted"))
    assert states(report) == {"moved": "proven", "halted": "failed"}
    assert repo.git("ls-tree", "--name-only", report.branch).split() == ["moved"]


def test_an_estimate_costs_no_proof_and_lengths_are_remembered(build, repo, worked):
    first, second = build(touch("a")), build(touch("a", seconds=5))
    assert (second.branch, worked) == (first.branch, {"a": 1})
    assert len(lengths.recall(local_store(), str(repo.path))) == 1


def test_a_stopped_build_goes_on_without_redoing_a_proven_task(build, worked, monkeypatch):
    def stop(board, name, outcome, settle=building.settle):
        if name == "b":
            raise StateError("no space")
        settle(board, name, outcome)

    tasks = touch("a"), touch("b", "a"), touch("c", "b")
    with monkeypatch.context() as patched, pytest.raises(StateError):
        patched.setattr(building, "settle", stop)
        build(*tasks)
    assert (build(*tasks).status, worked) == ("built", {"a": 1, "b": 1, "c": 1})


def test_a_person_confirms_the_plan_and_then_approves_the_merge(build, repo, worked):
    approvals, start = Approvals(local_store()), repo.head
    asked = build(touch("a"), touch("b", "a"), yes=False, deliver="merge").approval
    assert not worked
    assert "Wave 2\n  b: $ echo 1 > b" in approvals.get(asked).request.change
    waiting = citriage("approve", asked, "--json").json
    assert (waiting["status"], repo.head) == ("awaiting_approval", start)
    assert citriage("approve", waiting["approval"], "--json").json["status"] == "built"
    assert (repo.path / "b").exists()
    assert approvals.unclosed() == []


def test_an_amended_plan_is_shown_again_and_a_rejected_one_never_runs(build, worked):
    approvals = Approvals(local_store())
    plans = [answer(tasks=[touch(name, *needs).model_dump()]) for name, *needs in ["aa", "a", "b"]]
    with ScriptedClaude(Facts=[answer(facts=[])], Plan=plans) as claude:
        approvals.decide(
            build(claude=claude, request="x", yes=False).approval, "amend", "operator", "call it b"
        )
        second = build(claude=claude, request="x", yes=False)
        approvals.decide(second.approval, "reject", "operator")
        report = build(claude=claude, request="x", yes=False)
    assert "cycle" in json.dumps(claude.asked("Plan")[1])
    assert (states(second), report.status, worked) == ({"b": "ready"}, "needs_human", {})


@pytest.mark.needs("chromium")
def test_the_page_shows_each_task_and_its_evidence_as_text(build, tmp_path):
    report = build(
        touch("good"), touch("bad", checks=["echo '</script><h3>planted</h3>'; false"]), touch("last", "bad")
    )
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-first-run",
    ]
    browser = [
        "chromium",
        "--headless",
        "--no-sandbox",
        f"--user-data-dir={tmp_path}/browser",
        *quiet,
        "--dump-dom",
    ]
    page = subprocess.run(
        [*browser, f"file://{report.folder}/graph.html#bad"], capture_output=True, text=True
    ).stdout
    assert re.findall(r'class="task (\w+)', page) == ["proven", "failed", "blocked"]
    assert "&lt;h3&gt;planted" in page
    assert "<h3>" not in page


@pytest.mark.needs("bwrap")
@pytest.mark.parametrize(("deliver", "drafts"), [("pr", 1), ("task-prs", 2)])
def test_issues_become_drafts_only_after_the_diff_is_approved(prefect, repo, monkeypatch, deliver, drafts):
    from citriage.flows.build import build

    plan = answer(tasks=[touch("a").model_dump(), touch("b", "a").model_dump()])
    with FakeGitHub() as github, ScriptedClaude(Facts=[answer(facts=[])], Plan=[plan]) as claude:
        for name, value in (github.env | claude.env).items():
            monkeypatch.setenv(name, value)
        shop = github.add_repository("acme/shop", repo)
        issue = shop.add_issue("Add the files")
        given = {"issues": [str(issue.number)], "yes": True, "mode": "fix", "wait_for_approval": False}
        waiting = build("acme/shop", deliver=deliver, **given)
        assert (waiting.status, shop.pulls) == ("awaiting_approval", [])
        Approvals(local_store()).decide(waiting.approval, "approve", "operator")
        report = build("acme/shop", deliver=deliver, **given)
    assert "Add the files" in json.dumps(claude.asked("Plan"))
    assert (report.status, len(report.links), len(shop.pulls)) == ("built", drafts, drafts)


def test_the_plan_in_the_manual_builds(build, tmp_path):
    (tmp_path / "manual.toml").write_text(example("docs/build.md", "toml"))
    assert build(plan=str(tmp_path / "manual.toml")).status == "built"
