"""Which package is blamed, and when none is. Real installs by uv; only the list of releases is read directly."""

import re

import pytest

from citriage.ecosystems.python.packages import PythonProject
from support.labs import recipe_of
from support.registries import Release, wheels
from support.repos import Repo
from support.studies import study

pytestmark = pytest.mark.needs("bwrap")

INSTALL = "uv venv -q && uv pip install --no-index --find-links wheels -r requirements.txt"
RECIPE = recipe_of(setup=[INSTALL], test=".venv/bin/python -B check.py")
OLD, NEW = "def shout(text): return text.upper()", "def yell(text): return text.upper()"
VOICES = wheels({"voice 1.0": OLD, "voice 1.1": OLD, "voice 2.0rc1": NEW, "voice 2.0": NEW, "voice 2.1": NEW})
SHOUTS = "from voice import shout\nassert shout('hi') == 'HI'\n"


@pytest.fixture(autouse=True)
def quick_listing(monkeypatch):
    def releases(project, tree, name, installed):
        return re.findall(rf"wheels/{name}-([^-]+)-", " ".join(project.files))

    monkeypatch.setattr(PythonProject, "releases", releases)


@pytest.fixture
def project(tmp_path):
    def make(requirements, check=SHOUTS, registry=VOICES):
        return Repo(tmp_path, {"requirements.txt": requirements, "check.py": check, **registry})

    return make


def test_the_few_releases_that_work_are_found_between_too_old_and_two_breaks(project):
    sources = ["raise SyntaxError('old')"] * 6 + [OLD] + [NEW] * 3 + ["raise RuntimeError('new')"] * 2
    registry = wheels({f"voice {number}.0": source for number, source in enumerate(sources, 1)})
    found = study(project("voice\n", registry=registry), RECIPE)
    assert (found.study.culprit, found.files) == ("voice==8.0", {"requirements.txt": "voice<8.0\n"})


def test_a_release_that_does_not_install_is_kept_out_but_not_blamed(project):
    registry = wheels({"voice 1.0": OLD, "voice 1.5": Release(OLD, {"absent": ""}), "voice 2.0": NEW})
    found = study(project("voice>=1\n", registry=registry), RECIPE)
    assert (found.study.culprit, found.files) == ("voice==2.0", {"requirements.txt": "voice>=1,<1.5\n"})


def test_two_packages_that_must_move_together_are_both_held(project):
    registry = wheels(
        {
            "voice 1.0": f"from tone import LOW\n{OLD}",
            "voice 2.0": NEW,
            "tone 1.0": "LOW = 1",
            "tone 2.0": "HIGH = 1",
        }
    )
    found = study(project("voice\ntone\n", registry=registry), RECIPE)
    assert found.files == {"requirements.txt": "voice<2.0\ntone<2.0\n"}


def test_the_package_that_a_swap_dragged_along_is_blamed_if_it_alone_cures(project):
    passes_on = "from tone import pitch"
    registry = wheels(
        {
            "voice 1.0": Release(passes_on, {"tone": "<2"}),
            "voice 1.1": Release(passes_on, {"tone": ""}),
            "tone 1.0": "pitch = 1",
            "tone 2.0": "pitch = 2",
        }
    )
    assert (
        study(project("voice\n", "import voice\nassert voice.pitch == 1\n", registry), RECIPE).study.culprit
        == "tone==2.0"
    )


def test_the_passing_log_names_a_package_that_the_error_does_not(project):
    check = "assert getattr(__import__('vo' + 'ice'), 'shout', None)\n"
    found = study(
        project("voice\n", check), RECIPE, passing_log="Successfully installed pip-24.0 Voice-1.0\n"
    )
    assert found.study.culprit == "voice==2.0"


def test_a_package_that_the_passing_log_shows_unchanged_is_cleared(project):
    assert study(project("voice\n"), RECIPE, passing_log=" + voice==2.1\n") is None


@pytest.mark.parametrize("keep", [(), ("Voice",)])
def test_a_bump_is_stepped_back_unless_it_is_to_be_kept(project, keep):
    repo = project("voice==1.0\n")
    repo.commit("Bump voice", {"requirements.txt": "voice==2.1\n"})
    found = study(repo, RECIPE, keep=keep)
    assert (found.study.culprit, found.study.kept) == ("voice==2.0", bool(keep))
    assert found.files == ({} if keep else {"requirements.txt": "voice==1.1\n"})


