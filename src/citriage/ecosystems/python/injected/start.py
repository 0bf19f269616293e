"""Loads the probe at the start of every Python in a check. Even Python 2 must be able to parse this."""

import os
import sys

if sys.version_info >= (3, 8) and "CITRIAGE_PROBE" in os.environ:
    sys.path.insert(0, os.environ["CITRIAGE_PROBE"] + "/python")
    try:
        __import__("citriage_probe")
    finally:
        del sys.path[0]
