"""Hands bytes to each parser as the product does, and asserts what must hold of any result."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from time import time
from unittest.mock import patch
from urllib.parse import quote_from_bytes

from markdown_it import MarkdownIt
from slack_sdk.signature import SignatureVerifier

from citriage import text
from citriage.agents.role import load_role
from citriage.asking import ranking
from citriage.asking.cutting import LONGEST, cut
from citriage.asking.index import Document, Index
from citriage.asking.kinds import kind_of
from citriage.asking.model import clean_question
from citriage.asking.words import split_humps
from citriage.audit.mutants import mutants_of
from citriage.ecosystems.habits import Project
from citriage.ecosystems.junit import junit_cases, parse_junit
from citriage.ecosystems.node.ranges import PackageJson, PnpmWorkspace
from citriage.ecosystems.python import requirements
from citriage.ecosystems.python.tox import installed_by_commands
from citriage.gate import paths
from citriage.gate.dependencies import beyond_dependencies
from citriage.gate.edits import Edit
from citriage.gate.judge import judge_change
from citriage.gate.policy import Policy
from citriage.gate.source.expectations import Expectations
from citriage.gate.source.syntax import Unreadable
from citriage.gate.source.tricks import tricks_in
from citriage.gate.weakening import embedded_test_changes, weakened_tests
from citriage.home import home
from citriage.logs import diagnose
from citriage.logs.fingerprints import fingerprint
from citriage.logs.redact import redact
from citriage.operator import FILE_VARIABLE, Operator, Settings, load_operator
from citriage.plans.plan import read_plan
from citriage.recipe import expressions, shell
from citriage.recipe.finding import find_recipe
from citriage.review.diagnostics import Places, read_diagnostics
from citriage.review.hearing import Hearing
from citriage.review.model import Finding, Opinion, Subject
from citriage.review.sarif import as_sarif
from citriage.review.scans import scan_secrets
from citriage.review.splitting import split
from citriage.review.wording import review_page
from citriage.unattended.webhooks import Refusal, from_github, from_slack
from citriage.workspace.repository import Repository
from support import samples
from support.github import FakeGitHub
from support.github_shop import SHOP
from support.repos import Repo
from support.reviews import report_of
from support.service import SECRET, delivery
from support.workflows import CI

MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])

PYTHON = (
    requirements.RequirementsFile(),
    requirements.SetupCfg(),
    requirements.SetupPy(),
    requirements.Pyproject(),
)
NODE = PackageJson(), PnpmWorkspace()
MANIFESTS = """
requirements.txt pyproject.toml setup.cfg setup.py Pipfile package.json pnpm-workspace.yaml Cargo.toml go.mod
pom.xml build.gradle libs.versions.toml uv.lock package-lock.json
"""
TESTS = Expectations.of(lambda: {"tests/test_a.py": b"\n".join(samples.project_files("test"))})


def decoded(data):
    return data.decode(errors="replace")


def saved(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def log(path, data):
    found = diagnose(saved(path, data))
    assert len(found.excerpt) <= 8_000 and len(found.evidence) <= 10 and "\x1b" not in found.excerpt
    assert all(found.failed_tests) and 0 <= found.confidence <= 1


def piped_log(path, data):
    with saved(path, data).open() as stream, patch("sys.stdin", stream):
        assert diagnose("-") == diagnose(path)


def redaction(data):
    once = redact(os.fsdecode(data))
    assert redact(once) == once and once.count("\n") == data.count(b"\n")


def source(suffix, old, data):
    edit = Edit(f"src/a.{suffix}", old, data)
    tricks_in([edit], TESTS), [*embedded_test_changes(edit)], [*islice(mutants(edit), 20)]
    weakened_tests([replace(edit, path=f"tests/a.{suffix}")])


def mutants(edit):
    with suppress(Unreadable):
        yield from mutants_of(edit)


def policy(data):
    """As a path, and as a pattern."""
    paths.is_product(name := os.fsdecode(data)[:4096]), Policy().refusal(name, "bug"), kind_of(name)
    Policy(protected=(decoded(data),)).refusal("src/auth/" + "a" * 40 + ".py", "bug")


def manifests(data):
    for name in MANIFESTS.split():
        [*beyond_dependencies(Edit(name, b"", data))]


def diagnostics(data):
    read_diagnostics(decoded(data), Places(["src/a.py", "src/lib.rs"], "/work", "."))


def cutters(data):
    for markup in ("markdown", "underlined", "code"):
        pieces = [piece.text for piece in cut(decoded(data), markup)]
        assert "".join(pieces) == decoded(data) and all(len(piece) <= LONGEST for piece in pieces)
    split_humps(decoded(data))


def searcher(folder, pages):
    index = Index(folder)
    index.update(
        "docs", [Document(str(number), "", "docs", decoded(page)) for number, page in enumerate(pages)]
    )
    return lambda data: ranking.search(index, ["docs"], clean_question(os.fsdecode(data)), 10, 1)


def escaping(data):
    given = os.fsdecode(data)
    line, block, shown = text.markdown(given), text.fenced(given), text.printable(given)
    assert not text.CONTROLS.search(line + block) and "\x1b" not in shown.encode().decode()
    if line and len(line) < 2_000:  # the judge itself is slow on longer ones
        opening, inline, _ = MARKDOWN.parse(line)
        assert opening.type == "paragraph_open" and [child.type for child in inline.children] == ["text"]
        assert visible(inline.children[0].content) == visible(shown)
        assert [token.type for token in MARKDOWN.parse(block)] == ["fence"]


def visible(words):
    return words.replace(text.ZERO_WIDTH, "").split()


def message(data):
    assert fingerprint(decoded(data))


def script(data):
    shell.statements(decoded(data))


def tox(data):
    project = Project(None, "", frozenset(["tox.ini"]), texts={"tox.ini": f"[testenv]\n{decoded(data)}"})
    list(installed_by_commands(["tox"], project))


def plan(path, data):
    read_plan(saved(path, data))


def expression(data):
    contexts = {
        "matrix": {"os": "linux", "n": [1, {"a": None}]},
        "env": {"A": "b"},
        "github": {"ref": "main"},
    }
    expressions.holds(decoded(data), contexts), expressions.resolve(decoded(data), contexts)


def operator(path, data):
    with patch.dict(os.environ, {FILE_VARIABLE: str(saved(path, data))}):
        load_operator()


def webhook(data):
    for event in ("workflow_run", "pull_request"):
        headers = {name.lower(): value for name, value in delivery(data, event)[1].items()}
        with suppress(Refusal):
            letter = from_github(data, headers, SECRET, Operator(repositories={"acme/shop": Settings()}))
            assert not letter or letter.model_dump_json()


def slack_click(data):
    body, stamp = b"payload=" + quote_from_bytes(data).encode(), str(int(time()))
    signature = SignatureVerifier(SECRET).generate_signature(timestamp=stamp, body=body)
    with suppress(Refusal):
        from_slack(
            body, {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": signature}, SECRET
        ).model_dump_json()


def ranges(formats, data):
    """Each format refuses with a `ValueError`, as its callers expect."""
    for kind in formats:
        with suppress(ValueError, RecursionError):
            for entry in list(kind.entries("file", content := decoded(data).replace("\r\n", "\n")))[:2]:
                kind.put(content, replace(entry, spec="<9"))


def junit(data):
    if (root := parse_junit(data)) is not None:
        [*junit_cases(root)]


def role(data):
    saved(home() / "agents" / "fixer.md", data)
    try:
        load_role("fixer")
    finally:
        (home() / "agents" / "fixer.md").unlink()


class Shop:
    """For the readers that need a repository."""

    def __init__(self, folder):
        self._repo = repo = Repo(folder, SHOP | {"src/a b.py": "A = 1\r\n"})
        changes = (
            {"src/a b.py": "A = 2\r\n"},
            {"src/é.py": "B = 1", "src/a b.py": None},
            {"src/c.py": "A = 1\r\n", "src/a b.py": None},
            {"src/d.bin": b"\0\1"},
        )
        self.patches = [repo.patch(change).encode() for change in changes]
        self.patches.append(self.patches[0][self.patches[0].index(b"--- ") :])
        self._repository = Repository.open(folder)

    def judge(self, data):
        repository = self._repository
        judge_change(repository, Policy(), repository.head, repository.apply(repository.head, data), "bug")

    def review(self, data):
        subject = Subject(
            origin="shop", title="it", base=self._repository.head, head=self._with("src/a b.py", data)
        )
        hearing, words = Hearing(self._repository, subject), decoded(data)
        said = Finding(file="src/a b.py", line=1, severity="major", description=words, reviewers=("a",))
        report = report_of(hearing, Opinion.of("a", [said]), scan_secrets(hearing))
        split(hearing), review_page(report).encode(), json.dumps(as_sarif(report))

    def recipe(self, data):
        find_recipe(self._repository, self._with(CI, data))

    def deliveries(self):
        with FakeGitHub(validate=False) as github:
            hosted = github.add_repository("acme/shop", self._repo)
            return [json.dumps(hosted.webhook(hosted.add_run("Failed"))).replace(github.api, "").encode()]

    def _with(self, path, data):
        return self._repository.commit_files(self._repository.head, {path: data}, "Damage")
