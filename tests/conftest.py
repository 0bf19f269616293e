import atexit
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from support.isolation import isolate
from support.prefect_server import PrefectServer

scratch = Path(tempfile.mkdtemp(prefix="citriage-tests-"))
atexit.register(shutil.rmtree, scratch, ignore_errors=True)
isolate(scratch)
os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
server = PrefectServer()

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def citriage_home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("CITRIAGE_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def prefect():
    """For tests that run a flow, in this process or through the command."""
    with server:
        yield server


def pytest_runtest_setup(item):
    wanted = [program for mark in item.iter_markers("needs") for program in mark.args]
    if missing := [program for program in wanted if not shutil.which(program)]:
        # `.ci/run` installs every program, so there a missing one is a fault.
        (pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip)(f"needs {', '.join(missing)}")
