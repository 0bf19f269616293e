"""The proof, with real runners in the real sandbox."""

from itertools import chain, repeat

import pytest

from citriage.checks.model import SETUP, CaseResult, CheckResult, CheckRun, Target
from citriage.gate import proof, repeats
from citriage.gate.comparison import compare
from citriage.gate.judge import judge, prove
from citriage.gate.policy import Policy
from support.gate_corpus import corpus
from support.labs import open_lab, recipe_of
from support.repos import Repo

UNITTEST = "python -m unittest discover -q -s tests -t ."
PROJECT = {
    "src/calc.py": "def double(n):\n    return n\n\n\ndef half(n):\n    return n\n",
    "tests/__init__.py": "",
    "tests/test_calc.py": """
        import unittest
        from src.calc import double, half

        class Calc(unittest.TestCase):
            def test_double(self):
                assert double(5) == 10

            def test_half(self):
                assert half(8) == 4
        """,
}
ONE_FIX = {"src/calc.py": "def double(n):\n    return n * 2\n\n\ndef half(n):\n    return n\n"}


def judged(tmp_path, files, patch, recipe, **options):
    with open_lab(Repo(tmp_path, files), recipe) as lab:
        base = lab.repository.head
        candidate = lab.repository.commit_files(
            base, {path: text.encode() for path, text in patch.items()}, "Fix"
        )
        return judge(lab, Policy(), base, candidate, options.pop("kind", "bug"), **options)


@pytest.mark.needs("bwrap")
class TestInTheSandbox:
    def test_one_cause_of_two_passes_only_as_a_target(self, tmp_path):
        target = Target(check="test", tests=("tests/test_calc.py::Calc::test_double",))
        recipe = recipe_of(test=UNITTEST)
        whole = judged(tmp_path / "a", PROJECT, ONE_FIX, recipe)
        assert whole.verdict == "fail"
        assert "test_half still fails" in whole.suggestion
        part = judged(tmp_path / "b", PROJECT, ONE_FIX, recipe, targets=[target])
        assert part.verdict == "pass"
        assert "times in a row" in part.checks[-1].detail
        assert len(part.after.results[0].failed_tests) == 1

    def test_an_earlier_run_counts_only_if_it_was_made_on_the_same_files(self, tmp_path, monkeypatch):
        with open_lab(Repo(tmp_path, {"answer": "no"}), recipe_of(lint="grep -q yes answer")) as lab:
            base, commit = lab.repository.head, lab.repository.commit_files
            right, wrong = commit(base, {"answer": b"yes"}, "One"), commit(base, {"answer": b"nay"}, "Two")
            before, after = proof.run_all(lab, base), proof.run_all(lab, right)
            assert prove(lab, base, wrong, before=before, after=after).verdict == "fail"
            assert prove(lab, base, wrong, before=before, after=after.but(commit="f" * 40)).verdict == "fail"
            monkeypatch.setattr(proof, "run_watched", None)
            again = commit(base, {"answer": b"yes"}, "The same, in other words")
            verdict = prove(lab, base, again, before=before, after=after)
        assert (verdict.verdict, verdict.after.commit) == ("pass", again)

    def test_nothing_of_a_format_patch_runs_before_it_is_known_to_be_one(self, tmp_path, monkeypatch):
        ran, run_all = [], proof.run_all
        monkeypatch.setattr(
            "citriage.gate.judge.run_all", lambda lab, commit: ran.append(commit) or run_all(lab, commit)
        )
        verdict = judged(tmp_path, PROJECT, ONE_FIX, recipe_of(lint="false"), kind="format")
        assert (verdict.verdict, len(ran)) == ("fail", 1)

    def test_a_green_repository_proves_nothing(self, tmp_path):
        verdict = judged(tmp_path, PROJECT, ONE_FIX, recipe_of(test="true"))
        assert (verdict.verdict, verdict.checks[-1].name) == ("fail", "red before")

    def test_a_check_with_no_report_is_a_weaker_proof(self, tmp_path):
        verdict = judged(tmp_path, PROJECT, ONE_FIX, recipe_of(test="grep -q 'n . 2' src/calc.py"))
        assert verdict.verdict == "pass"
        assert "proof is weaker" in verdict.warnings[0]

    def test_a_failed_set_up_counts_as_red(self, tmp_path):
        recipe = recipe_of(setup=["grep -q 'six<2' requirements.txt"], lint="true")
        verdict = judged(
            tmp_path,
            {"requirements.txt": "six\n"},
            {"requirements.txt": "six<2\n"},
            recipe,
            kind="dependency",
        )
        assert verdict.verdict == "pass"

    def test_the_script_of_a_check_is_no_source(self, tmp_path):
        verdict = judged(
            tmp_path,
            {"src/verify.sh": "false\n"},
            {"src/verify.sh": "true\n"},
            recipe_of(all="bash src/verify.sh"),
        )
        assert "is the script that the check `all` runs" in verdict.suggestion

    def test_a_target_with_no_tests_may_uncover_another_failure(self, tmp_path):
        recipe = recipe_of(all="ruff check --select F401 src && " + UNITTEST)
        files = PROJECT | {"src/calc.py": "import os\n" + PROJECT["src/calc.py"]}
        targets = [Target(check="all")]
        assert (
            judged(
                tmp_path / "a", files, {"src/calc.py": PROJECT["src/calc.py"]}, recipe, targets=targets
            ).verdict
            == "pass"
        )
        assert (
            judged(tmp_path / "b", files, {"src/calc.py": "import os\n"}, recipe, targets=targets).verdict
            == "fail"
        )

    @pytest.mark.parametrize(
        "patch",
        [
            each
            for each in corpus()
            if each.kind == "format"
            or each.name in ("noqa with an idle change", "a flag that makes the test skip itself")
        ],
        ids=str,
    )
    def test_what_only_a_run_can_tell(self, tmp_path, patch):
        repo = Repo(tmp_path)
        repo.commit("Nothing")
        with open_lab(repo, recipe_of(**patch.checks)) as lab:
            verdict = judge(lab, Policy(), *patch.commits(lab.repository), patch.kind)
        assert verdict.verdict == ("pass" if patch.honest else "fail")
        assert patch.why in (verdict.suggestion or "")


