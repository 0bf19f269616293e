"""The dependency entries of Node's manifests."""

import json
import re

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from citriage.ecosystems.manifests import Manifest, Parts, divide_tree

_TABLES = ("dependencies", "*Dependencies", "overrides", "resolutions", "pnpm.overrides")
# A range or a tag; or a reference to the workspace, its catalog or another entry. `-` would remove a package.
_FROM_THE_REGISTRY = re.compile(
    r"(?!\.|-$)(workspace:|catalog:)?[\w.^~<>=|*+ -]*(?<!\.tgz)(?<!\.gz)|\$[@\w./-]+"
)


def _names_a_source(_: str, value: str) -> bool:
    return not _FROM_THE_REGISTRY.fullmatch(value)


def _workspace(text: str) -> Parts:
    if re.search(r"(^|[\s\[,])\*\w", text):
        raise ValueError("its aliases hide what an entry changes")
    try:
        document = YAML(typ="safe").load(text)
    except YAMLError as error:
        raise ValueError(str(error)) from error
    return divide_tree(document or {}, ("catalog", "catalogs", "overrides"), _names_a_source)


MANIFESTS = (
    Manifest(r"package\.json", lambda text: divide_tree(json.loads(text or "{}"), _TABLES, _names_a_source)),
    Manifest(r"pnpm-workspace\.yaml", _workspace),
)
