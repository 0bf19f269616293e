"""One regression each, in histories of every awkward shape."""

from bench.repair.project import Project
from bench.repair.python_projects import (
    CACHES,
    DICTTOOLZ,
    INFLECTION,
    INFLECTION_TESTS,
    ITERTOOLZ,
    KEYS,
    UNTESTED_ORDINAL,
    WRONG_DASHES,
    WRONG_KEY,
    WRONG_ORDINAL,
    cachetools,
    inflection,
    toolz,
    with_pip,
)
from bench.repair.scenario import Expect, scenario
from bench.repair.sources import from_pypi

WRONG_TAIL = ITERTOOLZ, "return seq[-n:]", "return seq[n:]"


@scenario("python", "uv")
def real_cachetools(shop):
    project = cachetools(shop, "pip install -e . pytest")
    project.work(9)
    project.append(
        KEYS,
        'def namekey(name):\n    """Return a key that ignores case."""\n    return hashkey(name.lower())',
    )
    project.replace(
        "tests/test_keys.py",
        "import cachetools.keys\n",
        "import cachetools.keys\nfrom cachetools.keys import namekey\n",
    )
    project.append("tests/test_keys.py", 'def test_namekey():\n    assert namekey("A") == namekey("a")')
    project.replace(CACHES, '"value too large"', '"value too large for this cache"')
    culprit = project.replace(*WRONG_KEY).commit("Add namekey")
    project.work(11)
    return project.case(Expect("bug", culprit=culprit), keeps={KEYS: "def namekey", CACHES: "for this cache"})


@scenario("python", "uv")
def real_inflection_with_no_src(shop):
    source = from_pypi(shop, "inflection", "0.5.1")
    project = with_pip(
        source, "pip install pytest flake8", "flake8 inflection --select F", "pytest", busy=[INFLECTION]
    )
    return project.case(Expect("bug", culprit=project.bug(*WRONG_ORDINAL)))


@scenario("python", "uv")
def package_installed_as_a_copy(shop):
    project = cachetools(shop, "pip install . pytest")
    green = project.work(2)
    return project.case(Expect("bug", culprit=project.bug(*WRONG_KEY)), arguments=["--last-green", green])


@scenario("python", "uv")
def culprit_inside_a_merged_branch(shop):
    project = toolz(shop)
    project.git("switch", "--quiet", "--create", "feature")
    culprit = project.bug(*WRONG_TAIL)
    _merge_after(project, lambda: project.append("README.rst", "More words.").commit("Explain"))
    return project.case(Expect("bug", culprit=culprit))


@scenario("python", "uv")
def two_green_sides_merge_red(shop):
    project = inflection(shop)
    project.git("switch", "--quiet", "--create", "feature")
    project.replace(INFLECTION, "return word.replace('_', '-')", "return underscore(word).replace('_', '-')")
    project.append(
        INFLECTION_TESTS, "def test_dasherize_space():\n    assert inflection.dasherize('a b_c') == 'a b-c'"
    )
    project.commit("Dasherize camel case too")
    widen = INFLECTION, 'word = word.replace("-", "_")', 'word = re.sub(r"[- ]", "_", word)'
    merge = _merge_after(project, lambda: project.replace(*widen).commit("Underscore spaces too"))
    return project.case(Expect("bug", culprit=None, says=f"{merge[:7]}|Underscore spaces|Dasherize camel"))


@scenario("python", "uv")
def shallow_clone(shop):
    project = inflection(shop)
    project.work(5)
    culprit = project.bug(*WRONG_DASHES)
    return _shallow(project, 7).case(Expect("bug", culprit=culprit))


@scenario("python", "uv")
def shallow_clone_with_no_green_commit(shop):
    project = inflection(shop)
    project.bug(*WRONG_DASHES)
    return _shallow(project, 3).case(Expect("bug", "escalated", says="shallow"), status="needs_human")


@scenario("python", "uv")
def culprit_among_commits_that_do_not_import(shop):
    project = toolz(shop)
    green = project.work(4)
    project.replace(DICTTOOLZ, "import operator", "import operator,").commit("Start on the imports")
    culprit = project.bug(*WRONG_TAIL)
    project.replace(DICTTOOLZ, "import operator,", "import operator").commit("Finish the imports")
    project.work(3)
    return project.case(Expect("bug", culprit=culprit), arguments=["--last-green", green])


@scenario("python", "uv")
def test_newer_than_the_last_green_commit(shop):
    project = inflection(shop)
    green = project.work(2)
    culprit = project.bug(*UNTESTED_ORDINAL)
    project.append(INFLECTION_TESTS, "def test_large_ordinal():\n    assert inflection.ordinal(212) == 'th'")
    project.commit("Test a large ordinal")
    project.work(2)
    return project.case(Expect("bug", culprit=culprit), arguments=["--last-green", green])


@scenario("python", "uv")
def file_renamed_and_line_edited_after_the_culprit(shop):
    project = inflection(shop)
    culprit = project.bug(*WRONG_ORDINAL)
    project.replace(
        INFLECTION,
        "number = abs(int(number))\n    if number % 100",
        "size = abs(int(number))\n    if size % 100",
    )
    project.replace(INFLECTION, ".get(number % 10", ".get(size % 10").commit("Keep the argument as it came")
    project.git("mv", INFLECTION, "inflection/core.py")
    project.commit("Move the code", {INFLECTION: "from inflection.core import *  # noqa: F403\n"})
    return project.case(
        Expect("bug", culprit=culprit), keeps={"inflection/core.py": "if size % 100 in (11, 12, 13)"}
    )


@scenario("python", "uv")
def type_error_with_no_failing_test(shop):
    project = inflection(shop, ".venv/bin/pytest -q", ".venv/bin/mypy inflection", packages="pytest mypy")
    culprit = project.bug(
        INFLECTION, "def ordinal(number: int) -> str:", "def ordinal(number: int) -> bytes:"
    )
    return project.case(Expect("bug", culprit=culprit))


def _merge_after(project: Project, work_on_main) -> str:
    project.git("switch", "--quiet", "main")
    work_on_main()
    project.git("merge", "--quiet", "--no-edit", "feature")
    merge = project.head
    project.work(2)
    return merge


def _shallow(project: Project, depth: int) -> Project:
    clone = project.path.with_name("shallow")
    project.git("clone", "--quiet", f"--depth={depth}", f"file://{project.path}", str(clone))
    project.path = clone
    return project
