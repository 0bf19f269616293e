"""The dependency entries of Node's manifests."""

import json
import re

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from citriage.ecosystems.manifests import Manifest, Parts, divide_tree

MAX_DEPTH = 50

_TABLES = ("dependencies", "*Dependencies", "overrides", "resolutions", "pnpm.overrides")
# A range or a tag; or a reference to the workspace, its catalog or another entry. `-` would remove a package.
_FROM_THE_REGISTRY = re.compile(
    r"(?!\.|-$)(workspace:|catalog:)?[\w.^~<>=|*+ -]*(?<!\.tgz)(?<!\.gz)|\$[@\w./-]+"
)


def load_yaml(text: str) -> object:
    reader = YAML(typ="safe", pure=True)
    reader.max_depth = MAX_DEPTH
    try:
        return reader.load(text)
    except YAMLError as error:
        raise ValueError(str(error)) from error


def _names_a_source(_: str, value: str) -> bool:
    return not _FROM_THE_REGISTRY.fullmatch(value)


def _workspace(text: str) -> Parts:
    if re.search(r"(^|[\s\[,])\*\w", text):
        raise ValueError("its aliases hide what an entry changes")
    return divide_tree(load_yaml(text) or {}, ("catalog", "catalogs", "overrides"), _names_a_source)


MANIFESTS = (
    Manifest(r"package\.json", lambda text: divide_tree(json.loads(text or "{}"), _TABLES, _names_a_source)),
    Manifest(r"pnpm-workspace\.yaml", _workspace),
)
