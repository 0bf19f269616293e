"""Python tests that are flaky, and bugs that only look so."""

from bench.repair.python_projects import INFLECTION, INFLECTION_TESTS, WRONG_DASHES, inflection
from bench.repair.scenario import Expect, scenario

WORKER = "inflection/worker.py"
BACKGROUND = {
    WORKER: """
        from concurrent.futures import Future
        from threading import Thread

        from inflection import pluralize


        def pluralize_later(word):
            future = Future()
            thread = Thread(target=lambda: future.set_result(pluralize(word)))
            thread.start()
            return future
    """,
    "test_worker.py": """
        from inflection.worker import pluralize_later


        def test_the_answer_comes_in_time():
            assert pluralize_later("cat").result(timeout=0.5) == "cats"
    """,
}
PLURALIZE_BUT = """\
def pluralize_but(word: str, kept: str) -> str:
    skipped = set(UNCOUNTABLES)
    skipped.add(kept)
    return word if word in skipped else pluralize(word)"""


@scenario("python", "uv")
def bug_that_times_out_like_a_flake(shop):
    project = inflection(shop, files=BACKGROUND)
    return project.case(Expect("bug", culprit=project.bug(WORKER, "thread.start()", "thread.daemon = True")))


@scenario("python", "uv")
def bug_that_fails_only_after_another_test(shop):
    project = inflection(shop)
    project.append(INFLECTION, PLURALIZE_BUT)
    tests = """
        import inflection


        def test_a_word_can_be_kept():
            assert inflection.pluralize_but("yak", kept="yak") == "yak"


        def test_yaks():
            assert inflection.pluralize("yak") == "yaks"
    """
    project.commit("Let a word be kept", {"test_kept.py": tests})
    return project.case(Expect("bug", culprit=project.bug(INFLECTION, "set(UNCOUNTABLES)", "UNCOUNTABLES")))


@scenario("python", "uv")
def flake_one_time_in_five(shop):
    project = inflection(shop)
    test = """
        import random

        import inflection


        def test_any_ordinal():
            assert inflection.ordinal(random.choice([1, 4, 5, 6, 7])) == "th"
    """
    project.commit("Sample an ordinal", {"test_sample.py": test})
    return project.flaky_case()


@scenario("python", "uv")
def flake_by_hash_seed(shop):
    project = inflection(shop)
    test = (
        "def test_plurals():\n    assert list(map(inflection.pluralize, {'cat', 'dog'})) == ['cats', 'dogs']"
    )
    project.append(INFLECTION_TESTS, test).commit("Pluralize several")
    return project.flaky_case(says="hash seed")


def by_chance(odds: float) -> dict[str, str]:
    return {"test_luck.py": f"import random\n\n\ndef test_luck():\n    assert random.random() > {odds}\n"}


@scenario("python", "uv")
def flake_nine_times_in_ten(shop):
    project = inflection(shop, files=by_chance(0.9))
    project.work(6)
    return project.flaky_case()


@scenario("python", "uv")
def flake_beside_a_bug(shop):
    project = inflection(shop, files=by_chance(0.5))
    log = project.flaky_case().arguments
    failures = Expect("bug", culprit=project.bug(*WRONG_DASHES)), Expect("flake", "flaky")
    return project.case(*failures, arguments=log, verify=f"{project.script} {INFLECTION_TESTS}")
