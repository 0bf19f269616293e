import json
import threading

import pytest

from citriage.cli.main import main
from citriage.operator import FILE_VARIABLE
from citriage.state.approvals import Approvals
from citriage.state.folder import local_store
from support.approvals import eventually
from support.asking import KEPT, QUESTION, checking, claiming, prompt_of, routing
from support.claude import ScriptedClaude, answer
from support.github import FakeGitHub
from support.prefect_server import citriage
from support.slack import FakeSlack, click

VAGUE = "Basket lifetime?"


@pytest.fixture
def ask(prefect, repo, monkeypatch):
    from citriage.flows.ask import ask

    def run_flow(service, question, **parameters):
        for name, value in service.env.items():
            monkeypatch.setenv(name, value)
        return ask(
            **{"target": str(repo.path), "question": question, "wait_for_approval": False} | parameters
        )

    return run_flow


def test_with_no_key_the_command_lists_passages_without_prefect(repo):
    done = citriage("ask", QUESTION, "--json", cwd=repo.path, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (done.returncode, done.json["answer"]) == (0, None)
    assert (
        done.json["passages"][0]["source"] == "docs/carts.md:1" and KEPT in done.json["passages"][0]["text"]
    )
    assert "sqlite3" in done.stderr and " prefect" not in done.stderr


def test_a_passage_stays_text_in_the_terminal(repo, capsys):
    repo.commit("Add", {"a.md": "One.\n\n[red]Zebras[/red] \x1b[2Jgraze.\n"})
    assert main(["ask", "zebras", "--repository", str(repo.path)]) == 0
    assert capsys.readouterr().out.startswith("a.md:3  \n    [red]Zebras[/red] [2Jgraze.\n")


@pytest.mark.parametrize(
    ("question", "status", "said"),
    [(" ?", 2, "no word"), ("why " * 999, 2, "the most is 2,000"), ("zebras", 1, "No passage was found")],
)
def test_a_question_that_cannot_be_answered_says_why(repo, capsys, question, status, said):
    assert main(["ask", question, "--repository", str(repo.path)]) == status
    assert said in "".join(capsys.readouterr())


def test_the_second_failed_retry_reaches_a_person_whose_note_steers_a_further_try(ask):
    with ScriptedClaude(Route=routing(), Assertions=claiming(KEPT)) as claude:
        waiting = ask(claude, VAGUE)
        assert (waiting.status, waiting.answer, len(claude.requests)) == ("awaiting_approval", None, 3)
        done = citriage("approve", waiting.approval, "--amend", "We call them carts", "--json")
    assert (done.returncode, done.json["answer"]) == (0, f"So: {KEPT}. [docs/carts.md:5]")
    assert len(claude.requests) == 5 and "We call them carts" in prompt_of(claude.requests[-1])
    assert Approvals(local_store()).unclosed() == []


def test_a_paused_question_takes_the_claims_that_a_person_accepts(ask):
    approvals = Approvals(local_store())

    def accept():
        (paused,) = eventually(lambda: [each for each in approvals.unclosed() if each.paused_run])
        approvals.decide(paused.request.id, "approve", "tests")

    threading.Thread(target=accept, daemon=True).start()
    with ScriptedClaude(Route=routing(), Assertions=claiming("An invented quotation", KEPT)) as claude:
        report = ask(claude, QUESTION, wait_for_approval=True, approval_timeout=0.05)
    assert report.answer == f"So: {KEPT}. [docs/carts.md:5]"


def test_no_answer_from_a_person_is_no_answer(ask):
    with ScriptedClaude(Route=routing(), Assertions=claiming("An invented quotation", KEPT)) as claude:
        report = ask(claude, QUESTION, approval_timeout=0)
    assert (report.status, report.answer, report.claims) == ("unanswered", None, ())


def test_deep_researches_its_angles_at_once_and_reports_a_disagreement(prefect, repo):
    together = threading.Barrier(2, timeout=120)

    def answer_together(request):
        together.wait()
        return claiming(KEPT)(request)

    angles = answer(angles=[{"question": text, "web": True} for text in (QUESTION, "When do carts expire?")])
    check = checking(disagreeing=["carts are kept for 14 days"])
    with ScriptedClaude(
        Angles=[angles], Route=routing(), Assertions=answer_together, CrossCheck=[check]
    ) as claude:
        done = citriage("ask", QUESTION, "--deep", "--json", cwd=repo.path, env=claude.env)
    assert done.json["answer"] == f"So: {KEPT}. [docs/carts.md:5] (disputed by src/expiry.py:2)"
    assert done.json["spend_usd"] > 0 and "web_search" not in json.dumps(claude.requests)


def test_a_hosted_repository_is_searched_with_its_issues_and_nothing_is_written(ask, repo):
    with FakeGitHub(validate=False) as github:
        issue = github.add_repository("acme/shop", repo).add_issue("Carts are not kept long enough")
        report = ask(github, QUESTION, target="acme/shop", mode="observe")
    assert {issue.link, "docs/carts.md:1"} <= {passage.source for passage in report.passages}
    assert (report.status, github.writes) == ("listed", [])


@pytest.mark.parametrize("has_slack", [True, False])
def test_a_hosted_question_asks_with_slacks_buttons_and_never_in_an_issue(
    ask, repo, monkeypatch, tmp_path, has_slack
):
    (operator := tmp_path / "operator.toml").write_text(
        '[slack]\napprovers = ["U0ANN"]\n[repositories."acme/shop"]\nmode = "comment"\n'
    )
    with (
        FakeGitHub(validate=False) as github,
        FakeSlack() as slack,
        ScriptedClaude(Route=routing(), Assertions=claiming(KEPT)) as claude,
    ):
        github.add_repository("acme/shop", repo)
        for name, value in (
            github.env | (slack.env if has_slack else {}) | {FILE_VARIABLE: str(operator)}
        ).items():
            monkeypatch.setenv(name, value)
        report = ask(claude, VAGUE, target="acme/shop")
    tickets = [click(post, "amend", "U0ANN")["actions"][0]["value"] for post in slack.posts("#dev-alerts")]
    assert [ticket.split()[0] for ticket in tickets] == [report.approval] * has_slack
    assert (report.status, github.writes) == ("awaiting_approval", [])
