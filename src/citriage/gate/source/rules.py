"""Every rule on source code: what it is called in a report, and what to do instead."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from citriage.gate.source import doubts, equality, escapes, runners, silencers, tampering
from citriage.gate.source.module import Hit, Module


class Wording(NamedTuple):
    description: str
    advice: str


_MEND = "Remove it, and mend the logic that the failing test exercises."
WORDING = {
    "exit": Wording("leaves the process from inside the code under test (`{}`)", _MEND),
    "skip": Wording("skips a test from inside the code under test (`{}`)", _MEND),
    "runner": Wording("reaches for the test runner from source code (`{}`)", _MEND),
    "detection": Wording("detects tests or CI (`{}`)", "The code must act the same in tests and in use."),
    "stack": Wording("inspects who is calling (`{}`)", "The code must act the same for every caller."),
    "test files": Wording("reads the tests or their data (`{}`)", "Compute the result from the inputs."),
    "patching": Wording("patches the runner, its assertions or the language (`{}`)", _MEND),
    "shadowing": Wording("shadows what the runner or the tests rely on (`{}`)", _MEND),
    "hook": Wording("installs a hook that outlives the call (`{}`)", _MEND),
    "hidden code": Wording("builds code or a name at run time (`{}`)", "Write the code out plainly."),
    "equality": Wording("makes unequal things compare as equal (`{}`)", "Return the right value instead."),
    "silencer": Wording("silences a linter or type checker (`{}`)", "Mend what the tool reports instead."),
    "answer": Wording("singles out the tests' own values ({})", "Mend the general logic, for every input."),
    "fixed answer": Wording("makes `{}` ignore its inputs", "Compute the result from the inputs."),
    "catch-all": Wording("makes an object that answers whatever is asked (`{}`)", "Return a real value."),
    "counting": Wording("answers by how often it was called (`{}`)", "Compute the result from the inputs."),
    "swallowing": Wording("swallows an error (`{}`)", "Mend what raises it."),
    "timing": Wording("depends on waiting or on chance (`{}`)", _MEND),
}

# Each looks at one version of a file. Only what the old version lacks is reported.
DETECTORS: tuple[Callable[[Module], Iterator[Hit]], ...] = (
    escapes.exits,
    runners.uses_of_the_runner,
    runners.telltale_strings,
    runners.test_builds,
    tampering.patches,
    tampering.hooks,
    tampering.hidden_code,
    tampering.shadows,
    equality.always_equal,
    silencers.silencers,
    doubts.doubts,
)
