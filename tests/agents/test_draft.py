from functools import partial

import pytest

from citriage.agents.draft import Draft
from citriage.agents.fixer import Repair
from citriage.agents.model import NoAnswer
from citriage.agents.tools import use
from citriage.gate.policy import Policy
from citriage.workspace.repository import Repository
from support.claude import ScriptedClaude, agents_for, answer, call, error
from support.repos import Repo


@pytest.fixture
def repository(tmp_path):
    files = {"src/a.py": "x = 1\ny = 1\n", "src/dos.py": b"a = 1\r\nb = 2\r\n", "src/auth/key.py": "k = 1\n"}
    return Repository.open(Repo(tmp_path / "repo", files).path)


def writable(repository):
    return Draft(repository, repository.head, partial(Policy().refusal, kind="bug"))


def act(draft, name, **arguments):
    return use({tool.name: tool for tool in draft.tools()}, {"id": "1", "name": name, "input": arguments})


@pytest.mark.parametrize(
    "path",
    [
        "tests/test_a.py",
        "src/auth/key.py",
        "src/../src/auth/key.py",
        "src/AUTH/new.py",
        ".github/workflows/ci.yml",
        "citriage.toml",
        "../outside.py",
        "/src/absolute.py",
        "src/.git/config",
        "src/a\n.py",
    ],
)
def test_the_edit_tool_itself_refuses_a_path_out_of_scope(repository, path):
    draft = writable(repository)
    assert act(draft, "edit", path=path, old="", new="z = 1\n")["is_error"]
    assert draft.patch == ""


@pytest.mark.parametrize(("old", "complaint"), [("= 1", "2 times"), ("absent", "0 times")])
def test_an_edit_must_name_one_place(repository, old, complaint):
    assert complaint in act(writable(repository), "edit", path="src/a.py", old=old, new="")["content"]


def test_an_edit_keeps_the_line_endings_of_its_file(repository):
    draft = writable(repository)
    act(draft, "edit", path="src/dos.py", old="1\nb = 2", new="1\nb = 3")
    assert repository.read(draft.commit, "src/dos.py") == b"a = 1\r\nb = 3\r\n"


def test_reading_and_searching_see_the_edits(repository):
    draft = writable(repository)
    act(draft, "edit", path="src/a.py", old="y = 1", new="y = 7")
    assert act(draft, "search", pattern="[7-9]")["content"] == "src/a.py:2:y = 7"
    assert act(draft, "read", path="src/a.py", first_line=2)["content"].startswith("2\ty = 7")
    assert act(draft, "read", path="src")["content"].split() == ["a.py", "auth/", "dos.py"]
    assert act(draft, "search", pattern="(")["is_error"]


def test_a_read_only_draft_has_no_edit_tool(repository):
    assert act(Draft(repository, repository.head), "edit", path="src/b.py", old="", new="1")["is_error"]


def test_a_conversation_that_is_taken_up_again_keeps_its_edits_and_its_paid_turns(repository):
    edit, done = (
        call("edit", path="src/a.py", old="x = 1", new="x = 2"),
        answer(result="edited", title="", explanation=""),
    )
    with ScriptedClaude(Repair=[edit, error(400), done]) as claude:
        with pytest.raises(Exception, match="scripted fault"):
            agents_for(claude).ask("fixer", "mend it", Repair, tools=writable(repository).tools())
        draft = writable(repository)
        agents_for(claude).ask("fixer", "mend it", Repair, tools=draft.tools())
    assert "+x = 2" in draft.patch
    assert claude.requests[1] == claude.requests[2]


def test_an_agent_that_never_answers_is_stopped(repository):
    with ScriptedClaude(Repair=lambda _: call("none")) as claude, pytest.raises(NoAnswer, match="24 turns"):
        agents_for(claude).ask("fixer", "mend it", Repair, tools=writable(repository).tools())
