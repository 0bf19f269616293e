"""Which packages a failure points at."""

from citriage.ecosystems.packages import Package
from citriage.ecosystems.projects import find_projects
from citriage.experiments.dependencies.outcomes import differences
from citriage.experiments.dependencies.suspects import Scene
from citriage.workspace.repository import Repository
from support.labs import recipe_of
from support.repos import Repo

NEEDS = {"pytest": ("pluggy",), "pluggy": (), "frame": ("voice",), "voice": (), "maths": (), "idle": ()}
INSTALLED = [Package(name, "1", (name,), (f"-packages/{name}/",), needs) for name, needs in NEEDS.items()]
FILES = {
    "requirements.txt": "pytest\nframe\nmaths\nidle\n",
    "tests/test_app.py": "from app.sums import total\n",
    "app/sums.py": "import os, maths\n",
    "other.py": "import idle\n",
}
FRAMES = "site-packages/pluggy/hooks.py:1\ntests/test_app.py:1\nsite-packages/frame/web.py:3\n"


def scene(folder, error):
    repository = Repository.open(Repo(folder, FILES).path)
    [project] = find_projects(repository, repository.head, recipe_of(test="pytest"), [])
    return Scene(project, INSTALLED, FRAMES + error)


def test_the_changed_package_comes_first_then_its_caller_then_what_the_code_imports(tmp_path):
    found = scene(tmp_path, "E   ImportError: cannot import name 'shout' from 'voice.loud'")
    assert [each.name for each in found.near] == ["voice", "frame", "maths"]
    assert found.is_between_packages


def test_an_exception_that_a_package_raises_on_purpose_is_not_between_packages(tmp_path):
    assert not scene(tmp_path, "E   voice.errors.BuildError: no such page").is_between_packages


def test_a_member_that_moved_to_another_members_version_has_changed_alone():
    green = [Package("voice", "1.0.0", asked_by=("a",)), Package("voice", "2.0.0", asked_by=("b",))]
    [(package, version)] = differences([Package("voice", "2.0.0", asked_by=("a", "b"))], green).items()
    assert (package.asked_by, version) == (("a",), "1.0.0")


def test_two_copies_under_parents_of_one_name_are_no_change():
    copies = [Package("voice", version, asked_by=("frame",)) for version in ("1.0.0", "2.0.0")]
    assert differences(copies, copies) == {}