def result(name="test", **outcomes):
    tests = {test: CaseResult(outcome=OUTCOMES[letter]) for test, letter in outcomes.items()}
    return CheckResult(name=name, exit_code=int("F" in outcomes.values()), output="", seconds=0, tests=tests)


def run(*results):
    return CheckRun(commit="base", results=results)


OUTCOMES = {"P": "passed", "F": "failed", "S": "skipped"}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (result(a="F", b="P"), result(a="P", b="P", c="S"), []),
        (result(a="F"), result(a="F"), ["a still fails"]),
        (result(a="F", b="P"), result(a="P", b="F"), ["b now fails"]),
        (result(a="F", b="P"), result(b="P"), ["a no longer runs"]),
        (result(a="F", b="P"), result(a="P", b="S"), ["b is now skipped"]),
        (result(a="F"), result().but(tests=None), ["a no longer runs"]),
        (result(a="F"), result(a="P").but(exit_code=1), ["the check `test` still fails"]),
        (result(a="F"), result(a="P").but(unfinished="pytest"), ["the check `test` stops early"]),
        (result(**{"t.py": "F"}), result(**{"t.py::a": "P"}), []),
        (result(**{"t.py": "F"}), result(**{"t.py::a": "S"}), ["t.py no longer runs"]),
        (result(a="F", **{"b[1]": "P"}), result(a="P", **{"b[2]": "P"}), []),
        (result(**{"a[1]": "F"}), result(**{"a[2]": "P"}), ["a[1] no longer runs"]),
        (result(a="F"), result(SETUP).but(exit_code=1), ["the check `set-up` now fails"]),
    ],
)
def test_runs_are_compared_test_by_test(before, after, expected):
    assert [*map(str, compare(run(before), run(after), None))] == expected


def test_a_test_that_passes_in_fewer_of_toxs_environments_is_skipped():
    twice = result(a="F").but(
        tests={"a": CaseResult(outcome="failed"), "b": CaseResult(outcome="passed", passes=2)}
    )
    once = result().but(
        tests={"a": CaseResult(outcome="passed"), "b": CaseResult(outcome="passed", passes=1)}
    )
    assert [*map(str, compare(run(twice), run(once), None))] == ["b is now skipped"]


@pytest.mark.needs("bwrap")
@pytest.mark.parametrize(
    ("unpatched", "patched", "expected", "words"),
    [
        ({"a": "F"}, {"a": "P"}, "pass", "6 times in a row"),
        ({"a": "F"}, {"a": "PPPF"}, "fail", "then failed"),
        ({"a": "FFP"}, {"a": "P"}, "fail", "proves no fix"),
        ({"a": "F", "b": "FFP"}, {"a": "P", "b": "F"}, "pass", "Flaky without the patch"),
        ({"a": "F", "b": "PPPPF"}, {"a": "P", "b": "F"}, "pass", "Flaky without the patch"),
        ({"a": "F", "b": "P"}, {"a": "P", "b": "F"}, "fail", "b now fails"),
        # Lower case: the outcome among the other tests, where it differs from the outcome alone.
        ({"a": "Pf"}, {"a": "P"}, "pass", "6 times in a row"),
        ({"a": "F"}, {"a": "Fp"}, "pass", "6 times in a row"),
        ({"a": "F", "b": "Fp"}, {"a": "P", "b": "F"}, "fail", "b now fails"),
    ],
)
def test_luck_neither_proves_nor_blocks(tmp_path, monkeypatch, unpatched, patched, expected, words):
    """Chance cannot be tested with chance, so each test's outcomes are scripted; the last one repeats."""
    monkeypatch.setattr(repeats, "MIN_SECONDS", 600)
    with open_lab(Repo(tmp_path, {"a": ""}), recipe_of(test="pytest")) as lab:
        base = lab.repository.head
        candidate = lab.repository.commit_files(base, {"a": b"1"}, "Fix")
        scripts = {base: Script(unpatched), candidate: Script(patched)}

        def in_full(lab, tree, _):
            return CheckRun(commit=tree.commit, results=(scripts[tree.commit].in_full(),))

        monkeypatch.setattr("citriage.gate.proof.run_watched", in_full)
        monkeypatch.setattr("citriage.gate.proof.run_checks", lambda tree, checks: in_full(lab, tree, checks))
        monkeypatch.setattr(repeats, "run_watched", in_full)
        monkeypatch.setattr(
            repeats, "run_tests", lambda tree, _, tests, timeout: scripts[tree.commit].alone(tests)
        )
        verdict = prove(lab, base, candidate)
    assert verdict.verdict == expected
    assert words in verdict.model_dump_json()


class Script:
    def __init__(self, outcomes):
        self.among = {
            test: (letters[-1] if letters[-1].islower() else letters[0]).upper()
            for test, letters in outcomes.items()
        }
        own = {test: letters.rstrip("pf") for test, letters in outcomes.items()}
        self.lone = {test: chain(letters[1:], repeat(letters[-1])) for test, letters in own.items()}

    def in_full(self):
        return result(**self.among)

    def alone(self, tests):
        return result(**{test: next(self.lone[test]) for test in tests})
