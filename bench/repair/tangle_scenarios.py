"""Failures that come together, or that no patch should mend."""

from bench.repair.project import as_github_logs
from bench.repair.python_projects import (
    DICTTOOLZ,
    INFLECTION,
    INFLECTION_TESTS,
    ITERTOOLZ,
    WRONG_DASHES,
    WRONG_ORDINAL,
    inflection,
    toolz,
)
from bench.repair.scenario import Expect, scenario

TOKENS = "inflection/auth/tokens.py"
AUTH = {
    "inflection/auth/__init__.py": "",
    TOKENS: "def is_expired(issued, now, lifetime=60):\n    return now - issued >= lifetime\n",
    "test_tokens.py": """
        from inflection.auth.tokens import is_expired


        def test_a_token_ends_with_its_lifetime():
            assert is_expired(0, 60)
    """,
}
WRONG_EXPIRY = TOKENS, ">=", ">"


@scenario("python", "uv")
def several_causes_at_once(shop):
    project = inflection(
        shop, ".venv/bin/ruff check --select F inflection", ".venv/bin/pytest -q", packages="pytest ruff"
    )
    culprits = project.bug(*WRONG_ORDINAL), project.bug(*WRONG_DASHES)
    project.bug(INFLECTION, "import re\n", "import os\nimport re\n", "Prepare for paths")
    return project.case(*(Expect("bug", culprit=culprit) for culprit in culprits))


@scenario("python", "uv")
def one_cause_hiding_another(shop):
    project = toolz(shop)
    hidden = project.bug(ITERTOOLZ, "return seq[-n:]", "return seq[n:]")
    hiding = project.bug(DICTTOOLZ, "from functools import reduce", "from itertools import reduce")
    return project.case(Expect("bug", culprit=hiding), Expect("bug", culprit=hidden))


@scenario("python", "uv")
def two_culprits_for_one_test(shop):
    project = inflection(shop, ".venv/bin/pytest -q -k tableize")
    project.bug(INFLECTION, "return pluralize(underscore(word))", "return underscore(word)")
    project.bug(INFLECTION, '"_")\n    return word.lower()', '"_")\n    return word.upper()')
    return project.case(Expect("bug"))


@scenario("python", "uv")
def tox_installs_among_its_commands(shop):
    settings = "[testenv]\ncommands_pre = python -m pip install -U pytest\ncommands = pytest -q\n"
    project = inflection(shop, ".venv/bin/tox -e py", packages="tox", files={"tox.ini": settings})
    return project.case(Expect("bug", culprit=project.bug(*WRONG_ORDINAL)))


@scenario("python", "uv")
def bug_in_a_protected_path(shop):
    project = inflection(shop, files=AUTH)
    culprit = project.bug(*WRONG_EXPIRY)
    return project.case(Expect("bug", "escalated", culprit, says="protected"), status="needs_human")


@scenario("python", "uv")
def one_bug_protected_and_one_not(shop):
    project = inflection(shop, files=AUTH)
    failures = (
        Expect("bug", "escalated", project.bug(*WRONG_EXPIRY)),
        Expect("bug", culprit=project.bug(*WRONG_ORDINAL)),
    )
    return project.case(*failures, status="partly_fixed", verify=f"{project.script} {INFLECTION_TESTS}")


@scenario("python", "uv")
def outdated_test(shop):
    forgotten = "import inflection\n\n\ndef test_place():\n    assert inflection.ordinalize(2) == '2nd'\n"
    project = inflection(shop, files={"test_podium.py": forgotten})
    project.work(3)
    project.replace(
        INFLECTION, '"{}{}".format(number, ordinal(number))', '"{}-{}".format(number, ordinal(number))'
    )
    project.replace(
        INFLECTION_TESTS,
        "ordinalized == inflection.ordinalize",
        "f'{number}-{ordinalized[-2:]}' == inflection.ordinalize",
    )
    culprit = project.commit("Put a hyphen before ordinal suffixes")
    project.work(3)
    return project.case(Expect("bug", "escalated", culprit, says="outdated"), status="needs_human")


@scenario("python", "uv")
def missing_secret(shop):
    project = inflection(shop)
    test = "import os\n\n\ndef test_dictionary():\n    assert os.environ['DICTIONARY_TOKEN']\n"
    project.commit("Check words against the dictionary service", {"test_dictionary.py": test})
    project.work(2)
    return project.case(Expect("env", "escalated", "DICTIONARY_TOKEN"), status="needs_human")


@scenario("python", "uv")
def runner_out_of_disk(shop):
    project, log = inflection(shop), shop.folder / "ci.log"
    output = "error: Failed to install: pytest\n  Caused by: No space left on device (os error 28)\n"
    log.write_text(as_github_logs("uv pip install pytest", output))
    return project.case(
        Expect("infra", "escalated"), status="needs_human", arguments=["--log", str(log)], red_here=False
    )
