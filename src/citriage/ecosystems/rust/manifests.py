"""The dependency entries of Cargo's manifest."""

import tomllib

from citriage.ecosystems.manifests import Manifest, Parts, divide_tree

_TABLES = ("*dependencies", "workspace.dependencies", "target.*.*dependencies")
_SOURCE_KEYS = ("git", "path", "registry", "registry-index", "package")


def _cargo(text: str) -> Parts:
    return divide_tree(tomllib.loads(text), _TABLES, lambda key, _: key in _SOURCE_KEYS)


MANIFESTS = (Manifest(r"Cargo\.toml", _cargo),)
