"""The dependency entries of Cargo's manifest."""

from citriage.ecosystems.manifests import Manifest, Parts, divide_tree
from citriage.toml_text import parse_toml

_TABLES = ("*dependencies", "workspace.dependencies", "target.*.*dependencies")
_SOURCE_KEYS = ("git", "path", "registry", "registry-index", "package")


def _cargo(text: str) -> Parts:
    return divide_tree(parse_toml(text), _TABLES, lambda key, _: key in _SOURCE_KEYS)


MANIFESTS = (Manifest(r"Cargo\.toml", _cargo),)
