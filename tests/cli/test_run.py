"""`citriage run` as a user calls it: its refusals, its interruptions, and the commands around it."""

import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from citriage.cli.checkout import open_checkout
from citriage.cli.main import main
from citriage.state.approvals import Approvals
from citriage.state.folder import local_store
from support.approvals import eventually, request
from support.labs import LENT
from support.prefect_server import CITRIAGE, citriage
from support.repos import Repo
from support.shop import shop


def no_repository(folder):
    return folder


def no_commits(folder):
    return Repo(folder / "empty").path


def no_checks(folder):
    return Repo(folder / "notes", {"notes.txt": "hello"}).path


def bad_settings(folder):
    return shop(folder, {"citriage.toml": "[checks\n"}).path


def green(folder):
    return shop(folder).path


@pytest.mark.parametrize(
    ("make", "options", "complaint"),
    [
        (no_repository, [], "git repository"),
        (no_commits, [], "no commits"),
        (no_checks, [], "no checks"),
        (bad_settings, [], "citriage.toml"),
        (green, ["--last-green", "nowhere"], "nowhere"),
        (green, ["--log", "absent.log"], "absent.log"),
        (green, ["--min-confidence", "70"], "from 0 to 1"),
        (green, ["--max-spend-usd", "nan"], "--max-spend-usd"),
        (green, ["--approval-timeout", "soon"], "hours"),
    ],
)
def test_wrong_input_gets_one_line_and_status_2(tmp_path, capsys, make, options, complaint):
    assert main(["run", str(make(tmp_path)), "--json", *options]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert complaint in err


def test_an_unknown_approval_gets_status_2(capsys):
    assert main(["approve", "0123456789"]) == 2
    assert "no approval" in capsys.readouterr().err


def sleepers(seconds):
    def command(process):
        try:
            return (process / "cmdline").read_bytes()
        except OSError:
            return b""

    return [each for each in Path("/proc").glob("[0-9]*") if command(each) == f"sleep\0{seconds}\0".encode()]


@pytest.mark.needs("bwrap")
def test_ctrl_c_leaves_no_process_and_no_work_tree(prefect, tmp_path, citriage_home):
    seconds = f"600.{os.getpid()}"
    repo = shop(tmp_path, {"citriage.toml": f'setup = []\n[checks]\ntest = "sleep {seconds}"\n'})
    # A shell's background jobs inherit an ignored SIGINT, which a terminal's do not.
    as_in_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    running = subprocess.Popen(
        [CITRIAGE, "run", repo.path],
        env=os.environ | LENT,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=as_in_a_terminal,
    )
    try:
        eventually(lambda: sleepers(seconds))
        running.send_signal(signal.SIGINT)
        said = running.communicate(timeout=60)[1]
    finally:
        running.kill()
    assert (running.returncode, said.splitlines()[-1]) == (130, "citriage: interrupted")
    assert "Traceback" not in said
    assert not sleepers(seconds)
    assert not [lab for lab in (citriage_home / "labs").iterdir() if lab.is_dir()]


def test_the_demo_repairs_its_repository_on_the_embedded_server(tmp_path):
    # `.ci/run` names its installed wheel, which then comes before the checkout.
    env = {"TMPDIR": str(tmp_path), "ANTHROPIC_API_KEY": "unused", "PYTHONPATH": os.environ.get("WHEEL", "")}
    demo = citriage("demo", "--json", cwd=tmp_path, env=env)
    assert demo.returncode == 0, demo.stderr
    assert (demo.json["status"], demo.json["tokens"]) == ("fixed", 0)
    assert sorted(each["fix"]["method"] for each in demo.json["failures"]) == ["formatter", "pin", "revert"]
    assert "tinymoney==2.0" in [each["culprit"] for each in demo.json["failures"]]
    assert demo.json["branch"] in citriage("status").stdout


def test_an_amendment_with_no_key_leaves_the_request_open(prefect):
    asked = Approvals(local_store()).ask(request()).request
    refused = citriage("approve", asked.id, "--amend", "keep the old name")
    assert (refused.returncode, "needs ANTHROPIC_API_KEY" in refused.stderr) == (2, True)
    assert Approvals(local_store()).get(asked.id).outcome is None


@pytest.mark.parametrize(("saved", "is_noted"), [("setup = []\r\n", False), ("setup = ['make']\n", True)])
def test_an_uncommitted_configuration_is_pointed_out(saved, is_noted, tmp_path, capsys):
    repo = Repo(tmp_path / "shop", {"citriage.toml": "setup = []\n"})
    (repo.path / "citriage.toml").write_bytes(saved.encode())
    open_checkout(repo.path)
    assert ("uncommitted changes to citriage.toml" in capsys.readouterr().err) == is_noted


def test_a_misspelt_option_points_to_its_commands_help():
    assert "see `citriage status --help`" in citriage("status", "--limt", "3").stderr


def test_doctor_says_how_to_mend_what_is_missing(prefect):
    doctor = citriage("doctor", "--json", env={"PATH": "/nowhere", "CITRIAGE_OPERATOR_FILE": "/nowhere.toml"})
    checks = {check["name"]: check for check in doctor.json["checks"]}
    assert (doctor.returncode, checks["git"]["state"], checks["Prefect"]["state"]) == (1, "broken", "ok")
    assert "install" in checks["sandbox"]["detail"].lower()
    assert (checks["operator"]["state"], "/nowhere.toml" in checks["operator"]["detail"]) == ("broken", True)
    assert "set ANTHROPIC_API_KEY" in checks["Anthropic"]["detail"]


@pytest.mark.parametrize(
    ("command", "needless"),
    [
        ("status", {"prefect", "citriage.sandbox"}),
        ("run", {"prefect", "genai_prices"}),
        ("build", {"genai_prices"}),
    ],
)
def test_a_command_loads_only_what_it_needs(command, needless):
    call = [sys.executable, "-c", f"import sys, citriage.cli.{command}; print(*sys.modules)"]
    assert not needless.intersection(subprocess.check_output(call, text=True).split())