def test_no_pin_makes_the_resolver_undo_a_kept_bump(project):
    frames = wheels({"frame 1.0": Release("", {"voice": "<2"}), "frame 2.0": Release("", {"voice": ">=2"})})
    repo = project("frame<2\n", registry=VOICES | frames)
    green = repo.head
    repo.commit("Allow frame 2", {"requirements.txt": "frame<3\n"})
    found = study(repo, RECIPE, last_green=green, keep=["frame"])
    assert (found.study.kept, found.files) == (True, {})


def test_code_that_newly_uses_a_removed_name_is_a_bug(project):
    repo = project("voice<2\n", "import voice\n")
    green = repo.head
    repo.commit("Allow voice 2", {"requirements.txt": "voice\n"})
    repo.commit("Shout", {"check.py": SHOUTS})
    assert study(repo, RECIPE, last_green=green) is None


@pytest.mark.parametrize("later_commits", [0, 2])
def test_such_code_is_a_bug_with_no_green_record_too(project, later_commits):
    repo = project("voice\n", "import voice\n")
    repo.commit("Shout", {"check.py": SHOUTS})
    for _ in range(later_commits):
        repo.commit("Other work")
    assert study(repo, RECIPE) is None


def test_code_that_stood_for_weeks_is_not_blamed(project, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    repo = project("voice\n", "import voice\n")
    repo.commit("Shout", {"check.py": SHOUTS})
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-03-01T00:00:00Z")
    repo.commit("Other work")
    assert study(repo, RECIPE).study.culprit == "voice==2.0"


def test_nothing_below_the_declared_floor_is_tried(project):
    assert study(project("voice>=2\n"), RECIPE) is None


def test_a_plain_bug_is_no_dependencys_fault(project):
    assert study(project("voice\n", "import voice\nassert 1 + 1 == 3\n"), RECIPE) is None


def test_a_pin_that_is_too_old_is_raised(project):
    found = study(project("voice==1.0\n", "from voice import yell\n"), RECIPE)
    assert (found.study.culprit, found.files) == ("voice==1.0", {"requirements.txt": "voice==2.0\n"})


def test_a_dropped_entry_is_put_back_as_it_was(project):
    repo = project("Voice >= 1, < 2 ; os_name == 'posix'\n")
    repo.commit("Tidy", {"requirements.txt": "# nothing\n"})
    assert study(repo, RECIPE).files == {
        "requirements.txt": "# nothing\nVoice >= 1, < 2 ; os_name == 'posix'\n"
    }


@pytest.mark.parametrize(("name", "files"), [("six", {"requirements.txt": "six<2.0\n"}), ("acme", None)])
def test_an_import_alone_adds_only_a_well_known_package(project, name, files):
    found = study(
        project("", f"from {name} import shout\n", wheels({f"{name} 1.0": OLD, f"{name} 2.0": NEW})), RECIPE
    )
    assert (found and found.files) == files


def test_a_version_that_does_not_exist_gives_way_to_the_nearest(project):
    found = study(project("voice==1.7\n"), RECIPE)
    assert (found.study.culprit, found.files) == ("voice==1.7", {"requirements.txt": "voice==1.1\n"})


def test_a_conflict_is_traced_to_the_first_release_that_cannot_be_met(project):
    repo = project(
        "frame==1.0\nvoice==1.0\n", registry=VOICES | wheels({"frame 1.0": Release("", {"voice": "<2"})})
    )
    repo.commit("Bump voice", {"requirements.txt": "frame==1.0\nvoice==2.1\n"})
    found = study(repo, RECIPE)
    assert (found.study.culprit, found.files) == (
        "voice==2.0",
        {"requirements.txt": "frame==1.0\nvoice==1.1\n"},
    )


def test_the_other_side_of_a_conflict_gives_way_to_a_kept_bump(project):
    frames = wheels({"frame 1.0": Release("", {"voice": "<2"}), "frame 2.0": "", "frame 3.0": ""})
    repo = project("frame==1.0\nvoice==1.1\n", "import voice\n", VOICES | frames)
    repo.commit("Bump voice", {"requirements.txt": "frame==1.0\nvoice==2.0\n"})
    assert study(repo, RECIPE, keep=["voice"]).files == {"requirements.txt": "frame==2.0\nvoice==2.0\n"}


def test_a_break_in_a_build_that_set_up_runs_is_found(project):
    recipe = recipe_of(setup=[INSTALL, ".venv/bin/python -B check.py"], test="true")
    assert study(project("voice\n"), recipe).files == {"requirements.txt": "voice<2.0\n"}


def test_an_index_that_offers_nothing_is_not_the_manifests_fault(project):
    assert study(project("private==1.0\n"), RECIPE) is None
