"""Versions, as far as all ecosystems agree on them, and the caret ranges of npm, Cargo and Poetry."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from packaging.version import InvalidVersion, Version

_NUMBER = r"\d+(?:\.\d+)*"
_LOWER_BOUND = re.compile(rf"(?:^|[,|]|(?<![<=])\s)\s*(?:\^|~=?|>=?|={{1,3}})?\s*(v?{_NUMBER})")
_EXACT = re.compile(r"(=*\s*)v?\d+\.\d+\.\d+[\w.+-]*")


@dataclass(frozen=True)
class Pin:
    """What a manifest should ask for."""

    name: str
    version: str
    """A release that works."""
    below: str | None = None
    """The release after it, where that one and all later ones are to be kept out."""
    exact: bool = False
    replaces: str | None = None
    """The installed copy that is meant, where an ecosystem allows several."""
    asked_by: tuple[str, ...] = ()
    """The manifests and packages for which it is meant. Empty for all."""

    @property
    def title(self) -> str:
        return (
            f"Hold {self.name} below {self.below}" if self.below else f"Raise {self.name} to {self.version}"
        )


def order(version: str) -> Version:
    """A key to sort by. A suffix that only semver allows, such as Go's commit stamp, sorts as a pre-release."""
    try:
        return Version(version)
    except InvalidVersion:
        number = re.search(_NUMBER, version)
        return Version(f"{number[0] if number else 0}.dev0")


def stable(versions: Iterable[str]) -> list[str]:
    """Oldest first, without pre-releases."""
    final = {each for each in versions if "-" not in each.partition("+")[0] and not order(each).is_prerelease}
    return sorted(final, key=order)


def gap(one: str, other: str) -> int:
    """The first place in which two versions differ: 0 for the major number, 1 for the minor, else 2."""
    first, second = order(one), order(other)
    return 0 if first.major != second.major else 1 if first.minor != second.minor else 2


def floor(spec: str) -> str | None:
    """The lowest version that a range names as allowed."""
    return min(_LOWER_BOUND.findall(spec), key=order, default=None)


def _caret_ends(pin: Pin) -> bool:
    """Whether `^version` stops by itself before the release to keep out."""
    return pin.below is None or gap(pin.version, pin.below) <= (0 if order(pin.version).major else 1)


def respell_caret(spec: str, pin: Pin, *, joint: str, caret: str = "^", exactly: str = "") -> str:
    """`spec`, changed in its own style to obey the pin. `caret` and `exactly` are the dialect's usual signs."""
    spec, version = spec.strip(), pin.version.partition("+")[0]
    if (exact := _EXACT.fullmatch(spec)) and (exact[1] or not exactly):
        return exact[1] + version
    if pin.exact:
        return exactly + version
    lowest = floor(spec)
    still_fits = lowest is not None and pin.below is not None and order(lowest) <= order(version)
    if spec.startswith("~") and (pin.below is None or gap(version, pin.below) <= 1):
        return f"~{version}"
    if _caret_ends(pin) and not spec.startswith(">"):
        return ("^" if spec.startswith("^") else caret) + version
    bounds = [
        f">={lowest if still_fits else version}",
        *([f"<{pin.below.partition('+')[0]}"] if pin.below else []),
    ]
    return joint.join(bounds)
