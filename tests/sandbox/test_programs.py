import os
import subprocess
from pathlib import Path

from citriage.sandbox import programs


def test_a_program_gets_a_copy_of_the_variables_which_no_other_thread_can_change(monkeypatch):
    run = subprocess.run

    def meddled_with(*arguments, **options):
        monkeypatch.setenv("COLOUR", "red")
        return run(*arguments, **options)

    monkeypatch.setenv("COLOUR", "green")
    monkeypatch.setattr(subprocess, "run", meddled_with)
    assert programs.ask(Path("/bin/sh"), "-c", "echo $COLOUR") == "green"
    assert os.environ["COLOUR"] == "red"
