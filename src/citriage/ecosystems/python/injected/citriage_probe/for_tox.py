"""tox gives its commands only the variables that it is told to pass on."""

import os
import subprocess

from . import PROBE


def adapt(tox):
    start = subprocess.Popen.__init__
    passed = ("CITRIAGE_", "PYTHONHASHSEED") if "CITRIAGE_SEEDED" in os.environ else ("CITRIAGE_",)

    def start_probed(self, *arguments, env=None, **options):
        if env is not None:
            env = {**env, **{name: value for name, value in os.environ.items() if name.startswith(passed)}}
            env["PYTHONPATH"] = os.pathsep.join(filter(None, [f"{PROBE}/python", env.get("PYTHONPATH")]))
        start(self, *arguments, env=env, **options)

    subprocess.Popen.__init__ = start_probed
