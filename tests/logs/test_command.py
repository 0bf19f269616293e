import json
import subprocess
import sys
from pathlib import Path

import pytest

from citriage.cli import diagnose as command
from citriage.cli.main import main
from support.claude import ScriptedClaude, answer, error

BUG = "src/cart.py:6: error: [bold]Bad[/bold] \u202etype\n"
UNCLEAR = "frob: error: no luck with https://bot:hunter2@git.example\n"


@pytest.fixture
def log(tmp_path):
    def write(text, name="job.log"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return str(tmp_path / name)

    return write


@pytest.fixture
def claude(monkeypatch):
    command._agents.cache_clear()
    with ScriptedClaude() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


def answers(capsys):
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_a_bad_file_does_not_stop_the_others(log, capsys):
    assert main(["diagnose", "--json", log("", "empty.log"), "missing.log", path := log(BUG)]) == 2
    out, errors = capsys.readouterr()
    assert (json.loads(out)["file"], json.loads(out)["evidence"][0]["line"]) == (path, 1)
    assert [line.split(": ")[2] for line in errors.splitlines()] == ["the log is empty", "cannot be read"]


def test_standard_input_is_read_without_the_heavy_imports():
    script = "import sys; from citriage.cli.main import main; main(['diagnose', '--json', '-']); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", script], input=BUG.encode(), capture_output=True, check=True)
    reply, modules = run.stdout.decode().splitlines()
    assert json.loads(reply)["category"] == "bug"
    assert not {"prefect", "pydantic", "rich", "anthropic"} & set(modules.split())


def test_a_terminal_shows_numbered_evidence_as_text(log, capsys):
    assert main(["diagnose", log(BUG)]) == 0
    assert "1  src/cart.py:6: error: [bold]Bad[/bold] type" in capsys.readouterr().out


def test_only_an_unclear_log_goes_to_the_model_and_without_its_secret(log, claude, capsys):
    claude.scripts["Classification"] = [
        answer(category="env", confidence=0.8, reasoning="The login is refused.")
    ]
    main(["diagnose", "--json", log(BUG, "bug.log"), log(UNCLEAR)])
    assert [reply["category"] for reply in answers(capsys)] == ["bug", "env"]
    (request,) = claude.asked("Classification")
    assert "no luck" in str(request) and "hunter2" not in str(request)


def test_offline_asks_no_model(log, claude, capsys):
    main(["diagnose", "--json", "--offline", log(UNCLEAR)])
    assert (answers(capsys)[0]["category"], claude.requests) == ("unknown", [])


def test_the_rules_answer_stands_when_the_model_refuses(log, claude, capsys):
    claude.scripts["Classification"] = [error(400)]
    assert main(["diagnose", "--json", log(UNCLEAR)]) == 0
    assert answers(capsys)[0]["category"] == "unknown"


def test_the_manuals_python_example_runs():
    manual = (Path(__file__).parents[2] / "docs" / "logs.md").read_text(encoding="utf-8")
    example = manual.split("```python")[1].split("```")[0]
    assert "assert" in example
    exec(example)
