"""The dependency entries of Python's manifests."""

import ast
import configparser
import re

from citriage.ecosystems.manifests import Manifest, Parts, divide_tree
from citriage.toml_text import parse_toml

_TABLES = (
    "project.dependencies",
    "project.optional-dependencies",
    "dependency-groups",
    "build-system.requires",
    "tool.uv.*-dependencies",
    "tool.poetry.*dependencies",
    "tool.poetry.group.*.dependencies",
    "tool.pdm.dev-dependencies",
    "tool.pdm.resolution.overrides",
    "tool.hatch.envs.*.*dependencies",
)
_SOURCE_KEYS = ("git", "path", "url", "file", "source", "index")
_KEYWORDS = ("install_requires", "extras_require", "tests_require", "setup_requires")
# `name @ address`, an address or a path, an archive, an option of pip's, or a variable.
_NOT_FROM_THE_INDEX = re.compile(r"[@/\\$]|^\s*[-.]|\s--(?!hash\b)|\.(whl|zip|tar|gz|tgz|bz2|xz)\s*($|[\[;])")
_INCLUDES = re.compile(
    r"(-[rc]|--requirement|--constraint)[ =]*[\w-]*(requirements|constraints)[\w-]*\.(txt|in)"
)


def _is_source(requirement: str) -> bool:
    return bool(_NOT_FROM_THE_INDEX.search(re.sub(r"--hash[= ]\S+", "", requirement).rstrip()))


def _names_a_source(key: str, value: str) -> bool:
    return key in _SOURCE_KEYS or _is_source(value)


def _requirements(text: str) -> Parts:
    lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in re.sub(r"\\\r?\n", "", text).splitlines())
    return Parts({}, {line for line in lines if _is_source(line) and not _INCLUDES.fullmatch(line)})


def _setup_cfg(text: str) -> Parts:
    parser = configparser.ConfigParser(interpolation=None, default_section="")
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(str(error)) from error
    document = {
        name: {key: value.split("\n") for key, value in parser[name].items()} for name in parser.sections()
    }
    options = {name.replace(".", " "): table for name, table in document.items()}
    tables = ("options extras_require", *(f"options.{keyword}" for keyword in _KEYWORDS))
    return divide_tree(options, tables, lambda _, value: value.startswith("file:") or _is_source(value))


def _setup_py(text: str) -> Parts:
    try:
        module = ast.parse(text)
    except SyntaxError as error:
        raise ValueError(str(error)) from error
    keywords = [node for node in ast.walk(module) if isinstance(node, ast.keyword) and node.arg in _KEYWORDS]
    names = {node.id for each in keywords for node in ast.walk(each) if isinstance(node, ast.Name)}
    assignments = [
        node for node in module.body if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in names
    ]
    sources = set()
    holders: list[ast.keyword | ast.Assign] = [*keywords, *assignments]
    for holder in holders:
        inner = [*ast.walk(holder.value)]
        if all(isinstance(node, ast.List | ast.Tuple | ast.Dict | ast.Constant | ast.Load) for node in inner):
            sources |= {str(node.value) for node in inner if isinstance(node, ast.Constant)}
            holder.value = ast.Constant(None)
    return Parts({"its code": ast.dump(module)}, {*filter(_is_source, sources)})


MANIFESTS = (
    Manifest(r"pyproject\.toml", lambda text: divide_tree(parse_toml(text), _TABLES, _names_a_source)),
    Manifest("Pipfile", lambda text: divide_tree(parse_toml(text), ["*packages"], _names_a_source)),
    Manifest(r"setup\.cfg", _setup_cfg),
    Manifest(r"setup\.py", _setup_py),
    Manifest(r"\.(txt|in)|requirements[^/]*\.lock", _requirements),
)
