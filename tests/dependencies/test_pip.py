import pytest

from support.labs import recipe_of
from support.registries import Release, wheels
from support.repos import Repo
from support.studies import study

pytestmark = pytest.mark.needs("bwrap")

RECIPE = recipe_of(setup=["pip install --no-index --find-links wheels -r requirements.txt"], test="pytest")
OLD, NEW = "def shout(text): return text.upper()", "def yell(text): return text.upper()"
FRAME = Release("from voice import shout\ndef greet(): return shout('hi')", {"voice": ">=1"})
PROJECT = {
    "requirements.txt": "frame==1.0  # the web part\n",
    "test_app.py": "import frame\ndef test_greets(): assert frame.greet() == 'HI'\n",
    **wheels({"frame 1.0": FRAME, "voice 1.0": OLD, "voice 1.1": OLD, "voice 2.0rc1": NEW, "voice 2.0": NEW}),
    **wheels({"voice 2.1": NEW}),
}


def test_a_transitive_break_is_found_with_no_green_record(tmp_path):
    found = study(Repo(tmp_path, PROJECT), RECIPE)
    assert found.study.culprit == "voice==2.0"
    assert found.files == {"requirements.txt": "frame==1.0  # the web part\nvoice<2.0\n"}
