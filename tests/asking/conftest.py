import pytest

from support.asking import HANDBOOK
from support.repos import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop", HANDBOOK)
