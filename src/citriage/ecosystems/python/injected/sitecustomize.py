"""Starts the probe, then steps aside for the `sitecustomize` that this one hides."""

import os
import sys

here = os.path.dirname(__file__)  # noqa: PTH120
__import__("start")
del sys.modules["start"]
sys.path[:] = [entry for entry in sys.path if entry != here]
this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError:
    sys.modules["sitecustomize"] = this
