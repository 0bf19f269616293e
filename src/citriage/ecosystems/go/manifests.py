"""The dependency entries of `go.mod`."""

import re

from citriage.ecosystems.manifests import Manifest, Parts


def _go_mod(text: str) -> Parts:
    rest: dict[str, object] = {}
    block: list[str] = []
    for line in text.splitlines():
        words = re.findall(r"[()]|[^\s()]+", line.partition("//")[0])
        if words[-1:] in (["("], [")"]):
            block = words[:-1] if words[-1] == "(" else []
        elif words and [*block, *words][0] not in ("require", "exclude"):
            rest[" ".join([*block, *words])] = True
    return Parts(rest, set())


MANIFESTS = (Manifest(r"go\.mod", _go_mod),)
