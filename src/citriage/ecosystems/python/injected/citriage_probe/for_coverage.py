"""coverage.py would count the probe as the project's code, and fail a threshold that CI passes.

So too the standard library: the sandbox's Python links to it, and coverage.py follows links.
"""

import os

from . import PROBE

NOT_THE_PROJECTS = (PROBE + os.sep, os.path.dirname(os.path.realpath(os.__file__)) + os.sep)  # noqa: PTH120


def adapt(inorout):
    objection = inorout.InOrOut.check_include_omit_etc

    def objection_to_ours_too(self, filename, *arguments):
        return (
            "is not the project's"
            if filename.startswith(NOT_THE_PROJECTS)
            else objection(self, filename, *arguments)
        )

    inorout.InOrOut.check_include_omit_etc = objection_to_ours_too
