"""Two ways to lay a tree over its image with no copy, the better first."""

import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from citriage.sandbox.model import Mount


class Overlay(NamedTuple):
    wrapper: Sequence[str]
    """Goes before the call of bwrap."""
    options: Sequence[str]


Overlayer = Callable[[Mount], Overlay]


def by_unshare(mount: Mount) -> Overlay:
    """Volatile, for an ordinary overlay flushes the whole disk each time a command ends."""
    staging = _staging(mount)
    (staging / "merged").mkdir(exist_ok=True)
    # Relative, since a comma or a colon in the path of CITRIAGE_HOME would end an option.
    upper, *lower = (os.path.relpath(layer, staging) for layer in (mount.source, *mount.lower))
    options = f"volatile,userxattr,lowerdir={':'.join(lower)},upperdir={upper},workdir=state"
    unmarking = "rm -rf state/work/incompat"  # left by the last mount, to warn that it was volatile
    mounting = shlex.join(["mount", "-nt", "overlay", "-o", options, "overlay", "merged"])
    script = f'cd {shlex.quote(str(staging))} && {unmarking} && {mounting} && exec "$@"'
    wrapper = ["unshare", "--map-root-user", "--mount", "/bin/sh", "-c", script, "sh"]
    return Overlay(wrapper, ["--bind", str(staging / "merged"), mount.target])


def by_bubblewrap(mount: Mount) -> Overlay:
    """For systems that grant user namespaces to bwrap alone. Needs its version 0.11."""
    layers = [word for layer in reversed(mount.lower) for word in ("--overlay-src", str(layer))]
    return Overlay(
        [], [*layers, "--overlay", str(mount.source), str(_staging(mount) / "state"), mount.target]
    )


OVERLAYERS: tuple[Overlayer, ...] = (by_unshare, by_bubblewrap)


def _staging(mount: Mount) -> Path:
    staging = Path(f"{mount.source}.staging")
    (staging / "state").mkdir(parents=True, exist_ok=True)
    return staging
