"""The edges of the graph, through Prefect, and the command."""

import json
import threading

import pytest
from rich.console import Console

from citriage.cli.main import main
from citriage.cli.review import draw
from support.github import FakeGitHub
from support.labs import LENT
from support.prefect_server import citriage
from support.reviews import SHOWS_TRIPLING, TOKEN, TRIPLED, says, scripted_reviewers
from support.shop import BROKEN, CONFIG, PRICES, regressed_shop, shop

pytestmark = pytest.mark.needs("bwrap")

LINTED = {"citriage.toml": CONFIG + 'lint = "ruff check --isolated --no-cache --select F ."\n'}


@pytest.fixture
def flows(prefect, monkeypatch):
    def aimed_at(*services):
        from citriage.flows import review, triage

        for name, value in [*LENT.items(), *(pair for service in services for pair in service.env.items())]:
            monkeypatch.setenv(name, value)
        return review.review, triage.triage

    return aimed_at


def test_with_no_key_the_command_reports_on_changed_lines_and_says_what_did_not_run(prefect, tmp_path):
    repo = shop(tmp_path, LINTED | {"src/old.py": "import os\n"})
    repo.write({"src/new.py": f'import sys\nKEY = "{TOKEN}"\n'})
    done = citriage("review", "--json", "--sarif", tmp_path / "out.sarif", cwd=repo.path, env=LENT)
    assert done.stdout, done.stderr
    assert (done.returncode, done.json["verdict"]) == (1, "fix first")
    found = [(each["file"], each["line"], each["severity"]) for each in done.json["findings"]]
    assert found == [("src/new.py", 2, "critical"), ("src/new.py", 1, "major")]
    absent = [each["name"] for each in done.json["reviewers"] if each["state"] == "not run"]
    assert absent == ["bug hunter", "security reviewer", "style checker"]
    sarif = (tmp_path / "out.sarif").read_text()
    assert len(json.loads(sarif)["runs"][0]["results"]) == 2
    assert TOKEN not in done.stdout + done.stderr + sarif


def test_a_clean_change_ships_and_the_terminal_says_who_did_not_look(flows, tmp_path, capsys):
    repo = shop(tmp_path, LINTED)
    repo.commit("Explain", {"src/prices.py": f"    # Prices.{PRICES}"})
    review, _ = flows()
    report = review(str(repo.path), "HEAD~1..HEAD")
    assert (report.verdict, report.findings) == ("ship", ())
    draw(Console(soft_wrap=True), report)
    assert "Not run: bug hunter, security reviewer, style checker (there is no" in capsys.readouterr().out


def test_reviewers_run_side_by_side_a_proven_bug_leads_and_a_repeated_event_is_free(flows, tmp_path):
    together = threading.Barrier(3, timeout=120)

    def once_all_are_asked(*findings):
        return lambda request: (together.wait(), says(*findings)(request))[1]

    risk = TRIPLED | {"line": 1, "quote": "def double", "severity": "critical"}
    scripts = {
        "Bugs": once_all_are_asked(TRIPLED | {"test": SHOWS_TRIPLING}, TRIPLED | {"quote": "invented"}),
        "Risks": once_all_are_asked(risk),
        "Blemishes": once_all_are_asked(),
    }
    with FakeGitHub() as github, scripted_reviewers(**scripts) as claude:
        pull = github.add_repository("acme/shop", shop(tmp_path)).add_pull(
            "triple", {"src/prices.py": BROKEN}
        )
        review, _ = flows(github, claude)
        first, second = (review("acme/shop", pull.link, mode="comment") for _ in range(2))
    assert [(each.line, each.proven) for each in first.findings] == [(2, True), (1, False)]
    assert (first.verdict, first.dropped, second.findings) == ("fix first", 1, first.findings)
    assert (len(claude.requests), len(github.writes), len(pull.reviews[0].comments)) == (3, 1, 2)


def test_the_command_takes_a_forks_pull_request_by_its_url(prefect, tmp_path):
    with FakeGitHub(validate=False) as github:
        fake = github.add_repository("acme/shop", shop(tmp_path, LINTED))
        pull = fake.add_pull("key", {"src/key.py": f'import os\nKEY = "{TOKEN}"\n'}, source="stranger/shop")
        done = citriage("review", pull.link, cwd=tmp_path, env=github.env | LENT)
    assert (done.returncode, "a fork's code is never run" in done.stdout) == (1, True), done.stderr
    (review,) = pull.reviews
    assert [comment["line"] for comment in review.comments] == [2]
    assert TOKEN not in done.stdout + str(review)


def test_triage_takes_a_review_of_its_fix_as_advice(flows, tmp_path):
    repo = regressed_shop(tmp_path)
    doubt = TRIPLED | {"quote": "price * 2", "severity": "critical", "description": "Undoes the new price."}
    with scripted_reviewers(Bugs=says(doubt)) as claude:
        _, triage = flows(claude)
        report = triage(str(repo.path), review=True)
    assert report.status == "fixed"
    assert (
        "Review: src/prices.py:2 [critical] Undoes the new price. (bug hunter)"
        in report.failures[0].fix.warnings
    )
    assert report.costs["bug_hunter"].tokens


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere..HEAD"], "no commit called"),
        (["#12"], "by its URL"),
        (["https://git.example/acme/shop/issues/1"], "one pull request"),
        (["--sarif", "-", "--json"], "standard output"),
        (["--sarif", "no/such/out.sarif"], "folder that exists"),
    ],
)
def test_wrong_input_gets_one_line(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(shop(tmp_path).path)
    assert main(["review", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
