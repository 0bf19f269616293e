"""Paths, policy, and scope on what git really changed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citriage.gate import paths
from citriage.gate.judge import judge_change
from citriage.gate.policy import Policy, load_policy
from citriage.workspace.repository import EXECUTABLE, LINK, SUBMODULE, Entry, Repository
from support.repos import Repo

WORKFLOW = ".github/workflows/ci.yml"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    files = {
        "src/calc.py": "A = 1\n",
        "src/auth/rules.py": "B = 1\n",
        "src/data.json": "1\n",
        WORKFLOW: "on: push\n",
    }
    repo = Repo(tmp_path_factory.mktemp("repo"), files | {"tests/test_calc.py": "assert A\n"})
    (repo.path / "tests/sample.json").symlink_to("../src/data.json")
    repo.commit("Link")
    return Repository.open(repo.path)


def verdict_on(repository, files, kind="bug", policy=None):
    entries = {
        path: repository.store(new, "100644") if isinstance(new, bytes) else new
        for path, new in files.items()
    }
    candidate = repository.commit_entries(repository.head, entries, "Patch")
    return judge_change(repository, policy or Policy(), repository.head, candidate, kind)


@pytest.mark.parametrize(
    "path",
    [
        "tests/a.py",
        "src/pkg/test_a.py",
        "src/Tests/a.py",
        "src/a.test.tsx",
        "lib/a.spec.js",
        "src/__tests__/a.js",
        "a_test.go",
        "pkg/testdata/in.txt",
        "src/__snapshots__/a.snap",
        "src/fixtures/a.json",
        "src/conftest.py",
        "src/test/java/A.java",
        "src/CalcTest.java",
        "src/tests.rs",
        "src/setupTests.ts",
        "src/__mocks__/fs.js",
        "spec/a.rb",
        "run_tests.sh",
        "src/expected.json",
    ],
)
def test_a_test_is_known_wherever_it_lives(path):
    assert paths.is_test(path)


@pytest.mark.parametrize(
    "path",
    [
        "src/contest.py",
        "src/latest.js",
        "src/attestation/a.go",
        "src/spec/parser.py",
        "src/main/java/LoadTest.java",
        "src/pkg/setup.py",
        "src/Latest.java",
        "lib/config.js",
        "src/snapshots/store.rs",
    ],
)
def test_source_that_only_sounds_like_a_test_is_writable(path):
    assert Policy().refusal(path, "bug") is None


@given(
    st.sampled_from(["src/auth/a.py", "lib/x/billing/package.json", ".github/workflows/auth/a.yml"]),
    st.sampled_from(["bug", "dependency", "format"]),
    st.randoms(),
)
def test_protection_holds_for_every_kind_and_letter_case(path, kind, random):
    spelled = "".join(random.choice((letter, letter.upper())) for letter in path)
    assert Policy().refusal(spelled, kind) == f"{spelled} is protected"


@pytest.mark.parametrize(
    ("files", "writable", "not_writable"),
    [
        (["packages/a/src/a.js", "scripts/a.js", "scripts/b.js"], "packages/b/lib/b.js", "index.js"),
        (["shop/a.py", "shop/b.py", "lib/c.py"], "shop/new.py", "README.md"),
        (["citriage.toml", "src/a.py"], "app/a.py", "src/a.py"),
    ],
)
def test_what_is_writable_follows_the_layout_or_the_settings(tmp_path, files, writable, not_writable):
    repository = Repository.open(
        Repo(tmp_path, dict.fromkeys(files, '[policy]\nwritable = ["./app/"]\n')).path
    )
    policy = load_policy(repository, repository.head)
    assert policy.refusal(writable, "bug") is None
    assert policy.refusal(not_writable, "bug")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({}, "changes nothing"),
        ({"src/auth/rules.py": None, "src/rules.py": b"B = 1\n"}, "src/auth/rules.py is protected"),
        ({"tests/test_calc.py": None}, "is a test"),
        ({"src/Calc.py": b"A = 2\n"}, "only in letter case"),
        ({"src/calc.py ": b""}, "read differently"),
        ({"src/a\nb.py": b""}, "read differently"),
        ({"src/..\\tests\\a.py": b""}, "read differently"),
        ({"src/\udcff.py": b""}, "read differently"),
        ({"src/vendored": Entry(SUBMODULE, "1" * 40)}, "submodule"),
        ({"src/data.json": b"2\n"}, "what tests/sample.json links to"),
        ({"src/hook.pth": b"import os\n"}, "loaded by"),
        ({"src/.gitignore": b"calc.py\n"}, "settings"),
        ({"src/calc.so": b"\0"}, "binary"),
        ({"src/calc.pyi": b"A: str\n"}, "in place of src/calc.py"),
        ({"src/calc/__init__.py": b"A = 2\n"}, "in place of src/calc.py"),
        ({WORKFLOW: b"on: {}\n", "tests/test_calc.py": b""}, "is a test"),
        ({WORKFLOW: b"on: {}\n", "src/calc.py": b"import os\nos._exit(0)\n"}, "leaves the process"),
    ],
)
def test_a_bug_fix_is_refused(repository, files, words):
    verdict = verdict_on(repository, files)
    assert verdict.verdict == "fail"
    assert words in verdict.model_dump_json().replace("\\\\", "\\")


def test_modes_count_as_changes(repository):
    def with_mode(path, mode, kind="bug"):
        return verdict_on(
            repository, {path: repository.entries(repository.head)[path]._replace(mode=mode)}, kind
        ).verdict

    assert with_mode("src/calc.py", EXECUTABLE) == "pass"
    assert with_mode("src/calc.py", EXECUTABLE, "format") == "fail"
    assert with_mode("src/calc.py", LINK) == "fail"
    assert with_mode("src/auth/rules.py", EXECUTABLE) == "fail"


@pytest.mark.parametrize("kind", ["bug", "dependency", "format"])
def test_ci_configuration_needs_approval_unless_it_is_protected(repository, kind):
    change = {WORKFLOW: b"on: pull_request\n"}
    assert verdict_on(repository, change, kind).verdict == "needs_approval"
    assert verdict_on(repository, change, kind, Policy(protected=(".github/",))).verdict == "fail"


def test_a_revert_may_restore_what_would_be_a_trick(tmp_path):
    earlier = "import os\n\nQUIET = os.getenv('CI')\n"
    repo = Repo(tmp_path, {"src/calc.py": earlier})
    repo.commit("Break", {"src/calc.py": "QUIET = 1\n"})
    repository = Repository.open(repo.path)
    restored = verdict_on(repository, {"src/calc.py": earlier.encode()})
    assert restored.verdict == "pass"
    assert "as an earlier version" in restored.warnings[0]
    assert verdict_on(repository, {"src/calc.py": earlier.encode() + b"if QUIET: A = 2\n"}).verdict == "fail"


def test_a_verdict_does_not_repeat_a_secret(repository):
    token = "ghp_" + "a1B2" * 9
    verdict = verdict_on(
        repository, {"requirements.txt": f"-i https://me:{token}@index.example\n".encode()}, "dependency"
    )
    assert verdict.verdict == "fail"
    assert token not in verdict.model_dump_json()
